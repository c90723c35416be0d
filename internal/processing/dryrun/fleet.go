// Package dryrun evaluates policies and searches against every node's stored report,
// without booting or changing anything. It is behind `muster policy plan` and `muster fleet find`.
package dryrun

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/processing"
	"muster/internal/processing/hooks"
	"muster/internal/processing/reportmemory"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies/isolated"
)

// Registry is where nodes and ports live.
type Registry interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
}

// Store is what a dry run reads from the database.
type Store interface {
	processing.Store
	reportmemory.Store
	Result(ctx context.Context, runID string) (store.Result, error)
	ProcessedNodes(ctx context.Context, source run.Source) (uuids []string, err error)
}

// Fleet is all the nodes, with what it takes to process their reports again.
type Fleet struct {
	Registry Registry
	Hooks    *hooks.Pipeline
	Store    Store
	// SlowPercent is the setting inspection.slow_percent.
	SlowPercent int
	// FollowEffects is the setting ironic.follow_effects.
	FollowEffects bool
	// Source says which of each node's reports to take.
	Source run.Source
	// Only has the UUIDs of the nodes to take, unless it is nil.
	Only map[string]bool
	// OnProgress is called after each node, unless it is nil.
	OnProgress func(Progress) error
}

// Progress counts the inspected nodes that have been evaluated.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// From returns the fleet with its reports taken from a source.
func (f Fleet) From(source run.Source) Fleet {
	f.Source = source
	return f
}

const (
	pageSize = 200
	// nodesPerCore is how many results wait in memory to be handled. With fewer, cores would idle at the end of each batch.
	nodesPerCore = 16
)

func (f Fleet) takes(nodeUUID string) bool { return f.Only == nil || f.Only[nodeUUID] }

// counter returns a function to call after each inspected node.
func (f Fleet) counter(ctx context.Context) (func() error, error) {
	if f.OnProgress == nil {
		return func() error { return nil }, nil
	}
	uuids, err := f.Store.ProcessedNodes(ctx, f.Source)
	uuids = slices.DeleteFunc(uuids, func(uuid string) bool { return !f.takes(uuid) })
	progress := Progress{Total: len(uuids)}
	return func() error {
		progress.Done++
		progress.Total = max(progress.Total, progress.Done) // Inspections go on meanwhile.
		return f.OnProgress(progress)
	}, err
}

// evaluator computes a value from a node and its last processed run. It is called concurrently.
type evaluator[T any] func(context.Context, node.Node, run.Run) (T, error)

// nodeResult is the outcome of evaluating one node.
type nodeResult[T any] struct {
	node      node.Node
	inspected bool // false if the node has no processed report, and so was not evaluated
	value     T
	problem   error // the node's data is gone or cannot be evaluated; the other nodes are not affected
}

// forEachNode evaluates every inspected node and passes the results to handle, one at a time and in
// the registry's order. It holds one page of nodes in memory, and returns how many were never inspected.
func forEachNode[T any](ctx context.Context, f Fleet, evaluate evaluator[T], handle func(nodeResult[T]) error) (int, error) {
	count, err := f.counter(ctx)
	if err != nil {
		return 0, err
	}
	uninspected := 0
	marker := ""
	for {
		nodes, err := f.Registry.Nodes(ctx, marker, pageSize)
		if err != nil {
			return uninspected, err
		}
		if len(nodes) == 0 {
			return uninspected, nil
		}
		marker = nodes[len(nodes)-1].UUID
		nodes = slices.DeleteFunc(nodes, func(n node.Node) bool { return !f.takes(n.UUID) })
		for batch := range slices.Chunk(nodes, nodesPerCore*runtime.GOMAXPROCS(0)) {
			results, err := evaluateBatch(ctx, f, batch, evaluate)
			if err != nil {
				return uninspected, err
			}
			for _, result := range results {
				if !result.inspected {
					uninspected++
					continue
				}
				if err := handle(result); err != nil {
					return uninspected, err
				}
				if err := count(); err != nil {
					return uninspected, err
				}
			}
		}
	}
}

// evaluateBatch evaluates the nodes on all cores, and returns the results in the same order.
func evaluateBatch[T any](ctx context.Context, f Fleet, nodes []node.Node, evaluate evaluator[T]) ([]nodeResult[T], error) {
	results := make([]nodeResult[T], len(nodes))
	group, ctx := errgroup.WithContext(isolated.InBulk(ctx))
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, n := range nodes {
		group.Go(func() error {
			result := &results[i]
			result.node = n
			r, err := f.Store.LastProcessed(ctx, n.UUID, f.Source)
			if err == nil {
				result.inspected = true
				result.value, err = evaluateNode(ctx, f.Store, n, r, evaluate)
			}
			onlyThisNode := errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid)
			if onlyThisNode && ctx.Err() == nil {
				result.problem = err
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

// evaluateNode evaluates one node once there is memory for its reports. A panic is that node's error.
func evaluateNode[T any](ctx context.Context, db Store, n node.Node, r run.Run, evaluate evaluator[T]) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = processing.Crashed(n.UUID, cause)
		}
	}()
	release, err := reportmemory.Reading.ReserveRun(ctx, db, r)
	if err != nil {
		return value, err
	}
	defer release()
	return evaluate(ctx, n, r)
}
