// Package inspection is the one way in to inspections, for both APIs. Each request
// is committed to the database before it is acknowledged, and a courier then
// passes it on to Temporal.
package inspection

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
)

// Registry is where nodes and ports live.
type Registry interface {
	// Node finds a node by UUID or name.
	Node(ctx context.Context, ident string) (node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)
	// CheckPower returns fault.Invalid if the node's BMC settings cannot work.
	CheckPower(ctx context.Context, n node.Node) error
	// Enroll adds a discovered node, unless one with its UUID exists.
	Enroll(ctx context.Context, n node.Node) error
}

// Service starts, aborts, continues and shows inspections.
type Service struct {
	Store    *store.Store
	Registry Registry
	Courier  interface{ Send(runID string) }
	Resolver Resolver
	Config   config.Config
	Log      *slog.Logger
}

// NodeUUID resolves a node's name. A UUID is taken as it is, which spares Ironic a call for each poll.
func (s *Service) NodeUUID(ctx context.Context, ident string) (string, error) {
	if id, ok := node.ParseUUID(ident); ok {
		return id, nil
	}
	n, err := s.Registry.Node(ctx, ident)
	return n.UUID, err
}

// ownsNodes reports whether the registry is our own database, which a request can afford to consult.
func (s *Service) ownsNodes() bool { return s.Config.Ironic.URL == "" }

func newRun(n node.Node, kind run.Kind, state run.State) run.Run {
	return run.Run{ID: uuid.NewString(), NodeUUID: n.UUID, NodeName: n.Name, Kind: kind, State: state, StartedAt: run.Now()}
}

// await polls until done says so, and reports false if that takes longer than limit.
func await(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	giveUp := time.Now().Add(limit)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		if ok, err := done(); ok || err != nil || time.Now().After(giveUp) {
			return ok, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pause):
		}
	}
}
