package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search/query"
)

// Limits of a Query.
const (
	MaxTextLength = 256
	MaxHits       = 1000
)

const (
	// candidates is how many equally good matches are ranked. With more, the matches among the
	// popularCount most-read tables join them, so that the cost does not grow with the catalog.
	candidates   = 300
	popularCount = 1000
	popularAge   = 10 * time.Second
)

// BuiltIn is the Project of a built-in function. No project can have this name.
const BuiltIn = "(built in)"

// Query asks for the documents of one kind that have all the words of Text and pass every filter.
type Query struct {
	Kind Kind
	// Text may be empty, to list what passes the filters.
	Text           string
	Project, Owner string
	// Among, unless nil, holds the only names that may be returned.
	Among []string
	// Within, unless nil, holds the only projects. Built-in functions are in all.
	Within []string
	Limit  int
}

// Match says how a hit was found. Hits come in this order, and then by their reads.
type Match string

// The ways of matching, best first. The values are GraphQL's.
const (
	// ExactName is the whole name, with or without its project.
	ExactName Match = "EXACT_NAME"
	// NameParts has each word begin a part of the name.
	NameParts Match = "NAME_PARTS"
	// ExactColumn is the whole name of a column.
	ExactColumn Match = "EXACT_COLUMN"
	// Words has each word somewhere in the document.
	Words Match = "WORDS"
	// NearMiss forgives slips of typing. It is tried only when nothing else is found.
	NearMiss Match = "NEAR_MISS"
)

// Hit is one document found.
type Hit struct {
	Key
	Match Match
	// Columns are those whose name or notes hold all the words.
	Columns []string
}

// Search answers from what is indexed now. Call Wait first, to include every change.
func (x *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	if length := utf8.RuneCountInString(q.Text); length > MaxTextLength {
		return nil, fmt.Errorf("the text has %d characters, and a search takes up to %d", length, MaxTextLength)
	}
	if q.Limit < 0 || q.Limit > MaxHits {
		return nil, fmt.Errorf("a search returns 0 to %d hits, not %d", MaxHits, q.Limit)
	}
	x.open.RLock()
	defer x.open.RUnlock()
	if x.bleve == nil {
		return nil, context.Cause(x.ctx)
	}

	var hits []Hit
	words, filters := queryWords(q.Text), q.filters()
	if err := x.markSpanning(words); err != nil {
		return nil, err
	}
	for _, way := range ways(fold(strings.TrimSpace(q.Text)), words) {
		if len(hits) == q.Limit || way.match == NearMiss && len(hits) > 0 {
			break
		}
		keys, err := x.ranked(ctx, q, words, slices.Concat(way.conditions, filters))
		if err != nil {
			return nil, err
		}
		if hits, err = x.appendHits(hits, q.Limit, keys, way.match, words); err != nil {
			return nil, err
		}
	}
	return hits, nil
}

func (x *Index) markSpanning(words []word) error {
	for i, w := range words {
		if !w.completes() {
			continue
		}
		completions, err := x.bleve.FieldDictPrefix(fieldWord, []byte(w.text))
		if err != nil {
			return err
		}
		first, err := completions.Next()
		if err := errors.Join(err, completions.Close()); err != nil {
			return err
		}
		words[i].spansWords = first == nil
	}
	return nil
}

func (x *Index) appendHits(hits []Hit, limit int, keys []Key, match Match, words []word) ([]Hit, error) {
	for _, key := range keys {
		if len(hits) == limit {
			break
		}
		if slices.ContainsFunc(hits, func(h Hit) bool { return h.Key == key }) {
			continue
		}
		d, err := x.source.Document(key)
		if err != nil {
			return nil, err
		}
		if d != nil {
			hits = append(hits, Hit{Key: key, Match: match, Columns: d.columnsWith(words, match == NearMiss)})
		}
	}
	return hits, nil
}

type way struct {
	match      Match
	conditions []query.Query
}

func ways(text string, words []word) []way {
	if text == "" {
		return []way{{match: Words}}
	}
	exactName, exactColumn := []query.Query{term(fieldName, text)}, []query.Query{term(fieldColumn, text)}
	if len(words) == 0 {
		return []way{{ExactName, exactName}, {ExactColumn, exactColumn}}
	}
	var inName, anywhere, near []query.Query
	for _, w := range words {
		inName = append(inName, term(fieldNamePrefix, w.text))
		anywhere = append(anywhere, w.anywhere())
		near = append(near, w.near()...)
	}
	return []way{{ExactName, exactName}, {NameParts, inName}, {ExactColumn, exactColumn}, {Words, anywhere}, {NearMiss, near}}
}

func (w word) anywhere() query.Query {
	inWord, inCompound := term(fieldWord, w.text), term(fieldCompound, w.text)
	if w.spansWords {
		inCompound = &query.PrefixQuery{FieldVal: fieldCompound, Prefix: w.text}
	} else if w.completes() {
		inWord = &query.PrefixQuery{FieldVal: fieldWord, Prefix: w.text}
	}
	return bleve.NewDisjunctionQuery(term(fieldNamePrefix, w.text), inWord, inCompound)
}

func (w word) near() []query.Query {
	if w.script == ideographs {
		// The same characters, in any order and with others between.
		var characters []query.Query
		for character := range strings.SplitSeq(w.text, "") {
			characters = append(characters, term(fieldWord, character))
		}
		return characters
	}
	if w.slips() == 0 {
		return []query.Query{w.anywhere()}
	}
	misspeltWord := &query.FuzzyQuery{FieldVal: fieldWord, Term: w.text, Fuzziness: w.slips()}
	choices := bleve.NewDisjunctionQuery(w.anywhere(), misspeltWord)
	if w.spansWords {
		choices.AddQuery(&query.FuzzyQuery{FieldVal: fieldCompound, Term: w.text, Fuzziness: 1})
	}
	return []query.Query{choices}
}

func term(field, text string) query.Query { return &query.TermQuery{FieldVal: field, Term: text} }

func (q Query) filters() []query.Query {
	filters := []query.Query{term(fieldKind, string(q.Kind))}
	if q.Project != "" {
		filters = append(filters, term(fieldProject, fold(q.Project)))
	}
	if q.Owner != "" {
		filters = append(filters, term(fieldOwner, fold(q.Owner)))
	}
	if q.Within != nil {
		allowed := bleve.NewDisjunctionQuery(term(fieldProject, BuiltIn))
		for _, project := range q.Within {
			allowed.AddQuery(term(fieldProject, fold(project)))
		}
		filters = append(filters, allowed)
	}
	if q.Among != nil {
		filters = append(filters, named(q.Kind, q.Among))
	}
	return filters
}

func named(kind Kind, names []string) query.Query {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = Key{kind, name}.id()
	}
	return bleve.NewDocIDQuery(ids)
}

// ranked returns documents that meet all conditions: the most read first, then those whose name
// has the words whole, then the shortest names.
func (x *Index) ranked(ctx context.Context, q Query, words []word, conditions []query.Query) ([]Key, error) {
	size := candidates + q.Limit
	keys, err := x.matching(ctx, conditions, size)
	if err != nil {
		return nil, err
	}
	if len(keys) == size && q.Kind == Table {
		popular, err := x.matching(ctx, append(conditions, named(Table, x.popular.names(x.source))), popularCount)
		if err != nil {
			return nil, err
		}
		keys = append(keys, popular...)
	}

	type candidate struct {
		Key
		reads, wholeWords int
	}
	ranked := make([]candidate, len(keys))
	for i, key := range keys {
		ranked[i].Key = key
		if key.Kind == Table {
			ranked[i].reads = x.source.Reads(key.Name)
		}
		for r := range runs(key.Name) {
			if slices.ContainsFunc(words, func(w word) bool { return w.text == r.text }) {
				ranked[i].wholeWords++
			}
		}
	}
	slices.SortFunc(ranked, func(a, b candidate) int {
		return cmp.Or(b.reads-a.reads, b.wholeWords-a.wholeWords, len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name))
	})
	for i, c := range ranked {
		keys[i] = c.Key
	}
	return slices.Compact(keys), nil
}

// matching returns any size matches. Without scores, bleve intersects bitmaps and stops early.
func (x *Index) matching(ctx context.Context, conditions []query.Query, size int) ([]Key, error) {
	request := bleve.NewSearchRequestOptions(bleve.NewConjunctionQuery(conditions...), size, 0, false)
	request.Score = bleve.ScoreNone
	result, err := x.bleve.SearchInContext(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	keys := make([]Key, len(result.Hits))
	for i, hit := range result.Hits {
		keys[i] = parseKey(hit.ID)
	}
	return keys, nil
}

func (d *Document) columnsWith(words []word, forgiving bool) []string {
	if len(words) == 0 {
		return nil
	}
	var names, terms []string
	lacks := func(w word) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			return term == w.text || w.completes() && strings.HasPrefix(term, w.text) || forgiving && w.resembles(term)
		})
	}
	for _, column := range d.Columns {
		if terms = allTerms(append([]string{column.Name}, column.Notes...)...); !slices.ContainsFunc(words, lacks) {
			names = append(names, column.Name)
		}
	}
	return names
}

// popularTables remembers the most-read tables, since finding them visits every table.
type popularTables struct {
	mu      sync.Mutex
	list    []string
	expires time.Time
}

func (p *popularTables) names(source Source) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := time.Now(); now.After(p.expires) {
		p.list, p.expires = source.MostRead(popularCount), now.Add(popularAge)
	}
	return p.list
}
