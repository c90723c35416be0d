package workflows_test

import (
	"context"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"muster/internal/platform/fault"
)

func TestProcessingIsTriedLocallyFirst(t *testing.T) {
	for name, c := range map[string]struct {
		prepare                   func(*rig)
		regular, effects, failure string
	}{
		"a report that passes": {func(*rig) {}, "boot power-off", "prepare on judge off", ""},
		"trouble that passes": {
			func(r *rig) { r.failing("judge", 1, fault.Unavailable) }, "boot process power-off", "prepare on judge judge off", "",
		},
		"a failure": {
			func(r *rig) { r.failing("judge", 2, fault.Invalid) }, "boot process power-off", "prepare on judge judge off", "judge broke",
		},
		"beside old workers": {func(r *rig) { r.upgradeIncomplete = true }, "boot process power-off", "prepare on judge off", ""},
		"beside Ironic":      {func(r *rig) { r.runs.ProcessesLocally = false }, "boot process power-off", "prepare on judge off", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, false)
			r.runs.ProcessesLocally = true
			c.prepare(r)
			var regular []string
			r.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
				regular = append(regular, info.ActivityType.Name)
			})
			r.whileWaiting(r.report)
			r.ends(c.effects, c.failure)
			if got := strings.Join(regular, " "); got != c.regular {
				t.Errorf("regular activities: %q, want %q", got, c.regular)
			}
		})
	}
}

func TestATryMayRunTwice(t *testing.T) {
	r := newRig(t, false, &twice{})
	r.runs.ProcessesLocally = true
	r.whileWaiting(r.report)
	r.ends("prepare on judge off off", "")
}
