package job

import (
	"encoding/json"

	"headwater/internal/secret"
)

type submitted struct {
	Code       string            `json:"code"`
	Parameters map[string]string `json:"parameters"`
}

// Masked returns the spec with code and parameters in place of its own, which it keeps sealed.
func (s Spec) Masked(sealer *secret.Sealer, code string, parameters map[string]string) Spec {
	original, _ := json.Marshal(submitted{s.Code, s.Parameters}) // text always encodes
	s.Code, s.Parameters, s.Sealed = code, parameters, sealer.Seal(original)
	return s
}

// Unmasked returns the spec as it was submitted.
func (s Spec) Unmasked(sealer *secret.Sealer) (Spec, error) {
	if s.Sealed == nil {
		return s, nil
	}
	unsealed, err := sealer.Unseal(s.Sealed)
	if err != nil {
		return s, err
	}
	var original submitted
	err = json.Unmarshal(unsealed, &original)
	s.Code, s.Parameters, s.Sealed = original.Code, original.Parameters, nil
	return s, err
}
