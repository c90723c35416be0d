package builtin_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
)

const (
	mac1 = "52:54:00:00:00:01"
	mac2 = "52:54:00:00:00:02"
)

// fixture is a registry, and stands in for the services that it calls.
type fixture struct {
	registry *builtin.Registry
	store    *store.Store
	sent     []string // nodes whose operation was passed on
	aborted  []string // nodes whose inspection was aborted
}

// newFixture is the only place that builds the registry.
func newFixture(t *testing.T, db *store.Store) *fixture {
	t.Helper()
	f := &fixture{store: db}
	f.registry = &builtin.Registry{Store: db, BMC: config.Default().BMC, Outbox: f, Inspections: f}
	return f
}

func (f *fixture) SendOperation(nodeUUID string) { f.sent = append(f.sent, nodeUUID) }

func (f *fixture) AbortAndSettle(_ context.Context, nodeUUID string, _ time.Duration) (bool, error) {
	f.aborted = append(f.aborted, nodeUUID)
	return true, nil
}

// addNode adds a node, by default of fake-hardware, with a port for each MAC.
func (f *fixture) addNode(t *testing.T, n node.Node, macs ...string) node.Node {
	t.Helper()
	if n.Driver == "" {
		n.Driver = "fake-hardware"
	}
	var ports []node.Port
	for _, mac := range macs {
		ports = append(ports, node.Port{Address: mac})
	}
	created, err := f.registry.CreateMachine(t.Context(), n, ports)
	must(t, err)
	return f.node(t, created.UUID)
}

func (f *fixture) node(t *testing.T, ident string) node.Node {
	t.Helper()
	n, err := f.registry.Node(t.Context(), ident)
	must(t, err)
	return n
}

func (f *fixture) ports(t *testing.T, nodeUUID string) []node.Port {
	t.Helper()
	ports, err := f.registry.Ports(t.Context(), nodeUUID)
	must(t, err)
	return ports
}

// addRun makes a waiting run the node's latest, and returns its ID.
func (f *fixture) addRun(t *testing.T, nodeUUID string) string {
	t.Helper()
	previous, err := f.store.LockLatestRun(t.Context(), nodeUUID)
	must(t, err)
	added, err := f.store.AddRun(t.Context(), run.Run{
		ID:        uuid.NewString(),
		NodeUUID:  nodeUUID,
		Kind:      run.Inspection,
		State:     run.Waiting,
		StartedAt: max(run.Now(), previous.StartedAt+1),
	}, previous, nil)
	must(t, err)
	return added.ID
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

// wantKind checks an error's kind. The empty kind stands for success.
func wantKind(t *testing.T, err error, want fault.Kind) {
	t.Helper()
	var got fault.Kind
	if err != nil {
		got = fault.KindOf(err)
	}
	if got != want {
		t.Fatalf("got kind %q (%v), want %q", string(got), err, string(want))
	}
}
