// Package findings answers what is wrong with nodes. It judges speeds as it is asked, since
// the first machine of a delivery had nothing to be compared with when it was tested.
package findings

import (
	"cmp"
	"context"
	"slices"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
	"muster/internal/store"
)

// Store holds what stands of each node's health.
type Store interface {
	Health(ctx context.Context, nodeUUID string) (*health.Record, error)
	PeersOf(ctx context.Context, nodeUUID string, speeds []health.Speed) (health.Peers, error)
	FleetHealth(ctx context.Context) ([]store.NodeHealth, error)
}

// Service reads findings.
type Service struct {
	Store Store
	// SlowPercent is the setting inspection.slow_percent.
	SlowPercent int
}

// Node is what stands of one node's health.
type Node struct {
	UUID string `json:"uuid"`
	// Measured is false if no inspection has read anything of its health. No findings is then no good news.
	Measured bool `json:"measured"`
	health.Record
}

// Unmeasured is the answer for a node whose health no inspection has read.
func Unmeasured(nodeUUID string) Node {
	return Node{UUID: nodeUUID, Record: health.Record{}.With(nil)}
}

// OfNode returns a node's findings, and what is not measured.
func (s Service) OfNode(ctx context.Context, nodeUUID string) (Node, error) {
	record, err := s.Store.Health(ctx, nodeUUID)
	if err != nil {
		return Node{}, err
	}
	if record == nil {
		return Unmeasured(nodeUUID), nil
	}
	peers, err := s.Store.PeersOf(ctx, nodeUUID, record.Speeds)
	return Node{UUID: nodeUUID, Measured: true, Record: peers.Yardstick(s.SlowPercent).Judge(*record)}, err
}

// Fleet lists the nodes that have findings.
type Fleet struct {
	Nodes    []Listed `json:"nodes"`
	Measured int      `json:"measured"` // how many nodes have had any of their health measured
}

// Listed is a node with findings.
type Listed struct {
	Node     string            `json:"node"` // its name, or else its UUID
	UUID     string            `json:"uuid"`
	Findings []finding.Finding `json:"findings"`
}

// OfFleet returns the findings of every node.
func (s Service) OfFleet(ctx context.Context) (Fleet, error) {
	nodes, err := s.Store.FleetHealth(ctx)
	if err != nil {
		return Fleet{}, err
	}
	peers := health.Peers{}
	for _, n := range nodes {
		peers.Add(n.Record.Speeds)
	}
	yardstick := peers.Yardstick(s.SlowPercent)
	fleet := Fleet{Nodes: []Listed{}, Measured: len(nodes)}
	for _, n := range nodes {
		if found := yardstick.Judge(n.Record).Findings; len(found) > 0 {
			fleet.Nodes = append(fleet.Nodes, Listed{Node: n.Label, UUID: n.UUID, Findings: found})
		}
	}
	slices.SortFunc(fleet.Nodes, func(a, b Listed) int { return cmp.Compare(a.Node, b.Node) })
	return fleet, nil
}
