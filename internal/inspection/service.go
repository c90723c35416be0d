// Package inspection is the one way to start, abort, report to and reapply inspections, for
// both APIs. Each request is committed to the database before it is acknowledged, and the
// outbox then passes it on to Temporal.
package inspection

import (
	"context"
	"log/slog"
	"time"

	"muster/internal/boot/media"
	"muster/internal/config"
	"muster/internal/inspection/lookup"
	"muster/internal/node"
	"muster/internal/platform/retry"
	"muster/internal/registry"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the runs.
type Store interface {
	lookup.Store
	discoveryStore
	Upgrades
	Atomically(ctx context.Context, work func(tx *store.Store) error) error

	Run(ctx context.Context, id string) (run.Run, error)
	LatestRun(ctx context.Context, nodeUUID string) (run.Run, error)
	RunWithReport(ctx context.Context, digest string) (run.Run, error)
	CountOpenRuns(ctx context.Context, nodeUUID string, before run.Time) (int, error)
	CountRunsSince(ctx context.Context, nodeUUID string, since run.Time) (int, error)

	MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error)
	Decide(ctx context.Context, id string, outcome run.Outcome, reason string) (run.Run, error)
	AcceptReport(ctx context.Context, id string, report run.Report, events ...run.Event) (r run.Run, accepted bool, err error)
	Tests(ctx context.Context, runID string) (run.Testing, error)
	HearFromTests(ctx context.Context, runID string, silence time.Duration, edit func(*run.Testing) []run.Event) (r run.Run, heard bool, err error)
	AddRefusal(ctx context.Context, refusal run.Refusal, keep int) error
}

// Registry is where nodes and ports live.
type Registry interface {
	lookup.Registry
	registry.LocalRecords
	registry.Starts
	CheckNotInUse(n node.Node) error
	CheckPower(ctx context.Context, n node.Node) error
}

// Outbox passes committed runs on to Temporal.
type Outbox interface {
	SendRun(runID string)
	SendBoot(runID string)
}

// Service starts, aborts and continues inspections, and shows their status.
type Service struct {
	Store    Store
	Registry Registry
	Outbox   Outbox
	Resolver lookup.Resolver
	Config   config.Config
	Log      *slog.Logger
	Media    media.Planner
	// PreparesNetwork says that a workflow may have to open a PXE filter or attach a network before a machine can boot.
	PreparesNetwork bool
}

func (s *Service) finder() lookup.Finder {
	return lookup.Finder{Store: s.Store, Registry: s.Registry, Resolver: s.Resolver, Discovery: s.Config.AutoDiscovery.Enabled}
}

// poll asks the database until done says so. It reports false if that takes longer than limit.
func poll(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	return retry.Policy{FirstPause: 10 * time.Millisecond, LongestPause: 200 * time.Millisecond, Limit: limit}.Poll(ctx, done)
}

// isOpen is false for the zero Run.
func isOpen(r run.Run) bool { return r.Exists() && r.Open() }

// startTimeAfter keeps a node's runs in order, even if the last one began on a host whose clock is ahead.
func startTimeAfter(last run.Run) run.Time { return max(run.Now(), last.StartedAt+1) }
