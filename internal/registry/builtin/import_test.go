package builtin_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func (f *fixture) importFile(t *testing.T, file string, options builtin.ImportOptions) ([]builtin.Imported, error) {
	t.Helper()
	entries, err := nodefile.Read("nodes.csv", []byte(file))
	must(t, err)
	return f.registry.Import(t.Context(), entries, options)
}

func (f *fixture) countNodes(t *testing.T) int {
	t.Helper()
	nodes, err := f.registry.Nodes(t.Context(), "", 10_000)
	must(t, err)
	return len(nodes)
}

func TestS07AnImportOnlyEverProtectsANodeMore(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	sheet := func(name string, state node.ProvisionState) string {
		return fmt.Sprintf("name,driver,provision_state,rack\n%s,fake-hardware,%s,r1", name, state)
	}
	_, err := f.importFile(t, sheet("new", node.Active), builtin.ImportOptions{})
	must(t, err)
	equal(t, "a new node", f.node(t, "new").ProvisionState, node.Active)

	for i, c := range []struct{ has, file, want node.ProvisionState }{
		{has: node.Enroll, file: node.Active, want: node.Active},
		{has: node.Manageable, file: node.Available, want: node.Available},
		{has: node.Available, file: node.Active, want: node.Active},
		{has: node.Available, file: node.Manageable, want: node.Available},
		{has: node.Active, file: node.Available, want: node.Active},
		{has: node.Active, file: node.Enroll, want: node.Active},
		{has: node.DeleteWait, file: node.Manageable, want: node.DeleteWait},
	} {
		name := fmt.Sprint("n", i)
		f.addNode(t, node.Node{Name: name, ProvisionState: c.has})
		if c.want != c.has {
			_, err := f.importFile(t, sheet(name, c.file), builtin.ImportOptions{})
			wantKind(t, err, fault.Invalid)
		}
		results, err := f.importFile(t, sheet(name, c.file), builtin.ImportOptions{Update: true})
		must(t, err)
		what := fmt.Sprint(c.file, " over ", c.has)
		equal(t, what, f.node(t, name).ProvisionState, c.want)
		equal(t, what+" has a note", len(results[0].Warnings) > 0, c.want != c.file)
	}
}

// failingStore loses its database after a number of transactions.
type failingStore struct {
	*store.Store
	left int
}

func (s *failingStore) Atomically(ctx context.Context, work func(*store.Store) error) error {
	if s.left == 0 {
		return store.ErrDown
	}
	s.left--
	return s.Store.Atomically(ctx, work)
}

// twoBatches is a sheet of 300 nodes, each with a port.
func twoBatches() string {
	sheet := "name,driver,mac,bmc_address\n"
	for i := range 300 {
		sheet += fmt.Sprintf("n%d,ipmi,5254%08x,bmc%[1]d.example\n", i, i+1000)
	}
	return sheet
}

func TestS26ABadRowInALaterBatchRefusesTheWholeFile(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		f := newFixture(t, db)
		f.addNode(t, node.Node{Name: "old"}, mac1)
		_, err := f.importFile(t, twoBatches()+"last,ipmi,"+mac1+"\n,ipmi,,bmc0.example", builtin.ImportOptions{})
		wantKind(t, err, fault.Invalid)
		equal(t, "error", err.Error(), "row 302: a port with MAC "+mac1+" already exists, on node old\nrow 303: it is the same node as row 2")
		equal(t, "nodes", f.countNodes(t), 1)
	})
}

func TestS26AnImportThatWasCutShortIsFinishedByTheNext(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.registry.Store = &failingStore{Store: f.store, left: 3} // two trials, and the first batch
	_, err := f.importFile(t, twoBatches(), builtin.ImportOptions{})
	wantKind(t, err, fault.Unavailable)
	equal(t, "says where: "+err.Error(), strings.HasPrefix(err.Error(), "the import stopped at row 252;"), true)
	equal(t, "nodes", f.countNodes(t), 250)

	f.registry.Store = f.store
	results, err := f.importFile(t, twoBatches(), builtin.ImportOptions{})
	must(t, err)
	equal(t, "last of the first batch", results[249].Action, builtin.Unchanged)
	equal(t, "first of the second batch", results[250].Action, builtin.Added)
	equal(t, "nodes", f.countNodes(t), 300)
}

func TestS27ANodeWithTooManyPortsIsRefused(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	ports := make([]node.Port, nodefile.MaxPorts+1)
	for i := range ports {
		ports[i].Address = fmt.Sprintf("52:54:00:00:%02x:%02x", i>>8, i&255)
	}
	_, err := f.registry.CreateMachine(t.Context(), node.Node{Driver: "fake-hardware"}, ports)
	wantKind(t, err, fault.Invalid)
	equal(t, "error", err.Error(), "the node has more than the limit of 1024 MACs")
}

func TestS32AProtectedNodeStaysInService(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.addNode(t, node.Node{Name: "a", ProvisionState: node.Active, Other: jsondoc.Object{"protected": true}})
	wantKind(t, f.registry.Provision(t.Context(), "a", "deleted"), fault.Forbidden)
	equal(t, "state", f.node(t, "a").ProvisionState, node.Active)

	_, err := f.registry.PatchNode(t.Context(), "a", builtin.Patch{{Op: "replace", Path: "/protected", Value: false}})
	must(t, err)
	must(t, f.registry.Provision(t.Context(), "a", "deleted"))
	equal(t, "state", f.node(t, "a").ProvisionState, node.Available)
}
