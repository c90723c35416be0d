package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/inspection/outofband"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// How many members may run at a time.
const (
	DefaultAtOnce = 20
	MaxAtOnce     = 2000
)

// Options say how a batch inspects its nodes.
type Options struct {
	Method      run.Source    `json:"method,omitempty"` // ramdisk if empty
	Tests       []health.Test `json:"tests,omitempty"`
	TestSeconds int32         `json:"test_seconds,omitempty"` // for each; 0 is the default
	AtOnce      int32         `json:"at_once,omitempty"`      // 0 is DefaultAtOnce
	PerRack     int32         `json:"per_rack,omitempty"`     // 0 is no limit
	MaxFailures int32         `json:"max_failures,omitempty"` // at which it pauses itself; 0 is never
}

// Request says which nodes a batch is for.
type Request struct {
	selection.Request
	// All must be set if nothing narrows the selection, so that a lost key does not reboot the fleet.
	All bool `json:"all,omitempty"`
	Options
}

// Guard is how a caller sees what a request would do, and then holds it to that.
type Guard struct {
	DryRun bool `json:"dry_run,omitempty"`
	// Confirmed, if it is not null, has the UUIDs of the nodes that may be inspected. Any others are skipped.
	Confirmed []string `json:"confirmed"`
}

// Started is a new batch, or with a dry run one that has no ID and is not stored.
type Started struct {
	Status
	Members []Member `json:"members"`
}

func (o Options) check() error {
	switch {
	case o.Method != run.BestSource && !slices.Contains(run.Sources, o.Method):
		return fault.Invalid.Errorf("method is %.40q; it must be ramdisk or bmc", o.Method)
	case o.AtOnce < 0 || o.AtOnce > MaxAtOnce:
		return fault.Invalid.Errorf("a batch can inspect 1 to %d nodes at once, not %d", MaxAtOnce, o.AtOnce)
	case o.PerRack < 0 || o.MaxFailures < 0:
		return fault.Invalid.Errorf("per_rack and max_failures must not be negative")
	case len(o.Tests) == 0:
		return nil
	case o.Method == run.FromBMC:
		return fault.Invalid.Errorf("the bmc method boots nothing, so it can run no tests")
	}
	return health.CheckTests(o.Tests, cmp.Or(time.Duration(o.TestSeconds)*time.Second, health.DefaultDuration))
}

func (r Request) check() error {
	if r.Empty() && !r.All {
		return fault.Invalid.Errorf("the selection is empty; give nodes, where, or all")
	}
	return r.Options.check()
}

// Start selects the nodes, and commits the batch.
func (s *Service) Start(ctx context.Context, req Request, guard Guard) (Started, error) {
	b, members, err := s.plan(ctx, req)
	if err != nil {
		return Started{}, err
	}
	return s.commit(ctx, b, members, guard)
}

// Retry starts a batch like an earlier one, of its members that have failed.
func (s *Service) Retry(ctx context.Context, id string, guard Guard) (Started, error) {
	earlier, err := s.Store.Batch(ctx, id)
	if err != nil {
		return Started{}, err
	}
	failed, err := s.Store.Members(ctx, id, store.MemberPage{State: run.MemberFailed})
	if err != nil {
		return Started{}, err
	}
	uuids := make([]string, len(failed))
	for i, m := range failed {
		uuids[i] = m.NodeUUID
	}
	nodes, err := s.Selector.Nodes(ctx, uuids)
	if err != nil {
		return Started{}, err
	}
	if len(nodes) == 0 {
		return Started{}, fault.Invalid.Errorf("batch %s has no failed node to retry", id)
	}
	b := newBatch(optionsOf(earlier), "the failed nodes of batch "+id)
	return s.commit(ctx, b, membersOf(b, nodes), guard)
}

func (s *Service) plan(ctx context.Context, req Request) (run.Batch, []run.Member, error) {
	if err := req.check(); err != nil {
		return run.Batch{}, nil, err
	}
	nodes, err := s.Selector.SelectNodes(ctx, req.Request)
	if err != nil {
		return run.Batch{}, nil, err
	}
	if len(nodes) == 0 {
		return run.Batch{}, nil, fault.Invalid.Errorf("no node matches the selection: %s", req.Request)
	}
	b := newBatch(req.Options, req.String())
	members := membersOf(b, nodes)
	if b.PerRack > 0 && !slices.ContainsFunc(members, func(m run.Member) bool { return m.Rack != "" }) {
		return b, nil, fault.Invalid.Errorf("a limit for each rack needs extra.rack, which none of these nodes has")
	}
	return b, members, nil
}

func newBatch(o Options, selected string) run.Batch {
	id := make([]byte, 6) // Short enough to type.
	_, _ = rand.Read(id)  // It never fails.
	tests := make([]string, len(o.Tests))
	for i, test := range o.Tests {
		tests[i] = string(test)
	}
	return run.Batch{
		ID: hex.EncodeToString(id), State: run.BatchRunning, Selection: selected, StartedAt: run.Now(), Version: 1,
		Method: cmp.Or(o.Method, run.FromRamdisk), Tests: strings.Join(tests, ","), TestSeconds: int(o.TestSeconds),
		AtOnce: int(cmp.Or(o.AtOnce, DefaultAtOnce)), PerRack: int(o.PerRack), MaxFailures: int(o.MaxFailures),
	}
}

func optionsOf(b run.Batch) Options {
	o := Options{Method: b.Method, TestSeconds: int32(b.TestSeconds), AtOnce: int32(b.AtOnce), PerRack: int32(b.PerRack), MaxFailures: int32(b.MaxFailures)}
	for _, name := range (run.Testing{Tests: b.Tests}).Names() {
		o.Tests = append(o.Tests, health.Test(name))
	}
	return o
}

func membersOf(b run.Batch, nodes []node.Node) []run.Member {
	members := make([]run.Member, len(nodes))
	for i, n := range nodes {
		rack := strings.ToUpper(summary.ExtraOf(n.Extra).Rack()) // As in a selection, r1 is R1.
		members[i] = run.Member{BatchID: b.ID, Position: i + 1, NodeUUID: n.UUID, NodeName: n.Name, Rack: rack, State: run.MemberPending}
		if reason := WhyLeftOut(n, b.Method); reason != "" {
			members[i] = ended(members[i], run.MemberSkipped, reason)
		}
	}
	return members
}

// WhyLeftOut says why a batch does not inspect a node, or is "". The bmc method touches no machine, and so spares none.
func WhyLeftOut(n node.Node, method run.Source) string {
	if method != run.FromBMC {
		return node.WhyNotBooted(n.ProvisionState, n.Maintenance)
	}
	if outofband.CheckReadable(n) != nil {
		return "it has no Redfish BMC"
	}
	return ""
}

// ended returns a member that ends without a run.
func ended(m run.Member, state run.MemberState, reason string) run.Member {
	m.State = state
	m.Reason = reason
	m.FinishedAt = run.Now()
	return m
}

func (s *Service) commit(ctx context.Context, b run.Batch, members []run.Member, guard Guard) (Started, error) {
	confirmed := make(map[string]bool, len(guard.Confirmed))
	for _, uuid := range guard.Confirmed {
		confirmed[uuid] = true
	}
	var counts run.Counts
	shown := make([]Member, len(members))
	for i, m := range members {
		if guard.Confirmed != nil && m.State == run.MemberPending && !confirmed[m.NodeUUID] {
			members[i] = ended(m, run.MemberSkipped, "it was not among the nodes that were confirmed")
		}
		counts.Add(members[i].State, 1)
		shown[i] = memberOf(members[i])
	}
	if guard.DryRun {
		b.ID = ""
		return Started{Status: statusWith(b, counts), Members: shown}, nil
	}
	if err := s.Store.AddBatch(ctx, b, members); err != nil {
		return Started{}, err
	}
	s.Outbox.SendBatch(b.ID)
	s.Log.Info("batch started", "batch", b.ID, "nodes", counts.Pending)
	return Started{Status: statusWith(b, counts), Members: shown}, nil
}
