package odps

import (
	"cmp"
	"crypto/md5"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"headwater/catalog"
	"headwater/engine/resource"
	"headwater/engine/tunnel"
	"headwater/internal/access"
	"headwater/internal/store"
)

var resourceKinds = []catalog.ResourceKind{
	catalog.FileResource, catalog.PyResource, catalog.JarResource, catalog.ArchiveResource, catalog.TableResource,
}

type resourceDocument struct {
	Name, Owner, Comment, ResourceType string
	CreationTime, LastModifiedTime     string
	ResourceSize                       int64
	TableName                          string `xml:",omitempty"`
}

func describeResource(r *catalog.Resource) resourceDocument {
	d := resourceDocument{
		Name: r.Name, Owner: r.Owner, Comment: r.Description, ResourceType: string(r.Kind),
		CreationTime: date(r.Created), LastModifiedTime: date(r.Modified), ResourceSize: r.Size, TableName: r.Table,
	}
	if r.Partition != "" {
		d.TableName += " partition(" + strings.NewReplacer("=", "='", "/", "',").Replace(r.Partition) + "')"
	}
	return d
}

func (c *call) findResource(now store.Reader, name string) (*catalog.Resource, error) {
	r, err := catalog.GetResource(now, c.project.Name, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, tunnel.Refuse("NoSuchObject", "resource %.200s does not exist in project %s", name, c.project.Name)
	}
	return r, err
}

func (c *call) listResources() error {
	var list struct {
		Marker   string
		Resource []resourceDocument
	}
	resources, err := catalog.Resources(c.now, c.project.Name)
	if err != nil {
		return err
	}
	for _, r := range resources {
		if c.listed(r.Name, r.Owner) {
			list.Resource = append(list.Resource, describeResource(r))
		}
	}
	return c.writeXML("Resources", list)
}

func (c *call) describeResource() error {
	r, err := c.findResource(c.now, c.r.PathValue("name"))
	if err != nil {
		return err
	}
	d := describeResource(r)
	c.describeInHeaders(d.Owner, d.CreationTime, d.LastModifiedTime)
	for name, value := range map[string]string{
		"x-odps-resource-name": d.Name, "x-odps-resource-type": d.ResourceType, "x-odps-resource-size": strconv.FormatInt(r.Size, 10),
		"x-odps-comment": d.Comment, "x-odps-copy-table-source": d.TableName,
	} {
		if value != "" {
			c.setHeader(name, value)
		}
	}
	return nil
}

func (c *call) openResource(name string) (*os.File, int64, error) {
	r, err := c.findResource(c.now, name)
	if err != nil {
		return nil, 0, err
	}
	stored, err := c.Resources.File(c.ctx, r)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(stored.Path)
	return file, r.Size, err
}

func (c *call) readResource() error {
	file, size, err := c.openResource(c.r.PathValue("name"))
	if err != nil {
		return err
	}
	defer file.Close()
	offset, offsetErr := c.number("rOffset", 0)
	count, countErr := c.number("rSize", size)
	if err := cmp.Or(offsetErr, countErr); err != nil {
		return err
	}
	offset = min(max(offset, 0), size)
	count = min(max(count, 0), size-offset)
	c.setHeader("x-odps-resource-has-remaining", strconv.FormatBool(offset+count < size))
	return c.sendRows("application/octet-stream", func(out io.Writer) error {
		_, err := io.Copy(out, io.NewSectionReader(file, offset, count))
		return err
	})
}

// saveResource creates one on POST, and replaces one on PUT.
func (c *call) saveResource() error {
	// The parts of a large file are received before any resource is saved.
	if err := cmp.Or(access.Check(c.ctx, access.Write, c.project.Name), access.Check(c.ctx, access.RunCode, c.project.Name)); err != nil {
		return err
	}
	header := c.r.Header
	d := resource.Definition{
		Project: c.project.Name, Name: cmp.Or(c.r.PathValue("name"), header.Get("x-odps-resource-name")),
		Kind: catalog.ResourceKind(strings.ToUpper(header.Get("x-odps-resource-type"))), Description: header.Get("x-odps-comment"),
		Replace: c.r.Method == http.MethodPut || c.flag("rIsPart"),
	}
	var parts []string
	var err error
	switch {
	case !slices.Contains(resourceKinds, d.Kind):
		return unsupported("a resource of type " + strconv.Quote(string(d.Kind)))
	case d.Kind == catalog.TableResource:
		d.Table, d.Partition, _ = strings.Cut(strings.TrimSuffix(header.Get("x-odps-copy-table-source"), ")"), " partition(")
	case c.flag("rOpMerge"):
		d.Digest, parts, err = c.receiveParts()
	default:
		d.Digest, err = c.receive(c.r.Body, header.Get("Content-MD5"))
	}
	if err != nil {
		return err
	}
	if c.flag("rIsPart") { // a piece of an archive is none
		d.Kind = catalog.FileResource
	}
	return c.commit(func(tx *store.Tx) error {
		if _, err := catalog.GetResource(tx, d.Project, d.Name); err == nil && !d.Replace {
			return tunnel.Refuse("ObjectAlreadyExists", "resource %s already exists in project %s", d.Name, d.Project)
		}
		for _, part := range parts {
			if err := c.Resources.Drop(c.ctx, tx, d.Project, part); err != nil {
				return err
			}
		}
		_, err := c.Resources.Save(c.ctx, tx, d)
		return err
	})
}

// commit answers a POST with the status that says that something was created.
func (c *call) commit(change func(*store.Tx) error) error {
	err := c.Store.Commit(c.ctx, change)
	if err == nil && c.r.Method == http.MethodPost {
		c.w.WriteHeader(http.StatusCreated)
	}
	return err
}

func (c *call) receive(content io.Reader, statedMD5 string) (digest string, err error) {
	sum := md5.New()
	if digest, err = c.Resources.Receive(c.ctx, io.TeeReader(content, sum)); errors.Is(err, io.ErrUnexpectedEOF) {
		return "", invalid("the resource was cut short")
	} else if err != nil {
		return "", err
	}
	return digest, checkMD5(statedMD5, sum.Sum(nil))
}

// receiveParts joins the resources that the body names, as in MD5|PART,PART.
func (c *call) receiveParts() (digest string, parts []string, err error) {
	body, err := c.readDocument()
	if err != nil {
		return "", nil, err
	}
	statedMD5, names, _ := strings.Cut(string(body), "|")
	var files []io.Reader
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
		file, _, err := c.openResource(name)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		files, parts = append(files, file), append(parts, name)
	}
	digest, err = c.receive(io.MultiReader(files...), statedMD5)
	return digest, parts, err
}

func (c *call) dropResource() error {
	return c.commit(func(tx *store.Tx) error {
		r, err := c.findResource(tx, c.r.PathValue("name"))
		if err != nil {
			return err
		}
		return c.Resources.Drop(c.ctx, tx, r.Project, r.Name)
	})
}
