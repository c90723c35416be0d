// Package outbox passes on to Temporal what the database has committed: runs, power
// operations, network changes, batches and schedules. The rows themselves are the outbox. Each says whether
// Temporal has been told of it, so nothing is lost when a process dies or Temporal is down.
// It passes events on to webhooks likewise.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"muster/internal/node/summary"
	"muster/internal/outbox/webhook"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

const (
	// Few calls at once keep Temporal answering in a burst; the queue takes the rest.
	deliveriesAtOnce = 8
	queueLength      = 1 << 14
	deliveryTimeout  = 20 * time.Second
	scanPeriod       = 2 * time.Second
)

// bootsAtOnce is small, so that in a burst the runs that have begun go ahead of new ones, and reports arrive spread out.
func bootsAtOnce() int { return min(max(runtime.GOMAXPROCS(0)/2, 1), deliveriesAtOnce) }

// Store holds the rows that are delivered.
type Store interface {
	Run(ctx context.Context, id string) (run.Run, error)
	RunLabels(ctx context.Context, runID string) (run.Labels, error)
	OpenRuns(ctx context.Context) ([]run.Run, error)
	UndeliveredRuns(ctx context.Context) ([]run.Change, error)
	Record(ctx context.Context, runID string, events ...run.Event) error
	MarkDelivered(ctx context.Context, r run.Run) error
	Decide(ctx context.Context, id string, outcome run.Outcome, reason string) (run.Run, error)

	OperationOn(ctx context.Context, nodeUUID string) (run.Operation, error)
	Operations(ctx context.Context) ([]run.Operation, error)
	MarkOperationDelivered(ctx context.Context, id string) error
	SummariesOf(ctx context.Context, uuids []string) (map[string]summary.Row, error)

	batchStore
	scheduleStore
	deliveryStore
}

// Outbox delivers messages. Delivering twice is harmless, so any number of processes may run one.
type Outbox struct {
	// Receivers are the webhooks, and GiveUpAfter is how long their events are tried. Set them before Run.
	Receivers   []webhook.Receiver
	GiveUpAfter time.Duration

	store    Store
	temporal client.Client
	log      *slog.Logger

	warnOfAttributes sync.Once

	queue chan message
	boots chan message // the messages of bootKind
	mu    sync.Mutex
	// pending has each message that is queued or being delivered. The value says that its
	// row has changed since, so that it must be delivered once more.
	pending map[message]bool
}

// message names the row to deliver.
type message struct {
	kind kind
	key  string
}

// kind says what a message's key is of.
type kind string

const (
	runKind       kind = "run"
	bootKind      kind = "new_run"
	operationKind kind = "node" // whose operation it is
	batchKind     kind = "batch"
	scheduleKind  kind = "schedule"
)

// New returns an outbox that delivers once Run is called.
func New(db Store, temporal client.Client, log *slog.Logger) *Outbox {
	return &Outbox{
		store: db, temporal: temporal, log: log,
		queue: make(chan message, queueLength), boots: make(chan message, queueLength), pending: map[message]bool{},
	}
}

// SendRun asks for a run's latest change to be delivered soon. It never blocks.
func (o *Outbox) SendRun(runID string) { o.enqueue(message{runKind, runID}, true) }

// SendBoot is SendRun for a new run whose machine Muster boots. Those have a queue
// of their own, so that no report or abort waits behind them.
func (o *Outbox) SendBoot(runID string) { o.enqueue(message{bootKind, runID}, false) }

// SendOperation asks for a node's operation to be started soon. It never blocks.
func (o *Outbox) SendOperation(nodeUUID string) { o.enqueue(message{operationKind, nodeUUID}, true) }

func (o *Outbox) enqueue(m message, rowChanged bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if changedBefore, isPending := o.pending[m]; isPending {
		o.pending[m] = changedBefore || rowChanged
		return
	}
	queue := o.queue
	if m.kind == bootKind {
		queue = o.boots
	}
	select {
	case queue <- m:
		o.pending[m] = false
	default: // The queue is full. A later scan finds the row.
	}
}

// Run delivers until ctx ends. It also scans for what a failed call or a dead process left undelivered.
func (o *Outbox) Run(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	for range deliveriesAtOnce {
		senders.Go(func() { o.drainQueue(ctx, o.queue) })
	}
	for range bootsAtOnce() {
		senders.Go(func() { o.drainQueue(ctx, o.boots) })
	}
	for _, receiver := range o.Receivers {
		senders.Go(func() { o.serveReceiver(ctx, receiver) })
	}
	var fromOthers takeover
	for {
		if err := o.scan(ctx, &fromOthers); err != nil && ctx.Err() == nil {
			o.log.Warn("cannot look for undelivered work", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(scanPeriod):
		}
	}
}

// scan queues the rows that have not been delivered, except for the runs that another queue seems to hold.
func (o *Outbox) scan(ctx context.Context, fromOthers *takeover) error {
	changes, err := o.store.UndeliveredRuns(ctx)
	if err != nil {
		return err
	}
	for _, change := range fromOthers.due(changes) {
		o.enqueue(message{runKind, change.RunID}, false)
	}
	operations, err := o.store.Operations(ctx)
	if err != nil {
		return err
	}
	for _, op := range operations {
		if !op.Delivered {
			o.enqueue(message{operationKind, op.NodeUUID}, false)
		}
	}
	return errors.Join(o.scanBatches(ctx), o.scanSchedules(ctx))
}

func (o *Outbox) drainQueue(ctx context.Context, queue <-chan message) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-queue:
			err := o.deliver(ctx, m)
			rowIsGone := errors.Is(err, fault.NotFound)
			if err != nil && !rowIsGone && ctx.Err() == nil {
				o.log.Warn("not yet passed to Temporal; it will be tried again", string(m.kind), m.key, "error", err)
			}
			if changedMeanwhile := o.removePending(m); changedMeanwhile {
				o.enqueue(m, false)
			}
		}
	}
}

func (o *Outbox) removePending(m message) (rowChanged bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rowChanged = o.pending[m]
	delete(o.pending, m)
	return rowChanged
}
