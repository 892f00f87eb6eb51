package main

import (
	"headwater/backup"
	"headwater/doctor"
)

func (s *service) openBackups() {
	s.Backups = &backup.Source{Dir: s.dir, Release: version, Warehouse: s.warehouse, Resources: s.Resources}
	s.Doctor = &doctor.Doctor{Warehouse: s.warehouse, Resources: s.Resources, Finder: s.Finder}
}
