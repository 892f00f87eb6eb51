package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// FormatVersion is the layout of the data folder that this build writes, and the newest that it reads.
const FormatVersion = 1

// formatFile lies beside Badger's files and not in them, since opening those changes them.
const formatFile = "FORMAT"

// CheckFormat refuses a version that is newer than this build.
func CheckFormat(version int) error {
	if version > FormatVersion {
		return fmt.Errorf("it is format %d, and this build reads up to %d: upgrade Headwater", version, FormatVersion)
	}
	return nil
}

// readFormat returns 0 for a folder that has yet to be marked.
func readFormat(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || version < 1 {
		return 0, fmt.Errorf("its file %s holds %.20q, which is no format version", formatFile, text)
	}
	return version, CheckFormat(version)
}

func writeFormat(dir string) error {
	path := filepath.Join(dir, formatFile)
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, FormatVersion)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
