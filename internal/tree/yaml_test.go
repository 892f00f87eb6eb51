package tree

import (
	"strings"
	"testing"
)

func TestDepthIsLimitedAndLengthIsNot(t *testing.T) {
	for _, deep := range []string{strings.Repeat("[", 100_000), strings.Repeat("- ", 100_000)} {
		if _, err := ReadYAML(deep, nil); err == nil || !strings.Contains(err.Error(), "nested too deeply") {
			t.Errorf("%.9s got %v", deep, err)
		}
	}
	if _, err := ReadYAML(strings.Repeat("- [a]\n", 20_000), nil); err != nil {
		t.Error(err)
	}
}
