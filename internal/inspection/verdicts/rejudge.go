package verdicts

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/hardware/acceptance"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/node/finding"
	"muster/internal/run"
	"muster/internal/store"
)

var summaryColumns = []string{"provision_state", "maintenance", "traits", "extra", "state", "verdict", "maker", "model", "serial", "reported_at"}

// Fleet returns every node, after judging again those whose findings are out of date.
func (s *Service) Fleet(ctx context.Context) (fleet Fleet, err error) {
	if err := s.CheckUpgraded(ctx); err != nil {
		return fleet, err
	}
	s.rejudging.Lock()
	defer s.rejudging.Unlock()
	// The findings are read first. Whatever a run changes after that also changes their RunID, which voids our judgement.
	all, err := s.Store.AllJudged(ctx)
	if err != nil {
		return fleet, err
	}
	rows, err := s.Registry.Summaries(ctx, summaryColumns)
	if err != nil {
		return fleet, err
	}
	judged := make(map[string]store.Judged, len(all))
	for _, j := range all {
		judged[j.NodeUUID] = j
	}
	fleet.Nodes = make([]Node, len(rows))
	for i, row := range rows {
		fleet.Nodes[i] = Node{Row: row, Judged: judged[row.UUID]}
	}
	fleet.Expectations, fleet.Revision, err = s.Policies.Expectations(ctx)
	if err != nil {
		return fleet, err
	}
	now := criteria{expectations: fleet.Expectations, sharedSerials: acceptance.SharedSerials(rows)}
	now.sheetMACs, err = s.Store.AllSheetMACs(ctx)
	if err != nil {
		return fleet, err
	}
	return fleet, s.rejudge(ctx, fleet.Nodes, now)
}

// Detail is one node with what it was judged on.
type Detail struct {
	Node
	Stored       node.Node // as the registry has it
	Hardware     acceptance.Known
	Expectations *acceptance.Expectations
}

// Node is Fleet for one node. It reads no other node, and so leaves a shared serial as Fleet last saw it.
func (s *Service) Node(ctx context.Context, ident string) (d Detail, err error) {
	if err := s.CheckUpgraded(ctx); err != nil {
		return d, err
	}
	n, err := s.Registry.Node(ctx, ident)
	if err != nil {
		return d, err
	}
	d.Judged, d.Hardware, err = s.Store.JudgedNode(ctx, n.UUID)
	if err != nil {
		return d, err
	}
	rows, err := s.Store.SummariesOf(ctx, []string{n.UUID})
	if err != nil {
		return d, err
	}
	d.Stored = n
	d.Row = rows[n.UUID].With(n)
	d.Expectations, _, err = s.Policies.Expectations(ctx)
	if err != nil {
		return d, err
	}
	macs, err := s.Store.SheetMACs(ctx, n.UUID)
	if err != nil {
		return d, err
	}
	nodes := []Node{d.Node}
	err = s.rejudge(ctx, nodes, criteria{
		expectations:  d.Expectations,
		sheetMACs:     map[string][]string{n.UUID: macs},
		sharedSerials: map[string]finding.Group{n.UUID: d.Record.Groups[finding.Serials]},
	})
	d.Node = nodes[0]
	return d, err
}

// criteria are what nodes are judged against. The maps are by UUID.
type criteria struct {
	expectations  *acceptance.Expectations
	sheetMACs     map[string][]string
	sharedSerials map[string]finding.Group
	slowParts     map[string]finding.Group
}

func (c criteria) askedOf(n *Node) acceptance.Asked {
	return acceptance.Asked{Expectations: c.expectations, Row: n.Row, SheetMACs: c.sheetMACs[n.UUID]}
}

func (c criteria) isOutOfDate(n *Node) bool {
	// A run that is applying its plan has judged the node as it is about to be.
	if !n.Record.Inspected || slices.Contains([]run.State{run.Processing, run.Reapplying}, n.State) {
		return false
	}
	groups := n.Record.Groups
	return n.Asked != c.askedOf(n).Digest() || !groups[finding.Serials].Equal(c.sharedSerials[n.UUID]) || !groups[finding.Speeds].Equal(c.slowParts[n.UUID])
}

// nodesAtOnce is how many nodes one transaction judges. On SQLite every other writer waits for it.
const nodesAtOnce = 100

// rejudge brings the nodes up to date, in the database and in place.
func (s *Service) rejudge(ctx context.Context, nodes []Node, c criteria) (err error) {
	ctx = audit.WithoutOrigin(ctx) // The change is not the caller's.
	c.slowParts, err = s.slow.current(ctx, s.Store, s.SlowPercent)
	if err != nil {
		return err
	}
	outOfDate := map[string]*Node{}
	var uuids []string
	for i := range nodes {
		if n := &nodes[i]; c.isOutOfDate(n) {
			outOfDate[n.UUID] = n
			uuids = append(uuids, n.UUID)
		}
	}
	slices.Sort(uuids) // Two processes then lock the rows in one order.
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for some := range slices.Chunk(uuids, nodesAtOnce) {
		group.Go(func() error { return s.rejudgeSome(groupCtx, some, outOfDate, c) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i := range nodes {
		nodes[i].Verdict = nodes[i].Record.Verdict()
	}
	return nil
}

// rejudgeSome changes only the nodes with the given UUIDs, so calls for others can run beside it.
func (s *Service) rejudgeSome(ctx context.Context, uuids []string, nodes map[string]*Node, c criteria) error {
	hardware, err := s.Store.KnownHardware(ctx, uuids)
	if err != nil {
		return err
	}
	changes := make([]store.Rejudged, len(uuids))
	for i, uuid := range uuids {
		changes[i] = c.judge(nodes[uuid], hardware[uuid])
	}
	saved, err := s.Store.SaveRejudged(ctx, changes)
	if err != nil {
		return err
	}
	for _, judged := range saved {
		nodes[judged.NodeUUID].Judged = judged
	}
	return nil
}

func (c criteria) judge(n *Node, hardware acceptance.Known) store.Rejudged {
	asked := c.askedOf(n)
	return store.Rejudged{
		Node:  run.NoticeNode{UUID: n.UUID, Name: n.Name},
		RunID: n.RunID,
		Asked: asked.Digest(),
		Groups: finding.Groups{
			finding.Expectations: asked.Judge(hardware),
			finding.Serials:      c.sharedSerials[n.UUID],
			finding.Speeds:       c.slowParts[n.UUID],
		},
	}
}
