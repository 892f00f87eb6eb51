package main

import (
	"cmp"

	"headwater/engine"
	"headwater/workflow"
)

func (s *service) openScheduler() (err error) {
	s.Scheduler, err = workflow.Open(workflow.Config{
		Store: s.Store, Users: s.Users, Catalog: s.Catalog, Engine: s.Engine, Resources: s.Resources, Zone: s.Zone,
		Verify: s.Quality.Verify, ApplyQualityRules: s.applyQualityRules,
		Slots: cmp.Or(s.settings.engine.Concurrency, engine.DefaultConcurrency), Hold: s.settings.engine.HoldQueued,
	})
	if err == nil {
		s.onClose(func() error { s.Scheduler.Close(); return nil })
	}
	return err
}
