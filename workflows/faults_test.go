package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"muster/activities"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
	"muster/workflows"
)

func TestS05ManagingANodeDoesNotHarmItsRun(t *testing.T) {
	r := newRig(t, false)
	r.whileWaiting(func() {
		r.setState(node.Verifying)
		r.report()
	})
	r.ends("prepare on judge off", "")
}

func TestS06ARunWhoseCallerBootsPowersOffWhatMusterBooted(t *testing.T) {
	r := newRig(t, false)
	_, err := r.db.MarkBooted(t.Context(), r.run.ID)
	r.ok(err)
	earlier := r.run
	// The start replies once its workflow has begun, and this test has none yet.
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, _ = r.service.Start(ctx, inspection.Start{Node: "n1"})
	r.run, err = r.service.Status(t.Context(), "n1")
	r.ok(err)
	r.env.RegisterDelayedCallback(func() { r.env.SignalWorkflow(run.SignalAbort, nil) }, time.Minute)
	r.endWhileWaiting(earlier)
	r.ends("earlier-ends off", "Canceled by operator")
}

func TestS03ARunWaitsForAnOperation(t *testing.T) {
	r := newRig(t, false)
	op, err := r.db.BeginOperation(t.Context(), r.run.NodeUUID, run.PowerWorkflow, string(node.PowerOff))
	r.ok(err)
	r.whileWaiting(func() {
		_, err := r.db.EndOperation(t.Context(), op.ID)
		r.ok(errors.Join(err, r.do("operation-ends")))
	})
	r.ends("operation-ends prepare on off", "Introspection timeout")
}

func TestS18AReplacedRunEndsWithoutWaitingForThoseBeforeIt(t *testing.T) {
	r := newRig(t, false)
	r.replaceRun()
	middle := r.replaceRun()
	r.run = middle
	began := r.env.Now()
	r.ends("", "Canceled by operator")
	if waited := r.env.Now().Sub(began); waited > time.Second {
		t.Errorf("it waited %s of the workflow's time", waited)
	}
}

// outage makes an effect fail so many times, as if our database were down.
func (r *rig) outage(effect string, times int) {
	r.faults[effect] = func() error {
		times--
		if times < 0 {
			return nil
		}
		return store.ErrDown
	}
}

func TestS22AnOutageDoesNotUseUpTheAttemptsOfProcessing(t *testing.T) {
	r := newRig(t, false)
	r.outage("judge", 45)
	r.whileWaiting(r.report)
	r.ends("prepare on"+strings.Repeat(" judge", 46)+" off", "")
}

func TestS22AnOutageDoesNotUseUpTheTimeOfTheFilter(t *testing.T) {
	r := newRig(t, true)
	r.outage(activities.OpenFilter, 25)
	r.whileWaiting(r.report)
	r.ends(strings.Repeat("open-filter ", 26)+"prepare on judge close-filter off", "")
}

func TestS22AnOutageThatOutlastsEveryRoundIsNoResult(t *testing.T) {
	for _, effect := range []string{"prepare", "judge", "off"} {
		r := newRig(t, false)
		r.outage(effect, math.MaxInt)
		if effect != "prepare" {
			r.whileWaiting(r.report)
		}
		r.env.ExecuteWorkflow(workflows.Inspect, r.run.Request())
		stored, err := r.db.Run(t.Context(), r.run.ID)
		r.ok(err)
		if !stored.Open() || stored.Error != "" || !strings.Contains(fmt.Sprint(r.env.GetWorkflowError()), "repair pass") {
			t.Errorf("in %s: the run is %s with %q; the workflow: %v", effect, stored.State, stored.Error, r.env.GetWorkflowError())
		}
	}
}

// An old worker may replay any workflow until the upgrade is complete, and knows neither step.
func TestAWorkflowWithoutTheNewStepsKeepsToTheOldOnes(t *testing.T) {
	r := newRig(t, false)
	r.upgradeIncomplete = true
	r.outage("judge", 45)
	r.whileWaiting(r.report)
	r.ends("prepare on"+strings.Repeat(" judge", 40)+" off", "the database does not answer")
}
