package inspection_test

import (
	"context"
	"errors"
	"testing"

	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestS10AWaitingRunThatMatchesWinsOverTheDigest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r, ctx := newRig(t, db), t.Context()
		a := r.enrol("a", machine{ports: list(macA)})
		r.expectReport(body(nil, macA), a)
		r.finish("a")
		r.expectReport(body(nil, macA), a)

		ports, err := r.nodes.Ports(ctx, a)
		if err := errors.Join(err, r.nodes.DeletePort(ctx, ports[0].UUID)); err != nil {
			t.Fatal(err)
		}
		b := r.enrol("b", machine{ports: list(macA)})
		for range 2 {
			r.expectReport(body(nil, macA), b)
		}
		if got := r.status("b"); got.State != run.Processing || got.Version != 2 {
			t.Errorf("want one report for b: %+v", got)
		}
	})
}

// blind is a registry whose login has lost sight of every node.
type blind struct{ *builtin.Registry }

func (blind) Node(context.Context, string) (node.Node, error) {
	return node.Node{}, fault.NotFound.Errorf("no such node")
}

func TestS09DiscoveringAMachineAgainRemovesNothing(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), discovery...)
	first, err := r.report(body(nil, macA))
	if err != nil {
		t.Fatal(err)
	}
	r.finish(first)
	r.Registry = blind{r.nodes}
	second, err := r.report(body(nil, macA))
	if err != nil || second == first {
		t.Fatalf("the same bytes from a machine whose node has gone: %q, %v", second, err)
	}
	if kept := r.status(first); kept.State != run.Finished {
		t.Errorf("the first run: %+v", kept)
	}
}

func TestS04AListenOnlyRunExpectsNoBoot(t *testing.T) {
	r, ctx := newRig(t, storetest.SQLite(t), "inspection.permit_active=true"), t.Context()
	r.PreparesNetwork = true
	n, err := r.nodes.CreateMachine(ctx, node.Node{Driver: "fake-hardware", ProvisionState: node.Active}, []node.Port{{Address: macA, PXEEnabled: true}})
	if err != nil {
		t.Fatal(err)
	}
	started, startErr := r.Start(ctx, inspection.Start{Node: n.UUID})
	booting, err := r.db.Booting(ctx)
	if errors.Join(startErr, err) != nil || started.State != run.Waiting || len(booting) > 0 {
		t.Errorf("the run is %s, and the filter opens for %v (%v, %v)", started.State, booting, startErr, err)
	}
	r.expectReport(body(nil, macA), n.UUID)
}

func (r rig) expectReport(body []byte, wantNode string) {
	r.t.Helper()
	if got, err := r.report(body); got != wantNode || err != nil {
		r.t.Fatalf("the report went to %q (%v), want %q", got, err, wantNode)
	}
}

func (r rig) finish(name string) {
	r.t.Helper()
	if _, _, err := r.db.Finish(r.t.Context(), r.status(name).ID, ""); err != nil {
		r.t.Fatal(err)
	}
}
