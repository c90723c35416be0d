package workflows_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/inspection"
	"muster/internal/run"
)

func newTestingRig(t *testing.T) *rig {
	r := newIdleRig(t, false)
	var err error
	r.run, err = r.service.Start(t.Context(), inspection.Start{Node: "n1", ManageBoot: true, Tests: health.Tests, TestDuration: time.Hour})
	r.ok(err)
	return r
}

// post sends a report with more keys, and signals as the outbox would.
func (r *rig) post(keys string) (inspection.Receipt, error) {
	body := `{"inventory": {"interfaces": [{"name": "e", "mac_address": "` + mac + `"}]}, "can_test": true` + keys + `}`
	receipt, err := r.service.Report(r.t.Context(), inspection.Callback{Body: []byte(body)})
	r.env.SignalWorkflow(run.SignalContinue, nil)
	return receipt, err
}

func (r *rig) beginTests() {
	receipt, err := r.post("")
	r.ok(err)
	if receipt.Tests == nil || receipt.Tests.Duration() != time.Hour {
		r.t.Errorf("the order: %+v", receipt.Tests)
	}
}

func (r *rig) postProgress(test health.Test, percent int) error {
	body := fmt.Appendf(nil, `{"test_progress": {"run": %q, "test": %q, "percent": %d}}`, r.run.ID, test, percent)
	_, err := r.service.Report(r.t.Context(), inspection.Callback{Body: body})
	return err
}

// at does something so long after the start.
func (r *rig) at(after time.Duration, do func()) { r.env.RegisterDelayedCallback(do, after) }

func TestResultsThatAreSentTwiceCountOnce(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, func() {
		r.beginTests()
		r.beginTests() // The first answer was lost.
		for range 2 {
			receipt, err := r.post(`, "tests": {}`)
			if err != nil || receipt.Tests != nil {
				t.Errorf("the results: %+v, %v", receipt, err)
			}
		}
	})
	r.ends("prepare on judge off", "")
}

func TestSilenceEndsARunWithTheTestThatItWasIn(t *testing.T) {
	r := newTestingRig(t)
	began := r.env.Now()
	r.at(time.Minute, func() {
		r.beginTests()
		r.ok(r.postProgress(health.MemoryTest, 40))
		r.ok(r.postProgress(health.CPUTest, 90)) // It arrives late.
	})
	r.ends("prepare on off", "fell silent during the memory test, 40% done")
	if waited := r.env.Now().Sub(began); waited > 10*time.Minute {
		t.Errorf("it waited %s, as for a ramdisk that is still booting", waited)
	}
	if r.postProgress(health.DiskTest, 1) == nil {
		t.Error("the ramdisk was not told to stop")
	}
}

func TestProgressMovesTheDeadlineWithoutASignal(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, r.beginTests)
	// Only the workflow's clock is skipped, so the deadline is moved as progress at that time would.
	for minute := 2; minute < 60; minute++ {
		r.at(time.Duration(minute)*time.Minute, func() {
			_, _, err := r.db.HearFromTests(t.Context(), r.run.ID, time.Duration(minute+2)*time.Minute, func(*run.Testing) []run.Event { return nil })
			r.ok(err)
		})
	}
	r.at(time.Hour, func() {
		_, err := r.post(`, "tests": {}`)
		r.ok(err)
	})
	r.ends("prepare on judge off", "")
}

func TestARamdiskThatIsHeardFromButNeverEndsIsStuck(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, func() {
		r.beginTests()
		_, _, err := r.db.HearFromTests(t.Context(), r.run.ID, 1000*time.Hour, func(*run.Testing) []run.Event { return nil })
		r.ok(err)
	})
	r.ends("prepare on off", "stuck in the cpu test, 0% done; all its tests should have taken 3h")
}

func TestAMachineThatRestartsDuringATestFailsAtOnce(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, func() {
		r.beginTests()
		r.ok(r.postProgress(health.CPUTest, 10))
		if _, err := r.post(`, "logs": "", "boot": 2`); !errors.Is(err, inspection.ErrRefused) {
			t.Errorf("the report of the second boot: %v", err)
		}
	})
	r.ends("prepare on off", "the machine restarted during the cpu test, 10% done")
}

func TestAbortWorksDuringTests(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, r.beginTests)
	r.at(90*time.Second, func() { r.env.SignalWorkflow(run.SignalAbort, nil) })
	r.ends("prepare on off", run.AbortedText)
}

func TestAMachineThatGoesIntoServiceIsToldToStopTesting(t *testing.T) {
	r := newTestingRig(t)
	r.at(time.Minute, func() {
		r.beginTests()
		r.adopt()
		if r.postProgress(health.CPUTest, 10) == nil {
			t.Error("the ramdisk was not told to stop")
		}
	})
	r.ends("prepare on", "active")
}

func TestARamdiskThatCannotTestReportsAsEver(t *testing.T) {
	r := newTestingRig(t)
	r.whileWaiting(r.report)
	r.ends("prepare on judge off", "")

	newTestingRig(t).ends("prepare on off", "Introspection timeout after 15m")
}
