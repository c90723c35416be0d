package history

import (
	"strings"
	"testing"

	"muster/internal/run"
)

func TestALaterHTTPBootDoesNotHideARefusedLoader(t *testing.T) {
	tests := map[string]struct {
		steps       []string
		wantRefusal bool
	}{
		"PXE, then HTTP":          {steps: []string{run.StepUnsignedLoader, run.StepBootImage}, wantRefusal: true},
		"only HTTP":               {steps: []string{run.StepBootImage}},
		"iPXE started, then HTTP": {steps: []string{run.StepUnsignedLoader, run.StepIPXE, run.StepBootImage}},
	}
	for name, test := range tests {
		var events []run.Event
		for _, step := range test.steps {
			events = append(events, run.Event{Step: step})
		}
		text, _ := lastBootStep(events)
		if !strings.HasPrefix(text, "fetched the boot image") || strings.Contains(text, "it is not signed") != test.wantRefusal {
			t.Errorf("%s: %s", name, text)
		}
	}
}
