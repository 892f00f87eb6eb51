package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"headwater/cmd/headwater/internal/api"

	"github.com/spf13/cobra"
)

const rolesHelp = "A RIGHT is PROJECT=ROLE, a bare ROLE for all projects, or code, which is the right to run shell, Python,\n" +
	"TRANSFORM and uploaded code. The roles are viewer, analyst, developer and admin."

const codeRight = "code"

func newUserCommand() *cobra.Command {
	return group("user", "Add users, and manage their rights and tokens",
		newUserAddCommand(), needsFolder(newUserListCommand()), needsFolder(newUserMeCommand()),
		needsFolder(newUserGrantCommand()), needsFolder(newUserRevokeCommand()), needsFolder(newUserRemoveCommand()),
		group("token", "Make, list and revoke bearer tokens",
			needsFolder(newTokenCreateCommand()), needsFolder(newTokenListCommand()), needsFolder(newTokenRevokeCommand())),
	)
}

// right is one argument of `user add` or `user grant`. It is the right to run code if role is nil.
type right struct {
	// project is nil for all.
	project *string
	role    *api.Role
}

func parseRights(args []string) (rights []right, err error) {
	for _, arg := range args {
		var r right
		name := arg
		if project, role, found := strings.Cut(arg, "="); found {
			r.project, name = &project, role
		}
		if role := api.Role(strings.ToUpper(name)); slices.Contains(api.AllRole, role) {
			r.role = &role
		} else if !strings.EqualFold(arg, codeRight) {
			return nil, fmt.Errorf("%q is no right: write PROJECT=ROLE, ROLE or code, where ROLE is viewer, analyst, developer or admin", arg)
		}
		rights = append(rights, r)
	}
	return rights, nil
}

func newUserAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME [RIGHT]...", Short: "Add a user, and show their first token once", Long: rolesHelp,
		Example: "  headwater user add li viewer sales=developer code", Args: cobra.MinimumNArgs(1),
	}
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		rights, err := parseRights(args[1:])
		if err != nil {
			return err
		}
		var everywhere *api.Role
		var projects []api.ProjectRoleInput
		runsCode := false
		for _, r := range rights {
			switch {
			case r.role == nil:
				runsCode = true
			case r.project == nil:
				everywhere = r.role
			default:
				projects = append(projects, api.ProjectRoleInput{Project: *r.project, Role: *r.role})
			}
		}
		if _, err := api.CreateUser(ctx, c, args[0], everywhere, projects, runsCode); err != nil {
			return err
		}
		return cmp.Or(c.issueToken(ctx, args[0], "the first", nil), c.noteMissingProjects(ctx, rights))
	})
}

// noteMissingProjects catches a slip in a name, since a role may well be given before its project is made.
func (c *client) noteMissingProjects(ctx context.Context, rights []right) error {
	answer, err := api.ListProjects(ctx, c)
	if err != nil {
		return err
	}
	for _, r := range rights {
		if r.project != nil && !slices.ContainsFunc(answer.Projects, func(p api.ProjectSummary) bool { return strings.EqualFold(p.Name, *r.project) }) {
			c.notef("There is no project %s yet. The role holds once there is.", *r.project)
		}
	}
	return nil
}

func newUserGrantCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "grant NAME RIGHT...", Short: "Give a user rights, each in place of the role that they had there", Long: rolesHelp, Args: cobra.MinimumNArgs(2)}
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		rights, err := parseRights(args[1:])
		if err != nil {
			return err
		}
		for _, r := range rights {
			if r.role == nil {
				_, err = api.SetRunsCode(ctx, c, args[0], true)
			} else {
				_, err = api.SetRole(ctx, c, args[0], r.project, r.role)
			}
			if err != nil {
				return err
			}
		}
		return cmp.Or(c.showUser(ctx, args[0]), c.noteMissingProjects(ctx, rights))
	})
}

func newUserRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke NAME RIGHT...", Short: "Take rights from a user, written as `user list` shows them", Args: cobra.MinimumNArgs(2)}
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		rights, err := parseRights(args[1:])
		if err != nil {
			return err
		}
		u, err := c.findUser(ctx, args[0])
		if err != nil {
			return err
		}
		for _, arg := range args[1:] {
			if held := rightsOf(u); !slices.Contains(held, strings.ToLower(arg)) {
				return fmt.Errorf("%s does not have %s, but %s", u.Name, arg, cmp.Or(strings.Join(held, " "), "nothing"))
			}
		}
		for _, r := range rights {
			if r.role == nil {
				_, err = api.SetRunsCode(ctx, c, u.Name, false)
			} else {
				_, err = api.SetRole(ctx, c, u.Name, r.project, nil)
			}
			if err != nil {
				return err
			}
		}
		return c.showUser(ctx, u.Name)
	})
}

func newUserRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "End a user with their tokens, sessions, links and keys",
		Long: "The workflows that they deployed run as them, so deploy those again.", Args: cobra.ExactArgs(1),
	}
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		answer, err := api.RemoveUser(ctx, c, args[0])
		if err != nil {
			return err
		}
		return c.print(answer.RemoveUser, []string{"removed"}, [][]string{{answer.RemoveUser.Name}})
	})
}

func newUserListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List users and their rights", Args: cobra.NoArgs}
	return clientCommand(cmd, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.ListUsers(ctx, c)
		if err != nil {
			return err
		}
		return c.printUsers(answer.Users, answer.Users...)
	})
}

func newUserMeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "me", Short: "Show whose token is in use, and their rights", Args: cobra.NoArgs}
	return clientCommand(cmd, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.Viewer(ctx, c)
		if err != nil {
			return err
		}
		return c.printUsers(answer.Viewer, answer.Viewer)
	})
}

func (c *client) findUser(ctx context.Context, name string) (api.UserSummary, error) {
	answer, err := api.ListUsers(ctx, c)
	if err != nil {
		return api.UserSummary{}, err
	}
	at := slices.IndexFunc(answer.Users, func(u api.UserSummary) bool { return strings.EqualFold(u.Name, name) })
	if at < 0 {
		return api.UserSummary{}, fmt.Errorf("`headwater user list` shows no user %q", name)
	}
	return answer.Users[at], nil
}

func (c *client) showUser(ctx context.Context, name string) error {
	u, err := c.findUser(ctx, name)
	if err != nil {
		return err
	}
	return c.printUsers(u, u)
}

func rightsOf(u api.UserSummary) (rights []string) {
	if u.Role != nil {
		rights = append(rights, strings.ToLower(string(*u.Role)))
	}
	for _, p := range u.Projects {
		rights = append(rights, p.Project+"="+strings.ToLower(string(p.Role)))
	}
	if u.RunsCode {
		rights = append(rights, codeRight)
	}
	return rights
}

func (c *client) printUsers(data any, users ...api.UserSummary) error {
	var rows [][]string
	for _, u := range users {
		rows = append(rows, []string{u.Name, strings.Join(rightsOf(u), " ")})
	}
	return c.print(data, []string{"user", "rights"}, rows)
}
