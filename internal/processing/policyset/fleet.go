package policyset

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/processing/hooks"
	"muster/internal/run"
)

// Registry is where nodes and ports live.
type Registry interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
}

// Fleet puts questions to every node's stored report. It changes nothing.
type Fleet struct {
	Engine   *Engine
	Registry Registry
	Hooks    *hooks.Pipeline
}

const (
	pageSize   = 200
	maxWorkers = 4 // so that reports and status requests still find a database connection
)

// survey asks about each node that has a processed report, a few at a time, and hands
// on the answers in the registry's order. It holds one page of nodes in memory.
// A node whose data is gone or cannot be evaluated comes with a problem instead.
func survey[T any](ctx context.Context, f Fleet,
	ask func(context.Context, node.Node, run.Run) (T, error),
	take func(n node.Node, answer T, problem error) error,
) (uninspected int, err error) {
	type slot struct {
		asked   bool
		answer  T
		problem error
	}
	for marker := ""; ; {
		nodes, err := f.Registry.Nodes(ctx, marker, pageSize)
		if err != nil || len(nodes) == 0 {
			return uninspected, err
		}
		slots := make([]slot, len(nodes))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
		for i, n := range nodes {
			group.Go(func() error {
				r, err := f.Engine.store.LastProcessed(ctx, n.UUID)
				if err == nil {
					slots[i].asked = true
					slots[i].answer, err = ask(ctx, n, r)
				}
				if ctx.Err() == nil && (errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid)) {
					slots[i].problem, err = err, nil
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return uninspected, err
		}
		for i, s := range slots {
			if !s.asked {
				uninspected++
			} else if err := take(nodes[i], s.answer, s.problem); err != nil {
				return uninspected, err
			}
		}
		marker = nodes[len(nodes)-1].UUID
	}
}
