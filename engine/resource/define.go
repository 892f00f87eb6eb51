package resource

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"headwater/catalog"
	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/store"
	"headwater/internal/suggest"
)

var (
	// A resource's name becomes that of a file, and stands in a list with commas.
	validName   = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+@=-]*$`)
	validDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Definition is a resource to add.
type Definition struct {
	// Project may be empty, for the default one.
	Project string
	Name    string
	// Kind may be empty, to follow from Table or else from the name's extension.
	Kind catalog.ResourceKind
	// Digest is what Receive returned. A table resource has Table and perhaps Partition instead.
	Digest           string
	Table, Partition string
	// Description, if empty, stays as it is.
	Description string
	Replace     bool
}

// Put receives content and saves it as d.
func (l *Library) Put(ctx context.Context, d Definition, content io.Reader) (r *catalog.Resource, err error) {
	if d.Digest, err = l.Receive(ctx, content); err != nil {
		return nil, err
	}
	err = l.store.Commit(ctx, func(tx *store.Tx) (err error) {
		r, err = l.Save(ctx, tx, d)
		return err
	})
	return r, err
}

// Save adds or replaces a resource. The same content keeps its version.
func (l *Library) Save(ctx context.Context, tx *store.Tx, d Definition) (*catalog.Resource, error) {
	project := strings.ToLower(cmp.Or(d.Project, catalog.DefaultProject))
	audit.About(ctx, project, d.Name)
	if err := checkProject(ctx, tx, project); err != nil {
		return nil, err
	}
	if !validName.MatchString(d.Name) || utf8.RuneCountInString(d.Name) > maxNameLetters || len(d.Name) > 255 || strings.EqualFold(d.Name, workFolder) {
		return nil, refusal("%.200q cannot be the name of a resource", d.Name).
			Suggest("use up to 128 letters, digits, points, hyphens and underscores, and not the word " + workFolder)
	}
	r := &catalog.Resource{
		Project: project, Name: d.Name, Kind: cmp.Or(d.Kind, d.impliedKind()), Version: 1,
		Description: d.Description, Owner: access.From(ctx).Name, Created: tx.Time(), Modified: tx.Time(),
	}
	if err := l.setContent(ctx, tx, r, d); err != nil {
		return nil, err
	}
	switch old, err := catalog.GetResource(tx, project, d.Name); {
	case errors.Is(err, catalog.ErrNotFound):
	case err != nil:
		return nil, err
	case !d.Replace:
		return nil, refusal("resource %s already exists", old.Name).Suggest("ask to replace it, as ADD does with -f")
	default:
		r.Version, r.Owner, r.Created, r.Description = old.Version, old.Owner, old.Created, cmp.Or(d.Description, old.Description)
		if r.Kind != old.Kind || r.Digest != old.Digest || r.Table != old.Table || r.Partition != old.Partition {
			r.Version++
		}
	}
	return r, l.catalog.PutResource(tx, r)
}

func (d Definition) impliedKind() catalog.ResourceKind {
	if d.Table != "" {
		return catalog.TableResource
	}
	switch strings.ToLower(filepath.Ext(d.Name)) {
	case ".jar":
		return catalog.JarResource
	case ".py":
		return catalog.PyResource
	case ".zip", ".whl", ".egg", ".tar", ".tgz":
		return catalog.ArchiveResource
	}
	if strings.HasSuffix(strings.ToLower(d.Name), ".tar.gz") {
		return catalog.ArchiveResource
	}
	return catalog.FileResource
}

func (l *Library) setContent(ctx context.Context, tx *store.Tx, r *catalog.Resource, d Definition) error {
	// Any file may be code, which others' jobs would then run. A table in its place would change what they do.
	if err := access.Check(ctx, access.RunCode, r.Project); err != nil {
		return err
	}
	if r.Kind == catalog.TableResource {
		return setTable(catalog.SeenBy(ctx, tx), r, d)
	}
	path := filepath.Join(l.dir, validDigest.FindString(d.Digest))
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return refusal("no file was uploaded for resource %s", d.Name).Suggest("upload it, and use the digest within a day")
	}
	r.Digest, r.Size = d.Digest, info.Size()
	switch format := formatOf(path); {
	case r.Kind == catalog.JarResource && format != zipFormat:
		return refusal("%s is not a jar file", d.Name)
	case r.Kind == catalog.ArchiveResource && format == unknownFormat:
		return refusal("%s is not a zip, jar, tar or tar.gz archive", d.Name)
	case r.Kind == catalog.PyResource && !strings.HasSuffix(d.Name, ".py"):
		return refusal("the name of a Python resource must end in .py, and %s does not", d.Name)
	}
	return nil
}

func setTable(now store.Reader, r *catalog.Resource, d Definition) error {
	r.Table = catalog.FullName(r.Project, d.Table)
	t, err := catalog.Get(now, r.Table)
	if errors.Is(err, catalog.ErrNotFound) || err == nil && !t.Local() {
		return catalog.NotFound(now, r.Table)
	}
	if err == nil && t.Storage == 0 {
		return refusal("%s is a view, and a resource must be a table", t.Name)
	}
	if err != nil || d.Partition == "" {
		return err
	}
	values, err := t.ParsePartition(d.Partition)
	if err != nil {
		return refusal("%v", err)
	}
	r.Partition = t.PartitionName(values)
	return nil
}

// Drop removes a resource. Functions that name it fail until it is added again.
func (l *Library) Drop(ctx context.Context, tx *store.Tx, project, name string) error {
	r, err := Find(ctx, tx, project, name)
	if err != nil {
		return err
	}
	if err := access.Check(ctx, access.Write, r.Project); err != nil {
		return err
	}
	return l.catalog.DropResource(tx, r.Project, r.Name)
}

// Find returns the resource that code in project names, or an error that suggests another.
func Find(ctx context.Context, now store.Reader, project, written string) (*catalog.Resource, error) {
	project, name := catalog.LocateResource(strings.ToLower(cmp.Or(project, catalog.DefaultProject)), written)
	if err := access.Check(ctx, access.ReadMetadata, project); err != nil {
		return nil, err
	}
	r, err := catalog.GetResource(now, project, name)
	if !errors.Is(err, catalog.ErrNotFound) {
		return r, err
	}
	others, err := catalog.Resources(now, project)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(others))
	for i, other := range others {
		names[i] = other.Name
	}
	return nil, refusal("resource %s does not exist in project %s", name, project).Suggest(suggest.DidYouMean(name, slices.Values(names)))
}

func checkProject(ctx context.Context, now store.Reader, project string) error {
	if err := access.Check(ctx, access.Write, project); err != nil {
		return err
	}
	_, err := catalog.GetProject(now, project)
	if errors.Is(err, catalog.ErrNotFound) {
		return catalog.ProjectNotFound(catalog.SeenBy(ctx, now), project)
	}
	return err
}
