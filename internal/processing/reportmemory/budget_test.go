package reportmemory_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/processing/reportmemory"
	"muster/internal/run"
)

// reports holds bodies by ID. The one called "accepted" is the last accepted.
type reports map[string]string

func (r reports) ReportSize(_ context.Context, id string) (int64, error) {
	return int64(len(r[id])), nil
}

func (r reports) ReportBody(_ context.Context, id string) ([]byte, error) { return []byte(r[id]), nil }

func (reports) LastAccepted(context.Context, string, run.Source, run.Time) (run.Run, error) {
	return run.Run{ReportID: "accepted"}, nil
}

// admitted reserves until it would have to wait, and returns how often it could.
func admitted(t *testing.T, budget *reportmemory.Budget, db reports) (count int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for {
		if _, err := budget.ReserveRun(ctx, db, run.Run{ReportID: "new"}); err != nil {
			return count
		}
		count++
	}
}

func TestS24ReportsAreAdmittedByWhatTheyCostDecoded(t *testing.T) {
	objects := "[" + strings.Repeat(`{"a":1},`, 31_000) + "0]"
	text := `"` + strings.Repeat("x", len(objects)) + `"`
	for name, costly := range map[string]reports{"new": {"new": objects}, "earlier": {"new": "{}", "accepted": objects}} {
		synctest.Test(t, func(t *testing.T) {
			budget := reportmemory.NewBudget()
			if got := admitted(t, budget, costly); got != 1 {
				t.Errorf("%s report of small objects: %d at once, want 1", name, got)
			}
			if got := admitted(t, budget, reports{"new": text}); got < 32 {
				t.Errorf("only %d ordinary reports of that length are admitted beside them", got)
			}
		})
	}
}
