package main

import (
	"context"
	"time"

	"headwater/engine/datasource"
	"headwater/engine/datasync"
	"headwater/workflow/quality"
)

// openSyncs opens what brings rows in and checks them.
func (s *service) openSyncs() (err error) {
	s.Sources, err = datasource.Open(s.Store, s.dir)
	s.Syncs = datasync.New(s.warehouse, s.SQL, s.Sources)
	s.Quality = &quality.Checker{Store: s.Store, Users: s.Users, SQL: s.SQL, Zone: s.Zone, Now: time.Now}
	return err
}

func (s *service) applyQualityRules(ctx context.Context, project, definition string) error {
	_, err := s.Quality.Apply(ctx, project, definition)
	return err
}
