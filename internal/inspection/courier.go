package inspection

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"muster/internal/platform/fault"
	"muster/internal/store"
)

const (
	// Few calls at once keep Temporal answering in a burst; the queue takes the rest.
	deliveriesAtOnce = 8
	deliveryTimeout  = 20 * time.Second
	sweepPeriod      = 2 * time.Second
)

// Courier passes on to Temporal what the database has committed. Delivering twice is
// harmless, so any number of processes may run one.
type Courier struct {
	store    *store.Store
	temporal client.Client
	log      *slog.Logger

	queue chan parcel
	mu    sync.Mutex
	again map[parcel]bool // parcels queued or on their way → whether news came meanwhile
}

// parcel names a run, or the node whose operation is meant.
type parcel struct{ runID, operationOn string }

// NewCourier returns a courier that delivers once Run is called.
func NewCourier(db *store.Store, temporal client.Client, log *slog.Logger) *Courier {
	return &Courier{store: db, temporal: temporal, log: log, queue: make(chan parcel, 1<<14), again: map[parcel]bool{}}
}

// Send asks for a run's news to be delivered soon. It never blocks.
func (c *Courier) Send(runID string) { c.enqueue(parcel{runID: runID}, true) }

// SendOperation asks for a node's operation to be started soon. It never blocks.
func (c *Courier) SendOperation(nodeUUID string) { c.enqueue(parcel{operationOn: nodeUUID}, true) }

func (c *Courier) enqueue(p parcel, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if again, taken := c.again[p]; taken {
		c.again[p] = again || fresh
		return
	}
	select {
	case c.queue <- p:
		c.again[p] = false
	default: // a later sweep finds it
	}
}

// Run delivers until ctx ends. It also sweeps up what a failed call or a dead process left behind.
func (c *Courier) Run(ctx context.Context) {
	var carriers sync.WaitGroup
	defer carriers.Wait()
	for range deliveriesAtOnce {
		carriers.Go(func() { c.carry(ctx) })
	}
	for {
		if err := c.sweep(ctx); err != nil && ctx.Err() == nil {
			c.log.Warn("cannot look for undelivered work", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepPeriod):
		}
	}
}

func (c *Courier) sweep(ctx context.Context) error {
	ids, err := c.store.UndeliveredRuns(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		c.enqueue(parcel{runID: id}, false)
	}
	operations, err := c.store.Operations(ctx)
	for _, op := range operations {
		if !op.Delivered {
			c.enqueue(parcel{operationOn: op.NodeUUID}, false)
		}
	}
	return err
}

func (c *Courier) carry(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case p := <-c.queue:
			if err := c.deliver(ctx, p); err != nil && !errors.Is(err, fault.NotFound) && ctx.Err() == nil {
				c.log.Warn("not yet passed to Temporal; it will be tried again", "run", p.runID, "node", p.operationOn, "error", err)
			}
			c.mu.Lock()
			again := c.again[p]
			delete(c.again, p)
			c.mu.Unlock()
			if again {
				c.enqueue(p, false)
			}
		}
	}
}
