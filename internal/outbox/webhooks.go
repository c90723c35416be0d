package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/outbox/webhook"
	"muster/internal/run"
)

type deliveryStore interface {
	ClaimDelivery(ctx context.Context, receiver string, hold time.Duration) (d run.Delivery, claimed bool, err error)
	PostponeDelivery(ctx context.Context, d run.Delivery, pause time.Duration) error
	RemoveDelivery(ctx context.Context, d run.Delivery) error
	DropDeliveries(ctx context.Context, before run.Time) (int, error)
}

const (
	webhookPoll = 500 * time.Millisecond
	// After a failure both the event and the receiver wait twice as long as before. The event waits
	// longer, so that one which the receiver will never take does not hold up the others.
	longestReceiverPause = 30 * time.Second
	longestEventPause    = 10 * time.Minute
)

var webhookAttempts = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "muster_webhook_attempts_total", Help: "Attempts to post an event, by the receiver's host and the result.",
}, []string{"host", "result"})

// serveReceiver posts a receiver's events one at a time, until ctx ends. Each receiver has a goroutine of its own, so a dead one delays nothing else.
func (o *Outbox) serveReceiver(ctx context.Context, r webhook.Receiver) {
	failures := 0
	for {
		posted, err := o.postNext(ctx, r)
		pause := webhookPoll
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			o.log.Warn("a webhook's event was not delivered; it will be tried again", "host", r.Host, "error", err)
			pause = doubled(webhookPoll, failures, longestReceiverPause)
			failures++
		case posted:
			failures = 0
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (o *Outbox) postNext(ctx context.Context, r webhook.Receiver) (posted bool, err error) {
	d, claimed, err := o.store.ClaimDelivery(ctx, r.ID, 2*webhook.Timeout)
	if err != nil || !claimed {
		return false, err
	}
	if err := r.Post(ctx, d); err != nil {
		webhookAttempts.WithLabelValues(r.Host, "failed").Inc()
		return false, errors.Join(err, o.store.PostponeDelivery(ctx, d, doubled(time.Second, d.Attempts, longestEventPause)))
	}
	webhookAttempts.WithLabelValues(r.Host, "delivered").Inc()
	return true, o.store.RemoveDelivery(ctx, d)
}

// dropOldEvents also clears those of a receiver that is no longer in the settings.
func (o *Outbox) dropOldEvents(ctx context.Context) error {
	if o.GiveUpAfter == 0 {
		return nil
	}
	dropped, err := o.store.DropDeliveries(ctx, run.Now().Add(-o.GiveUpAfter))
	if dropped > 0 {
		o.log.Error("events were dropped, as no webhook took them in time", "events", dropped, "after", o.GiveUpAfter.String())
	}
	return err
}

func doubled(first time.Duration, times int, longest time.Duration) time.Duration {
	return min(first<<min(times, 16), longest)
}
