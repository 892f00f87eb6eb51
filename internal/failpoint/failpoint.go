// Package failpoint marks the steps of a commit, so that tests can make each one fail.
package failpoint

import "sync/atomic"

// Step is one thing that a commit does to the disk.
type Step string

// The steps, in the order of a commit.
const (
	// PlaceFile moves a new data file into its table's folder.
	PlaceFile Step = "place a file"
	// Sync makes a file or a folder durable.
	Sync Step = "sync"
	// Commit comes when the changes have run, and nothing of them is stored.
	Commit Step = "commit"
	// Committed comes when they are on disk, and neither memory nor the caller knows.
	Committed Step = "committed"
)

var hook atomic.Pointer[func(Step, string) error]

// Reach returns nil, unless a test wants the step to fail. path is the file or folder that it works on.
func Reach(step Step, path string) error {
	if decide := hook.Load(); decide != nil {
		return (*decide)(step, path)
	}
	return nil
}

// Set has decide answer every Reach of the process, until restore is called.
func Set(decide func(step Step, path string) error) (restore func()) {
	hook.Store(&decide)
	return func() { hook.Store(nil) }
}
