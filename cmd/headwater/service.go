package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"headwater/annotations"
	"headwater/backup"
	"headwater/catalog"
	"headwater/discovery"
	"headwater/engine"
	"headwater/engine/job"
	"headwater/engine/warehouse"
	"headwater/graph"
	"headwater/internal/secret"
	"headwater/internal/store"
	"headwater/lineage"
	"headwater/lineage/diagram"
	"headwater/server/metrics"
	"headwater/tasks_history"
)

// service is an open data folder with all its parts wired together.
type service struct {
	graph.Services
	dir       string
	settings  *settings
	token     string
	closers   []func() error
	warehouse *warehouse.Warehouse
	secrets   *secret.Sealer
	metrics   *metrics.Metrics
	// address is where this machine reaches the server, once listening is closed.
	address   string
	listening chan struct{}
}

// openService fails with store.ErrLocked when another process holds dir.
func openService(dir string, config *settings) (*service, error) {
	if err := config.readEnvironment(); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &service{dir: dir, settings: config}
	if err := s.open(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *service) open() (err error) {
	s.Version = version
	if s.Zone, err = time.LoadLocation(s.settings.timeZone); err != nil {
		return fmt.Errorf("--time-zone: %w; use an IANA name, such as Asia/Shanghai or UTC", err)
	}
	if err := backup.CheckFinished(s.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("make the data folder: %w", err)
	}
	metadata, err := store.Open(filepath.Join(s.dir, "metadata"), time.Now)
	if err != nil {
		return err
	}
	s.onClose(metadata.Close)
	s.Store, s.Catalog = metadata, &catalog.Catalog{}
	if err := forgetAddress(s.dir); err != nil {
		return err
	}
	if err := s.openAccess(); err != nil {
		return err
	}
	history, err := tasks_history.Open(metadata)
	if err != nil {
		return err
	}
	index := s.settings.lineage
	index.Catalog, index.Zone = s.Catalog, s.Zone
	s.Diagrams = &diagram.Renderer{}
	s.onClose(func() error { s.Diagrams.Close(); return nil })
	if s.Lineage, err = lineage.Open(metadata, history, index); err != nil {
		return err
	}
	s.onClose(func() error { s.Lineage.Close(); return nil })
	s.Annotations = annotations.Open(metadata, s.Catalog, s.Lineage)
	s.Finder = discovery.Open(filepath.Join(s.dir, "search"), metadata, s.Catalog, s.Annotations, history)
	s.onClose(s.Finder.Close)
	if err := s.openIngest(); err != nil {
		return err
	}
	if err := s.openWarehouse(); err != nil {
		return err
	}
	if err := s.openSyncs(); err != nil {
		return err
	}

	queue := s.settings.engine
	queue.Dir, queue.Users, queue.HasSpark = s.dir, s.Users, s.settings.storage.sparkURL != ""
	s.metrics = metrics.New()
	queue.Ended = func(j job.Job) {
		s.metrics.JobEnded(j)
		logJob(j)
	}
	queue.Runners = map[job.Kind]job.Runner{job.SQL: s.SQL, job.Shell: s.shellRunner(), job.Sync: s.Syncs}
	if err := s.lendCredentials(queue.Runners); err != nil {
		return err
	}
	if s.Engine, err = engine.Open(metadata, queue); err != nil {
		return err
	}
	s.onClose(func() error { s.Engine.Close(); return nil })
	if err := s.openTunnel(); err != nil {
		return err
	}
	if err := s.openScheduler(); err != nil {
		return err
	}
	if err := s.openImpact(); err != nil {
		return err
	}
	s.openBackups()
	s.startRetention()
	return nil
}

// onClose has closer run by close, before those of the parts that were opened earlier.
func (s *service) onClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *service) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
