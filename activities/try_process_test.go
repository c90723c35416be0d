package activities_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"muster/activities"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

func (f *fixture) tryProcess(req run.Request) bool {
	processed, err := f.reports.TryProcess(f.t.Context(), req)
	if err != nil {
		f.t.Error(err)
	}
	return processed
}

func TestATryProcessesAFreshReport(t *testing.T) {
	f := newFixture(t, nil)
	f.processor.result = resultWith()
	req := f.addRun(reported)
	equal(t, "processed", f.tryProcess(req), true)
	equal(t, "accepted", f.storedRun(req).Accepted, true)
}

func TestProcessGoesOnFromATryThatFailed(t *testing.T) {
	f := newFixture(t, nil)
	f.processor.result = resultWith()
	f.registry.on["apply"] = func() error { return fault.Locked.Errorf("busy") }
	req := f.addRun(reported)
	equal(t, "processed", f.tryProcess(req), false)

	delete(f.registry.on, "apply")
	must(t, f.reports.Process(t.Context(), req))
	equal(t, "accepted", f.storedRun(req).Accepted, true)
	equal(t, "plans made", f.processor.calls, 1)
}

// Temporal repeats a local activity that kills its worker for ever, so only the report's age bounds that.
func TestAnOldReportIsNotTried(t *testing.T) {
	f := newFixture(t, nil)
	f.processor.result = resultWith()
	old := reported
	old.StartedAt = run.Now().Add(-time.Hour)
	old.ReportedAt = run.Now().Add(-31 * time.Second)
	equal(t, "processed", f.tryProcess(f.addRun(old)), false)
	equal(t, "plans made", f.processor.calls, 0)
}

type endlessProcessor struct{}

func (endlessProcessor) Process(ctx context.Context, _ run.Run, _ plan.Machine) (store.Result, []string, error) {
	<-ctx.Done()
	return store.Result{}, nil, ctx.Err()
}

func TestSlowReportsHoldFewOfTheWorkersSlotsAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, nil)
		f.reports.Processor = endlessProcessor{}
		req := f.addRun(reported)
		began := time.Now()
		var tries sync.WaitGroup
		for range activities.MaxTries {
			tries.Go(func() { equal(t, "processed", f.tryProcess(req), false) })
		}
		synctest.Wait()
		equal(t, "one more is processed", f.tryProcess(req), false)
		equal(t, "one more takes", time.Since(began), 0)
		tries.Wait()
		equal(t, "the others take", time.Since(began), activities.TryLimit)

		f.reports.Processor = &fakeProcessor{result: resultWith()}
		equal(t, "a later one is processed", f.tryProcess(req), true)
	})
}
