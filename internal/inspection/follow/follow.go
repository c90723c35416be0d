// Package follow records the inspections that Ironic runs by itself, for the setting ironic.follow.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Ironic shows its own inspections. Package registry/ironic has each method's contract.
type Ironic interface {
	EndedInspections(ctx context.Context) (map[string]run.Time, error)
	LastInspection(ctx context.Context, uuid string) (node.Node, run.Ending, error)
}

// Store remembers what has been dealt with.
type Store interface {
	UpgradeComplete(ctx context.Context) (bool, error)
	Followed(ctx context.Context) (store.Followed, error)
	NoteFollowed(ctx context.Context, nodeUUID string, endedAt run.Time) (isNew bool, err error)
	LastOwnRun(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error)
}

// Runs turns an inspection into a run, once.
type Runs interface {
	RecordFollowed(ctx context.Context, n node.Node, ending run.Ending) (recorded bool, err error)
}

// Follower compares Ironic's inspections with those that Muster has. Several may work at once.
type Follower struct {
	Ironic Ironic
	Store  Store
	Runs   Runs
	Log    *slog.Logger
}

// atOnce is how many inventories a pass holds in memory.
const atOnce = 4

// Pass records each inspection that has ended since the last pass, and returns how many it recorded.
// A node that fails is tried again in the next pass, and does not hold up the others.
func (f Follower) Pass(ctx context.Context) (recorded int, err error) {
	upgraded, err := f.Store.UpgradeComplete(ctx)
	if err != nil {
		return 0, err
	}
	if !upgraded {
		f.Log.Warn("ironic.follow waits for `muster migrate --finalize`: a worker of the previous release would write its results to Ironic")
		return 0, nil
	}
	followed, err := f.Store.Followed(ctx)
	if err != nil {
		return 0, err
	}
	ended, err := f.Ironic.EndedInspections(ctx)
	if err != nil {
		f.Log.Error("cannot follow Ironic's inspections", "error", err)
		return 0, err
	}

	var (
		group    errgroup.Group
		mu       sync.Mutex
		failures int
	)
	group.SetLimit(atOnce)
	since := cmp.Or(followed.Since, run.Now())
	for uuid, at := range ended {
		if at <= followed.EndedAt[uuid] {
			continue
		}
		group.Go(func() error {
			added, err := f.takeIn(ctx, uuid, at, since)
			mu.Lock()
			defer mu.Unlock()
			if added {
				recorded++
			}
			if err != nil {
				failures++
				return fmt.Errorf("node %s: %w", uuid, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		f.Log.Error("cannot take in some of Ironic's inspections; the next pass tries again", "nodes", failures, "error", err)
		return recorded, fmt.Errorf("%d inspections are left for the next pass; %w", failures, err)
	}
	return recorded, nil
}

// takeIn deals with the inspection of a node that ended at a time. Since is when following began.
func (f Follower) takeIn(ctx context.Context, uuid string, at, since run.Time) (recorded bool, err error) {
	n, ending, err := f.Ironic.LastInspection(ctx, uuid)
	if errors.Is(err, fault.NotFound) {
		return false, nil // The node has just been deleted.
	}
	if err != nil {
		return false, err
	}
	if ending.At != at {
		return false, nil // Another inspection has begun, and a later pass finds that one.
	}
	own, err := f.Store.LastOwnRun(ctx, uuid, ending.Source)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return false, err
	}
	// The interface of a node that was inspected before following began says little: an upgrade of Ironic changes it.
	mayHaveCalledUs := ending.Source == run.FromRamdisk && (n.Text("inspect_interface") == "inspector" || at < since)
	if own.StartedAt > at || mayHaveCalledUs && endsWith(own, at) {
		_, err := f.Store.NoteFollowed(ctx, uuid, at)
		return false, err
	}
	recorded, err = f.Runs.RecordFollowed(ctx, n, ending)
	if errors.Is(err, fault.Conflict) {
		return false, nil // The node has an open run, so this one waits for the next pass.
	}
	if recorded && ending.Outcome == run.Failed {
		f.Log.Warn("Ironic's inspection gave no inventory", "node", n.Label(), "reason", ending.Reason)
	}
	return recorded, err
}

// pollDelay is how long Ironic may take to see that an inspection of ours has ended. By default it asks each minute.
const pollDelay = 5 * time.Minute

// endsWith reports whether one of Muster's runs can be the inspection that Ironic saw end at a time.
func endsWith(own run.Run, at run.Time) bool {
	return own.Exists() && (own.Open() || at < own.FinishedAt.Add(pollDelay))
}
