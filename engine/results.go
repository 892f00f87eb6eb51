package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"headwater/engine/job"
	"headwater/internal/access"
)

const resultSweepInterval = time.Hour

func (e *Engine) resultDir() string { return filepath.Join(e.config.Dir, "results") }

// ResultFile returns the path of the Parquet file that holds j's result.
func (e *Engine) ResultFile(ctx context.Context, j *job.Job) (string, error) {
	if err := access.Check(ctx, access.ReadRows, j.Project); err != nil {
		return "", err
	}
	if j.Result == nil {
		return "", fmt.Errorf("job %s has no result", j.ID)
	}
	for _, project := range j.Result.Sources {
		if err := access.Check(ctx, access.ReadRows, project); err != nil && (project != "" || !access.Is(ctx, j.Owner)) {
			return "", err
		}
	}
	path := filepath.Join(e.resultDir(), j.Result.File)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the result of job %s has expired: results are kept for %v; run it again", j.ID, e.config.ResultRetention)
	}
	return path, err
}

func (e *Engine) expireResults() {
	ticker := time.NewTicker(resultSweepInterval)
	defer ticker.Stop()
	for {
		if err := e.removeResultsBefore(time.Now().Add(-e.config.ResultRetention)); err != nil {
			slog.Warn("cannot remove expired results", "error", err)
		}
		select {
		case <-ticker.C:
		case <-e.life.Done():
			return
		}
	}
}

func (e *Engine) removeResultsBefore(cutoff time.Time) error {
	entries, err := os.ReadDir(e.resultDir())
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, os.Remove(filepath.Join(e.resultDir(), entry.Name())))
		}
	}
	return err
}
