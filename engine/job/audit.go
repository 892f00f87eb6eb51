package job

import (
	"headwater/internal/audit"
	"headwater/internal/store"
)

// Audit stores, as part of tx, the entry of something that a running job changes or is refused.
func Audit(tx *store.Tx, run Run, e audit.Entry) error {
	j := run.Job()
	e.User, e.JobID, e.Channel = j.Owner.Name, j.ID, audit.Job
	if run.Spec().Origin != nil {
		e.Channel = audit.Schedule
	}
	return audit.Add(tx, &e)
}
