package activities_test

import (
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

func TestBoot(t *testing.T) {
	tests := map[string]struct {
		row       run.Run
		wantCalls []string
		wantState run.State
	}{
		"first attempt":               {wantCalls: []string{"prepare", "boot"}, wantState: run.Waiting},
		"retry after BootedAt is set": {row: run.Run{BootedAt: 1}, wantCalls: []string{"boot"}, wantState: run.Waiting},
		"already waiting":             {row: run.Run{State: run.Waiting}, wantState: run.Waiting},
		"already failed":              {row: run.Run{Outcome: run.Failed}, wantState: run.Starting},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			status, err := f.power.Boot(t.Context(), f.addRun(test.row))
			must(t, err)
			equal(t, "calls", f.registry.calls, test.wantCalls)
			equal(t, "state", status.State, test.wantState)
		})
	}
}

func TestBootSetsBootedAtBetweenPreparingAndPowerOn(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{})
	var marked []bool
	look := func() error {
		marked = append(marked, f.storedRun(req).BootedAt != 0)
		return nil
	}
	f.registry.on["prepare"] = look
	f.registry.on["boot"] = look

	status, err := f.power.Boot(t.Context(), req)
	must(t, err)
	equal(t, "BootedAt is set at each call", marked, []bool{false, true})
	equal(t, "deadline", status.Deadline, f.storedRun(req).WaitingAt.Add(15*time.Minute).Time())
}

func TestBootStopsIfTheRunIsAbortedWhilePreparing(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{})
	f.registry.on["prepare"] = func() error {
		_, err := f.store.Decide(t.Context(), req.Run, run.Aborted, "aborted")
		return err
	}
	status, err := f.power.Boot(t.Context(), req)
	must(t, err)
	equal(t, "outcome", status.Outcome, run.Aborted)
	equal(t, "calls", f.registry.calls, []string{"prepare"})
}

func TestBootRefusesANodeInService(t *testing.T) {
	t.Run("from the start", func(t *testing.T) {
		f := newFixture(t, nil)
		f.putInService()
		_, err := f.power.Boot(t.Context(), f.addRun(run.Run{}))
		wantError(t, err, fault.Conflict, `"active"`)
		equal(t, "calls", f.registry.calls, nil)
	})
	t.Run("while preparing", func(t *testing.T) {
		f := newFixture(t, nil)
		f.registry.on["prepare"] = func() error {
			f.putInService()
			return nil
		}
		_, err := f.power.Boot(t.Context(), f.addRun(run.Run{}))
		wantError(t, err, fault.Conflict, `"active"`)
		equal(t, "calls", f.registry.calls, []string{"prepare"})
	})
}

func TestBootLeavesARunStartingWhileThePowerOnSlotIsTaken(t *testing.T) {
	f := newFixture(t, func(c *config.Config) { c.Inspection.PowerOnDelay = time.Hour })
	first, err := f.power.Boot(t.Context(), f.addRun(run.Run{}))
	must(t, err)
	equal(t, "first state", first.State, run.Waiting)

	req := f.addRun(run.Run{})
	second, err := f.power.Boot(t.Context(), req)
	must(t, err)
	equal(t, "second state", second.State, run.Starting)
	equal(t, "second BootedAt", f.storedRun(req).BootedAt, 0)
	equal(t, "calls", f.registry.calls, []string{"prepare", "boot", "prepare"})
}

func TestPowerOff(t *testing.T) {
	booted := run.Run{ManageBoot: true, BootedAt: 1}
	poweredOff := []string{"info power-off: powered off"}
	tests := map[string]struct {
		row          run.Run
		before       func(*fixture)
		wantCalls    []string
		wantTimeline []string
	}{
		"booted": {row: booted, wantCalls: []string{"power off"}, wantTimeline: poweredOff},
		"left on by an earlier run": {
			row:          run.Run{ManageBoot: true, LeftOn: true},
			wantCalls:    []string{"power off"},
			wantTimeline: poweredOff,
		},
		"reported before the boot": {
			row:          run.Run{ManageBoot: true, Outcome: run.Reported},
			wantCalls:    []string{"power off"},
			wantTimeline: poweredOff,
		},
		"never booted":         {row: run.Run{ManageBoot: true}},
		"booted by the caller": {row: run.Run{Outcome: run.Reported}},
		"finished":             {row: run.Run{ManageBoot: true, BootedAt: 1, FinishedAt: 2}},
		"no longer latest":     {row: booted, before: func(f *fixture) { f.addRun(run.Run{}) }},
		"node deleted": {
			row:          run.Run{NodeUUID: unknownUUID, ManageBoot: true, BootedAt: 1},
			wantTimeline: []string{"warning power-off: not powered off: the node has been deleted"},
		},
		"node in service": {
			row:          booted,
			before:       (*fixture).putInService,
			wantTimeline: []string{`warning power-off: not powered off: node n1 is now "active", so it is left as it is`},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			req := f.addRun(test.row)
			if test.before != nil {
				test.before(f)
			}
			must(t, f.power.PowerOff(t.Context(), req))
			equal(t, "calls", f.registry.calls, test.wantCalls)
			equal(t, "timeline", f.timeline(req), test.wantTimeline)
		})
	}
}
