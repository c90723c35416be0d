package tree

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// walk is one reading of a tree. Its methods may be called from several goroutines.
type walk struct {
	bmc      BMC
	request  Request
	ctx      context.Context // ends at the time limit, or when the walk fails
	close    func()
	inFlight *semaphore.Weighted

	// What has been spent of the limits.
	requests, resources, bytes, decodedBytes atomic.Int64
	hadTrouble                               atomic.Bool // a request has failed in a way that may pass

	mu        sync.Mutex
	cancel    context.CancelFunc
	failed    error
	expansion expansion
	unread    []inventory.Unread
	unhealthy []unhealthyPart
}

func startWalk(ctx context.Context, bmc BMC, request Request) *walk {
	ctx, cancel := context.WithTimeout(ctx, request.Limit)
	inFlight, leave := shareHost(request.Host)
	w := &walk{bmc: bmc, request: request, ctx: ctx, cancel: cancel, inFlight: inFlight}
	w.close = func() {
		cancel()
		leave()
	}
	return w
}

// fail ends the walk without a result. The first error counts.
func (w *walk) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed == nil {
		w.failed = err
	}
	w.cancel()
}

func (w *walk) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failed
}

// fetchWithRetry repeats a request once if its failure may pass.
func (w *walk) fetchWithRetry(target string) ([]byte, error) {
	body, err := w.fetch(target)
	if err == nil || !fault.KindOf(err).Retryable() {
		return body, err
	}
	select {
	case <-w.ctx.Done():
		return nil, err
	case <-time.After(w.request.RetryPause):
		return w.fetch(target)
	}
}

// fetch sends one request, within the limits.
func (w *walk) fetch(target string) ([]byte, error) {
	if w.inFlight.Acquire(w.ctx, 1) != nil {
		return nil, w.outOfTime()
	}
	defer w.inFlight.Release(1)
	if err := w.checkSize(); err != nil {
		return nil, err
	}
	if w.requests.Add(1) > maxRequests {
		w.requests.Add(-1)
		return nil, pastLimit(maxRequests, "requests")
	}

	body, err := w.bmc.Get(w.ctx, target)
	switch {
	case err == nil:
		w.bytes.Add(int64(len(body)))
		w.decodedBytes.Add(jsondoc.Cost(body))
		return body, w.checkSize()
	case w.ctx.Err() != nil:
		return nil, w.outOfTime()
	case fault.KindOf(err) == fault.Unauthorized, errors.Is(err, fault.ErrOurs):
		w.fail(err)
	case fault.KindOf(err).Retryable():
		w.hadTrouble.Store(true)
	}
	return nil, err
}

func (w *walk) checkSize() error {
	if w.bytes.Load() > maxBytes {
		return pastLimit(maxBytes>>20, "MiB of replies")
	}
	if w.decodedBytes.Load() > maxDecodedBytes {
		return pastLimit(maxDecodedBytes>>20, "MiB of memory")
	}
	return nil
}

func (w *walk) outOfTime() error {
	return fault.Unavailable.Errorf("the reading passed its time limit of %s", w.request.Limit)
}

func pastLimit(limit int, unit string) error {
	return fault.Invalid.Errorf("the reading passed its limit of %d %s", limit, unit)
}

// together runs the steps at the same time, and waits for them all.
func (w *walk) together(steps ...func()) {
	var group sync.WaitGroup
	for _, step := range steps {
		group.Go(func() {
			defer w.failOnPanic()
			step()
		})
	}
	group.Wait()
}

// gather calls read for a few items at a time, and joins the results in the order of the items.
func gather[In, Out any](w *walk, items []In, read func(In) []Out) []Out {
	results := make([][]Out, len(items))
	var group errgroup.Group
	group.SetLimit(maxInFlight)
	for i, item := range items {
		group.Go(func() error {
			defer w.failOnPanic()
			results[i] = read(item)
			return nil
		})
	}
	_ = group.Wait() // No step returns an error.
	var joined []Out
	for _, result := range results {
		joined = append(joined, result...)
	}
	return joined
}

// failOnPanic is deferred in each goroutine, as no BMC's reply may end the process.
func (w *walk) failOnPanic() {
	if cause := recover(); cause != nil {
		w.fail(fmt.Errorf("reading the BMC's tree panicked: %v\n%s", cause, debug.Stack()))
	}
}
