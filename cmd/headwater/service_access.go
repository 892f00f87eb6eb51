package main

import (
	"time"

	"headwater/internal/access"
	"headwater/internal/audit"
	"headwater/internal/secret"
)

// openAccess opens who may call, and the log of what they change.
func (s *service) openAccess() (err error) {
	if s.token, err = ensureToken(s.dir); err != nil {
		return err
	}
	if s.secrets, err = secret.Open(s.dir); err != nil {
		return err
	}
	if s.Users, err = access.OpenUsers(s.Store, time.Now); err != nil {
		return err
	}
	s.Credentials, s.Keys = access.NewCredentials(s.token, s.Users), access.NewKeys(s.Users, s.secrets)
	s.Audit = audit.Open(s.Store)
	return nil
}
