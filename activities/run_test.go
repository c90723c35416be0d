package activities_test

import (
	"strings"
	"testing"
	"time"

	"muster/activities"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/registry/ironic"
	"muster/internal/run"
)

func TestBeginChoosesTheSteps(t *testing.T) {
	useNeutron := func(f *fixture) {
		f.editNode(func(n *node.Node) { n.NetworkInterface = "neutron" })
	}
	tests := map[string]struct {
		configure func(*config.Config)
		before    func(*fixture)
		row       run.Run
		want      activities.Steps
	}{
		"the caller boots": {},
		"we boot":          {row: run.Run{ManageBoot: true}, want: activities.Steps{Boot: true}},
		"PXE filter": {
			configure: func(c *config.Config) { c.PXEFilter.Driver = "iptables" },
			want:      activities.Steps{Filter: true},
		},
		"power-on delay": {
			configure: func(c *config.Config) { c.Inspection.PowerOnDelay = time.Second },
			want:      activities.Steps{Throttle: true},
		},
		"no power-off": {
			configure: func(c *config.Config) { c.Inspection.PowerOff = false },
			want:      activities.Steps{KeepOn: true},
		},
		"an earlier run is open": {
			before: func(f *fixture) { f.addRun(run.Run{}) },
			want:   activities.Steps{AwaitEarlier: true},
		},
		"Neutron": {before: useNeutron, want: activities.Steps{Network: true}},
		"Neutron is left to Ironic": {
			before: func(f *fixture) {
				useNeutron(f)
				f.runs.Registry = &ironic.Registry{}
			},
		},
		"Neutron, decided before attaching": {before: useNeutron, row: run.Run{Outcome: run.Aborted}},
		"node deleted":                      {row: run.Run{NodeUUID: unknownUUID}},
		"a reapply has no steps":            {before: useNeutron, row: run.Run{Kind: run.Reapply, ManageBoot: true}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.configure)
			if test.before != nil {
				test.before(f)
			}
			begun, err := f.runs.Begin(t.Context(), f.addRun(test.row))
			must(t, err)
			test.want.OutlastOutages = true // A new database has no upgrade to complete.
			equal(t, "steps", begun.Steps, test.want)
		})
	}
}

func TestTheFirstDecisionWins(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{})
	want := activities.Status{State: run.Aborting, Outcome: run.Aborted, Error: "by the operator"}

	first, err := f.runs.Decide(t.Context(), req, run.Aborted, "by the operator")
	must(t, err)
	equal(t, "after the abort", first, want)
	second, err := f.runs.TimeOut(t.Context(), req)
	must(t, err)
	equal(t, "after the timeout", second, want)
	equal(t, "timeline", f.timeline(req), []string{"error aborted: by the operator"})
}

func TestTimeOutSaysHowFarTheMachineGot(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{ManageBoot: true})
	_, err := f.runs.MarkWaiting(t.Context(), req)
	must(t, err)
	must(t, f.store.Record(t.Context(), req.Run, run.Event{Step: run.StepKernel}))

	status, err := f.runs.TimeOut(t.Context(), req)
	must(t, err)
	equal(t, "outcome", status.Outcome, run.TimedOut)
	if want := "after 15m0s: powered on, fetched the kernel, never the ramdisk"; !strings.Contains(status.Error, want) {
		t.Errorf("error %q lacks %q", status.Error, want)
	}
}

func TestFinish(t *testing.T) {
	tests := map[string]struct {
		row       run.Run
		failure   string
		want      activities.Status
		wantEvent string
	}{
		"success": {
			row:       run.Run{Outcome: run.Reported},
			want:      activities.Status{State: run.Finished, Outcome: run.Reported},
			wantEvent: "info finished: inspection finished",
		},
		"failure": {
			failure:   "no power",
			want:      activities.Status{State: run.Errored, Outcome: run.Failed, Error: "no power"},
			wantEvent: "error error: no power",
		},
		"the outcome's error comes first": {
			row:       run.Run{Outcome: run.TimedOut, Error: "no report"},
			failure:   "no power",
			want:      activities.Status{State: run.Errored, Outcome: run.TimedOut, Error: "no report"},
			wantEvent: "error error: no report",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			req := f.addRun(test.row)
			status, err := f.runs.Finish(t.Context(), req, test.failure)
			must(t, err)
			equal(t, "status", status, test.want)

			status, err = f.runs.Finish(t.Context(), req, "a later failure")
			must(t, err)
			equal(t, "status after a repeat", status, test.want)
			equal(t, "timeline", f.timeline(req), []string{test.wantEvent})
		})
	}
}
