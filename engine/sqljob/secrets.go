package sqljob

import (
	"maps"

	"headwater/engine/job"
	"headwater/internal/secret"
	"headwater/sql/redact"
)

// Seal implements job.Sealer. The job runs with the real values, since users' functions can read settings.
func (r *Runner) Seal(spec job.Spec) (job.Spec, error) {
	code, parameters := redact.Script(spec.Code, spec.Parameters)
	if code == spec.Code && maps.Equal(parameters, spec.Parameters) {
		return spec, nil
	}
	return spec.Masked(r.Secrets, code, parameters), nil
}

// blanked returns settings as they may be stored and shown.
func blanked(settings map[string]string) map[string]string {
	safe := make(map[string]string, len(settings))
	for key, value := range settings {
		safe[key] = secret.Blank(key, value)
	}
	return safe
}
