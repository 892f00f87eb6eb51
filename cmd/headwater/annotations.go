package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"headwater/cmd/headwater/internal/api"
)

func newTableAnnotateCommand() *cobra.Command {
	var edit api.AnnotationInput
	var column, description string
	cmd := &cobra.Command{
		Use:   "annotate TABLE",
		Short: "Show or change the descriptions, owners, tags and terms of a table and its columns",
		Example: `  headwater table annotate shop.users --owner growth --description 'One row for each account'
  headwater table annotate shop.users --column email --tag pii`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&column, "column", "", "change this column's annotation, not the table's")
	flags.StringVar(&description, "description", "", "replace the description; an empty one removes it")
	flags.StringArrayVar(&edit.AddOwners, "owner", nil, "add an owner")
	flags.StringArrayVar(&edit.RemoveOwners, "remove-owner", nil, "remove an owner")
	flags.StringArrayVar(&edit.AddTags, "tag", nil, "add a tag")
	flags.StringArrayVar(&edit.RemoveTags, "remove-tag", nil, "remove a tag")
	flags.StringArrayVar(&edit.AddTerms, "term", nil, "add a term of the glossary")
	flags.StringArrayVar(&edit.RemoveTerms, "remove-term", nil, "remove a term")
	flags.StringArrayVar(&edit.StopTags, "stop-tag", nil, "keep the column from inheriting a tag")
	flags.StringArrayVar(&edit.ResumeTags, "resume-tag", nil, "let the column inherit a stopped tag again")
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		if flags.Changed("description") {
			edit.Description = &description
		}
		if reflect.ValueOf(edit).IsZero() {
			answer, err := api.TableAnnotations(ctx, c, args[0])
			if err != nil {
				return err
			}
			if answer.Table == nil {
				return fmt.Errorf("there is no table %s; `headwater search` finds near names", args[0])
			}
			return c.printAnnotations(*answer.Table)
		}
		edit.Table, edit.Column = args[0], optional(column)
		answer, err := api.Annotate(ctx, c, edit)
		if err != nil {
			return err
		}
		return c.printAnnotations(answer.Annotate)
	})
}

func (c *client) printAnnotations(t api.AnnotatedTable) error {
	byColumn := map[string]api.AnnotationFields{"": t.Annotation}
	for _, a := range t.ColumnAnnotations {
		byColumn[a.Column] = a
	}
	for _, inherited := range t.InheritedTags {
		a := byColumn[inherited.Column]
		origin := cmp.Or(strings.Trim(inherited.OriginTable+"."+inherited.OriginColumn, "."), "another project")
		a.Tags = append(slices.Clip(a.Tags), fmt.Sprintf("%s (from %s)", inherited.Tag, origin))
		byColumn[inherited.Column] = a
	}
	var rows [][]string
	for _, column := range slices.Sorted(maps.Keys(byColumn)) {
		a := byColumn[column]
		tags := slices.Clone(a.Tags)
		for _, tag := range a.StoppedTags {
			tags = append(tags, tag+" (stopped)")
		}
		rows = append(rows, []string{column, a.Description, strings.Join(a.Owners, ", "), strings.Join(tags, ", "), strings.Join(a.Terms, ", ")})
	}
	return c.print(t, []string{"column", "description", "owners", "tags", "terms"}, rows)
}

func newTagCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the tags", Args: cobra.NoArgs}
	clientCommand(list, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.ListTags(ctx, c)
		if err != nil {
			return err
		}
		return c.printTags(answer.Tags, answer.Tags...)
	})

	define := &cobra.Command{Use: "define NAME [DESCRIPTION]", Short: "Add a tag or change it", Args: cobra.RangeArgs(1, 2)}
	propagate := define.Flags().Bool("propagate", false, "have it follow column lineage downstream; --propagate=false ends that")
	clientCommand(define, func(ctx context.Context, c *client, args []string) error {
		var description *string
		if len(args) == 2 {
			description = &args[1]
		}
		if !define.Flags().Changed("propagate") {
			propagate = nil
		}
		answer, err := api.DefineTag(ctx, c, args[0], description, propagate)
		if err != nil {
			return err
		}
		return c.printTags(answer.DefineTag, answer.DefineTag)
	})

	remove := &cobra.Command{Use: "delete NAME", Short: "Remove a tag from everything that carries it", Args: cobra.ExactArgs(1)}
	clientCommand(remove, func(ctx context.Context, c *client, args []string) error {
		answer, err := api.DeleteTag(ctx, c, args[0])
		if err != nil {
			return err
		}
		return c.printTags(answer.DeleteTag, answer.DeleteTag)
	})
	return group("tag", "List, define and delete tags", list, define, remove)
}

func (c *client) printTags(data any, tags ...api.TagFields) error {
	var rows [][]string
	for _, tag := range tags {
		rows = append(rows, []string{tag.Name, strconv.FormatBool(tag.Propagates), strconv.Itoa(tag.TableCount), tag.Description})
	}
	return c.print(data, []string{"tag", "propagates", "tables", "description"}, rows)
}

func newGlossaryCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the terms", Args: cobra.NoArgs}
	clientCommand(list, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.ListTerms(ctx, c)
		if err != nil {
			return err
		}
		return c.printTerms(answer.Glossary, answer.Glossary...)
	})

	define := &cobra.Command{Use: "define TERM DESCRIPTION", Short: "Add a term or change what it means", Args: cobra.ExactArgs(2)}
	clientCommand(define, func(ctx context.Context, c *client, args []string) error {
		answer, err := api.DefineTerm(ctx, c, args[0], args[1])
		if err != nil {
			return err
		}
		return c.printTerms(answer.DefineTerm, answer.DefineTerm)
	})

	remove := &cobra.Command{Use: "delete TERM", Short: "Remove a term from the glossary and from everything that carries it", Args: cobra.ExactArgs(1)}
	clientCommand(remove, func(ctx context.Context, c *client, args []string) error {
		answer, err := api.DeleteTerm(ctx, c, args[0])
		if err != nil {
			return err
		}
		return c.printTerms(answer.DeleteTerm, answer.DeleteTerm)
	})
	return group("glossary", "List, define and delete the terms of the glossary", list, define, remove)
}

func (c *client) printTerms(data any, terms ...api.TermFields) error {
	var rows [][]string
	for _, term := range terms {
		rows = append(rows, []string{term.Name, strconv.Itoa(term.TableCount), term.Description})
	}
	return c.print(data, []string{"term", "tables", "description"}, rows)
}
