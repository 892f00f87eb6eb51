package resource

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"headwater/catalog"
	"headwater/internal/store"
)

// Stored is a file that the catalog names.
type Stored struct {
	// Resource is one of those that have it, as project/name.
	Resource, Digest string
	Bytes            int64
	path             string
}

// Stored returns each file that the resources of a snapshot have. They stay for a day, even if those are replaced.
func (l *Library) Stored(now store.Reader) (files []Stored, err error) {
	resources, err := catalog.Resources(now, "")
	seen := map[string]bool{"": true}
	for _, r := range resources {
		if !seen[r.Digest] {
			f := Stored{r.Project + "/" + r.Name, r.Digest, r.Size, filepath.Join(l.dir, r.Digest)}
			_ = os.Chtimes(f.path, time.Now(), time.Now()) // Copy reports one that is missing
			seen[r.Digest], files = true, append(files, f)
		}
	}
	return files, err
}

// Copy writes the file to out. It fails, perhaps after writing, if the file is not as it was received.
func (f Stored) Copy(out io.Writer) error {
	content, err := os.Open(f.path)
	if err != nil {
		return fmt.Errorf("the file of resource %s: %w", f.Resource, err)
	}
	defer content.Close()
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(digest, out), content); err != nil {
		return fmt.Errorf("the file of resource %s: %w", f.Resource, err)
	}
	if hex.EncodeToString(digest.Sum(nil)) != f.Digest {
		return fmt.Errorf("the file of resource %s, %s, has changed since it was received", f.Resource, f.path)
	}
	return nil
}
