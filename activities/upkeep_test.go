package activities_test

import (
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/node/audit"
	"muster/internal/run"
)

func TestPrune(t *testing.T) {
	const day = 24 * time.Hour
	tests := map[string]struct {
		retention   config.Retention
		wantRemoved int
	}{
		"no limits":            {},
		"by age":               {retention: config.Retention{MaxAge: 25 * day}, wantRemoved: 1},
		"by count":             {retention: config.Retention{RunsPerNode: 2}, wantRemoved: 1},
		"the latest run stays": {retention: config.Retention{MaxAge: day}, wantRemoved: 2},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(c *config.Config) { c.Retention = test.retention })
			for _, age := range []time.Duration{30 * day, 20 * day, 10 * day} {
				at := run.Now().Add(-age)
				f.addRun(run.Run{State: run.Errored, StartedAt: at, FinishedAt: at})
			}
			removed, err := f.upkeep.Prune(t.Context())
			must(t, err)
			equal(t, "removed", removed, test.wantRemoved)
			left, err := f.store.RunsOf(t.Context(), f.nodeUUID)
			must(t, err)
			equal(t, "runs left", len(left), 3-test.wantRemoved)
		})
	}
}

func TestTheAuditTrailHasItsOwnRetention(t *testing.T) {
	for age, wantLeft := range map[time.Duration]int{0: 1, time.Hour: 1, time.Microsecond: 0} {
		f := newFixture(t, func(c *config.Config) { c.Retention = config.Retention{MaxAge: time.Microsecond, AuditAge: age} })
		must(t, f.store.AddRule(audit.WithOrigin(t.Context(), audit.Origin{Actor: audit.Anonymous}), "r1", "a rule"))
		_, err := f.upkeep.Prune(t.Context())
		must(t, err)
		left, err := f.store.AuditEntries(t.Context(), audit.Query{Limit: 1}, "")
		must(t, err)
		equal(t, "entries left at an age of "+age.String(), len(left.Entries), wantLeft)
	}
}
