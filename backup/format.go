// Package backup copies a running Headwater into one tar file, and makes a data folder from that.
//
// The copy is of one commit: a snapshot of the metadata, and the files that the snapshot names.
package backup

import "time"

// The entries of a backup, in order. The last has the SHA-256 of the names and contents of all before it.
const (
	manifestEntry = "headwater-backup.json"
	// metadataFolder holds parts that are each a run of keys and values, compressed with Zstandard.
	metadataFolder  = "metadata"
	resourceFolder  = "resources"
	warehouseFolder = "warehouse"
	digestEntry     = "SHA-256"
)

// secretFiles come after the manifest, and have the same names in the data folder.
var secretFiles = []string{"secret-key", "admin-token"}

// Manifest says what a backup is of.
type Manifest struct {
	Format  int       `json:"format"`
	Release string    `json:"release"`
	Time    time.Time `json:"time"`
	// Commit is the number of the last change that it holds.
	Commit uint64 `json:"commit"`
	// TimeZone is the server's, in which DATETIME values are stored.
	TimeZone string `json:"timeZone"`
}
