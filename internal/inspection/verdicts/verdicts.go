// Package verdicts keeps each node's findings up to date between its runs, and takes operators' decisions on them.
//
// A run judges its own node. What it judged against may change afterwards: the expectations, the node's
// name or rack, or the other nodes. So stored findings are checked before they are shown, and in the background.
package verdicts

import (
	"context"
	"sync"

	"muster/internal/hardware/acceptance"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the findings, and what they are made from.
type Store interface {
	SpeedStore
	AllJudged(ctx context.Context) ([]store.Judged, error)
	JudgedNode(ctx context.Context, nodeUUID string) (store.Judged, acceptance.Known, error)
	KnownHardware(ctx context.Context, uuids []string) (map[string]acceptance.Known, error)
	AllSheetMACs(ctx context.Context) (map[string][]string, error)
	SheetMACs(ctx context.Context, nodeUUID string) ([]string, error)
	SummariesOf(ctx context.Context, uuids []string) (map[string]summary.Row, error)
	SaveRejudged(ctx context.Context, changes []store.Rejudged) ([]store.Judged, error)
	DecideOnFindings(ctx context.Context, n run.NoticeNode, verb string, decide store.Decision) (store.Judged, []finding.Finding, error)
}

// Registry is where nodes live.
type Registry interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Summaries(ctx context.Context, columns []string) ([]summary.Row, error)
}

// Policies gives the expectations of the revision in force.
type Policies interface {
	Expectations(ctx context.Context) (expectations *acceptance.Expectations, revision string, err error)
}

// Service is safe for concurrent use.
type Service struct {
	Store    Store
	Registry Registry
	Policies Policies
	// SlowPercent is the setting inspection.slow_percent.
	SlowPercent int
	// CheckUpgraded refuses while an upgrade is not complete, as the findings are whole only then.
	CheckUpgraded func(context.Context) error

	// rejudging lets one pass over the fleet do the work that others would repeat.
	rejudging sync.Mutex
	slow      slowParts
}

// Node is a node with what stands against it.
type Node struct {
	summary.Row
	store.Judged
}

// Fleet is every node, judged by one revision.
type Fleet struct {
	Nodes        []Node
	Revision     string
	Expectations *acceptance.Expectations
}

// Rows returns the nodes' summaries.
func (f Fleet) Rows() []summary.Row {
	rows := make([]summary.Row, len(f.Nodes))
	for i, n := range f.Nodes {
		rows[i] = n.Row
	}
	return rows
}
