package verdicts

import (
	"context"
	"sync"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
	"muster/internal/store"
)

// SpeedStore holds how fast each tested part was.
type SpeedStore interface {
	SpeedsVersion(ctx context.Context) (string, error)
	TestedHealth(ctx context.Context) ([]store.NodeHealth, error)
}

// slowParts remembers the parts that are slower than their like, until another machine is tested.
type slowParts struct {
	mu      sync.Mutex
	version string
	byNode  map[string]finding.Group
}

func (p *slowParts) current(ctx context.Context, db SpeedStore, slowPercent int) (map[string]finding.Group, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	version, err := db.SpeedsVersion(ctx)
	if err != nil {
		return nil, err
	}
	if version == p.version {
		return p.byNode, nil
	}
	tested, err := db.TestedHealth(ctx)
	if err != nil {
		return nil, err
	}
	peers := health.Peers{}
	for _, n := range tested {
		peers.Add(n.Record.Speeds)
	}
	yardstick := peers.Yardstick(slowPercent)
	p.version = version
	p.byNode = map[string]finding.Group{}
	for _, n := range tested {
		p.byNode[n.UUID] = yardstick.Slow(n.Record.Speeds)
	}
	return p.byNode, nil
}
