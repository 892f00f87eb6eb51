package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"

	"headwater/internal/tabular"
)

// outputFormat returns the format named by a flag, or else by the file, or else CSV.
func outputFormat(flag, path string) (tabular.Format, error) {
	if flag != "" {
		return tabular.ParseFormat(flag)
	}
	format, _ := tabular.FormatOf(path)
	return cmp.Or(format, tabular.CSV), nil
}

// download saves and closes the body of response. The file appears only once it is whole, gzipped
// if its name ends in .gz. A path of "-" is standard output.
func (c *client) download(response *http.Response, path string) error {
	return c.save(response, path, 0o666)
}

// save is download for a file with a mode.
func (c *client) save(response *http.Response, path string, mode fs.FileMode) error {
	defer response.Body.Close()
	info, err := os.Stat(path)
	target := path + ".part"
	switch {
	case path == "-":
		return copyDownload(c.out, response.Body)
	case err == nil && !info.Mode().IsRegular():
		target = path // a pipe or a device, which must not be replaced
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	bar := c.progress(response.ContentLength, path)
	defer bar.Close()
	body := io.TeeReader(response.Body, bar)
	if _, gzipped := tabular.FormatOf(path); gzipped {
		zipper := gzip.NewWriter(file)
		err = errors.Join(copyDownload(zipper, body), zipper.Close())
	} else {
		err = copyDownload(file, body)
	}
	if err == nil && target != path {
		err = file.Sync()
	}
	switch err = errors.Join(err, file.Close()); {
	case target == path:
		return err
	case err != nil:
		return errors.Join(err, os.Remove(target))
	}
	return os.Rename(target, path)
}

func copyDownload(to io.Writer, body io.Reader) error {
	if _, err := io.Copy(to, body); err != nil {
		return fmt.Errorf("the download broke off: %w", err)
	}
	return nil
}
