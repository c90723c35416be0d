package activities_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"muster/activities"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// unknownUUID is that of no node in a new fixture.
const unknownUUID = "11111111-2222-4333-8444-555555555555"

// fixture holds the activities, on a real store and the built-in registry, and one node.
type fixture struct {
	t        *testing.T
	store    *store.Store
	nodeUUID string

	registry  *spyRegistry
	processor *fakeProcessor
	leader    *fakeLeader

	power       *activities.Power
	runs        *activities.Runs
	reports     *activities.Reports
	filter      *activities.Filter
	upkeep      *activities.Upkeep
	interceptor *activities.Interceptor
}

// newFixture is the only place that builds what is under test. Settings are the defaults if configure is nil.
func newFixture(t *testing.T, configure func(*config.Config)) *fixture {
	t.Helper()
	settings := config.Default()
	if configure != nil {
		configure(&settings)
	}
	db := storetest.SQLite(t)
	quiet := slog.New(slog.DiscardHandler)
	nodes := &spyRegistry{Registry: &builtin.Registry{Store: db}, on: map[string]func() error{}}
	processor := &fakeProcessor{}
	leader := &fakeLeader{}
	n, err := nodes.CreateNode(t.Context(), node.Node{Name: "n1", Driver: "fake-hardware"})
	must(t, err)
	return &fixture{
		t:           t,
		store:       db,
		nodeUUID:    n.UUID,
		registry:    nodes,
		processor:   processor,
		leader:      leader,
		power:       &activities.Power{Store: db, Machines: nodes, Config: settings.Inspection},
		runs:        &activities.Runs{Store: db, Registry: nodes, Config: settings, Log: quiet},
		reports:     &activities.Reports{Store: db, Nodes: nodes, Processor: processor, Config: settings},
		filter:      &activities.Filter{Leader: leader, Store: db, Host: "host-1"},
		upkeep:      &activities.Upkeep{Store: db, Retention: settings.Retention},
		interceptor: &activities.Interceptor{Store: db, Log: quiet},
	}
}

// spyRegistry lists the calls that change a machine or a node. It switches no machine.
type spyRegistry struct {
	*builtin.Registry
	calls []string
	on    map[string]func() error // runs during the call of that name, and can fail it
}

func (r *spyRegistry) note(call string) error {
	r.calls = append(r.calls, call)
	if hook := r.on[call]; hook != nil {
		return hook()
	}
	return nil
}

func (r *spyRegistry) PrepareBoot(context.Context, node.Node) error { return r.note("prepare") }
func (r *spyRegistry) Boot(context.Context, node.Node) error        { return r.note("boot") }
func (r *spyRegistry) Restart(context.Context, node.Node) error     { return r.note("restart") }
func (r *spyRegistry) PowerOff(context.Context, node.Node) error    { return r.note("power off") }

func (r *spyRegistry) Apply(ctx context.Context, runID string, n node.Node, p plan.Plan) ([]string, error) {
	if err := r.note("apply"); err != nil {
		return nil, err
	}
	return r.Registry.Apply(ctx, runID, n, p)
}

type fakeProcessor struct {
	result   store.Result
	warnings []string
	calls    int
}

func (p *fakeProcessor) Process(context.Context, run.Run, plan.Machine) (store.Result, []string, error) {
	p.calls++
	return p.result, p.warnings, nil
}

type fakeLeader struct {
	err   error
	syncs int
}

func (l *fakeLeader) Sync(context.Context) error {
	l.syncs++
	return l.err
}

// addRun stores a node's latest run. By default it is a starting inspection of the fixture's node.
func (f *fixture) addRun(row run.Run) run.Request {
	f.t.Helper()
	row.ID = uuid.NewString()
	if row.NodeUUID == "" {
		row.NodeUUID = f.nodeUUID
	}
	if row.Kind == "" {
		row.Kind = run.Inspection
	}
	if row.State == "" {
		row.State = run.Starting
	}
	previous, err := f.store.LockLatestRun(f.t.Context(), row.NodeUUID)
	must(f.t, err)
	if row.StartedAt == 0 {
		row.StartedAt = max(run.Now(), previous.StartedAt+1)
	}
	_, err = f.store.AddRun(f.t.Context(), row, previous, nil)
	must(f.t, err)
	return run.Request{Run: row.ID, Node: row.NodeUUID}
}

func (f *fixture) storedRun(req run.Request) run.Run {
	f.t.Helper()
	row, err := f.store.Run(f.t.Context(), req.Run)
	must(f.t, err)
	return row
}

func (f *fixture) node() node.Node {
	f.t.Helper()
	n, err := f.store.Node(f.t.Context(), f.nodeUUID)
	must(f.t, err)
	return n
}

func (f *fixture) editNode(edit func(*node.Node)) {
	f.t.Helper()
	_, err := f.store.UpdateNode(f.t.Context(), f.nodeUUID, func(n *node.Node) error {
		edit(n)
		return nil
	})
	must(f.t, err)
}

func (f *fixture) putInService() {
	f.editNode(func(n *node.Node) { n.ProvisionState = node.Active })
}

// timeline returns a run's events, each as "level step: message".
func (f *fixture) timeline(req run.Request) []string {
	f.t.Helper()
	events, err := f.store.Events(f.t.Context(), req.Run)
	must(f.t, err)
	var lines []string
	for _, event := range events {
		lines = append(lines, string(event.Level)+" "+event.Step+": "+event.Message)
	}
	return lines
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s with %q", kind, text)
	}
	if fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("error is %s: %v; want %s with %q", fault.KindOf(err), err, kind, text)
	}
}
