package pxefilter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/config"
)

const (
	// leaseDuration bounds how long DHCP is down after the leader dies.
	leaseDuration = 6 * time.Second
	// renewInterval is how often the lease is claimed, by its holder and by the others.
	renewInterval = time.Second
	// longestWrite is how long a leader keeps the lease while its driver does not take the new end time.
	longestWrite = 2 * leaseDuration
	// shutdownTimeout bounds the last steps of a leader that is stopping.
	shutdownTimeout = 5 * time.Second
)

var leaderGauge = promauto.NewGauge(prometheus.GaugeOpts{Name: "muster_pxe_filter_leader", Help: "1 while this process lets DHCP through."})

var hostGauge = promauto.NewGauge(prometheus.GaugeOpts{Name: "muster_pxe_filter_host", Help: "1 if this process is a filter host, the leader or a standby."})

// Lease is the right to serve DHCP, which one host holds at a time. That host is the
// leader, and the others are standbys. It has nothing to do with a DHCP lease.
type Lease interface {
	// Claim takes or extends the lease for the given time. It reports false if another host holds it.
	Claim(ctx context.Context, duration time.Duration) (bool, error)
	// Release gives the lease up, if this host holds it.
	Release(ctx context.Context) error
}

// Machines tells the filter which machines are enrolled, and which are being inspected.
type Machines interface {
	KnownPorts(ctx context.Context) ([]Port, error)
	Inspections(ctx context.Context) (Inspections, error)
}

// Filter runs the filter of one host.
type Filter struct {
	Driver    Driver
	Lease     Lease
	Machines  Machines
	Settings  config.PXEFilter
	Discovery bool
	Log       *slog.Logger
	// Lead is run each time that this host starts to serve DHCP, and must return when ctx ends.
	Lead func(ctx context.Context, term *Term)
}

// Run serves DHCP whenever this host can get the lease, and blocks it otherwise.
// It carries on after any failure, and leaves DHCP blocked when ctx ends.
func (f *Filter) Run(ctx context.Context) error {
	hostGauge.Set(1)
	// A reason is logged once, not on every attempt.
	var lastReason string
	logBlocked := func(level slog.Level, reason string) {
		if reason != lastReason && ctx.Err() == nil {
			f.Log.Log(ctx, level, "this host blocks DHCP", "reason", reason)
		}
		lastReason = reason
	}

	var pause time.Duration
	for sleep(ctx, pause) {
		pause = renewInterval
		// A host whose filter does not work must not take the lease from one whose filter does.
		if err := f.Driver.Block(ctx); err != nil {
			logBlocked(slog.LevelError, "trying to: "+err.Error())
			continue
		}
		until, err := f.claim(ctx, time.Now().Add(leaseDuration/2))
		switch {
		case errors.Is(err, errNotHeld):
			logBlocked(slog.LevelInfo, err.Error())
		case err != nil:
			logBlocked(slog.LevelWarn, "the lease cannot be claimed: "+err.Error())
		default:
			cause := f.lead(ctx, until)
			lastReason = ""
			logBlocked(slog.LevelWarn, cause.Error())
			pause = 2 * renewInterval // Give a standby the first chance at the lease.
		}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return f.Driver.Block(ctx)
}

var errNotHeld = errors.New("another host holds the lease")

// claim takes or renews the lease, and returns the time until which this host may serve.
// That time is counted from before the request and is a little short of the lease, so this
// host stops before another can take over, even if their clocks differ.
func (f *Filter) claim(ctx context.Context, deadline time.Time) (until time.Time, err error) {
	until = time.Now().Add(leaseDuration - renewInterval)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	held, err := callOrAbandon(ctx, func() (bool, error) { return f.Lease.Claim(ctx, leaseDuration) })
	if err != nil {
		return until, err
	}
	if !held {
		return until, errNotHeld
	}
	return until, nil
}

// lead serves DHCP for one term, and returns why the term ended.
func (f *Filter) lead(parent context.Context, until time.Time) error {
	ctx, endTerm := context.WithCancelCause(parent)
	term := newTerm(ctx, f)
	var work sync.WaitGroup
	work.Go(func() { endTerm(term.run()) })
	work.Go(func() {
		select {
		case <-ctx.Done():
		case <-term.serving:
			f.Log.Info("this host serves DHCP")
			leaderGauge.Set(1)
			defer leaderGauge.Set(0)
			f.Lead(ctx, term)
		}
	})
	// With a large fleet a write takes a while, and the lease must not wait for it.
	renewals := make(chan time.Time, 1)
	var serving sync.WaitGroup
	serving.Go(func() { endTerm(f.serve(ctx, term, until, renewals)) })
	endTerm(f.keepLease(ctx, until, renewals))
	serving.Wait() // so that nothing lets DHCP through after it is blocked
	f.stepDown(ctx)
	work.Wait()
	return context.Cause(ctx)
}

// stepDown blocks DHCP and releases the lease, even though ctx has ended.
func (f *Filter) stepDown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := f.Driver.Block(ctx); err != nil {
		return // This host may still be answering, so the next one must wait for the lease to expire.
	}
	ctx, cancelRelease := context.WithTimeout(ctx, renewInterval)
	defer cancelRelease()
	// If the release fails, the lease expires by itself.
	_, _ = callOrAbandon(ctx, func() (struct{}, error) { return struct{}{}, f.Lease.Release(ctx) })
}

// keepLease renews the lease, and leaves its newest end time in renewals. It returns why it stopped.
func (f *Filter) keepLease(ctx context.Context, until time.Time, renewals chan time.Time) error {
	ticker := time.NewTicker(renewInterval)
	defer ticker.Stop()
	hadLink := f.hasLink()
	lastTaken := time.Now()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		// Only losing the link counts. A bridge has none until a machine on it is powered on.
		hasLink := f.hasLink()
		if hadLink && !hasLink {
			return fmt.Errorf("%s lost its link", f.Settings.Interface)
		}
		hadLink = hasLink

		renewedUntil, err := f.claim(ctx, until)
		noTimeToRetry := time.Until(until) < renewInterval
		switch {
		case err == nil:
			until = renewedUntil
		case errors.Is(err, errNotHeld), noTimeToRetry:
			return fmt.Errorf("the lease was lost: %w", err)
		}

		select {
		case <-renewals: // The driver is still busy with an earlier one.
			if time.Since(lastTaken) > longestWrite {
				return fmt.Errorf("the driver has been busy for %s", longestWrite)
			}
		default:
			lastTaken = time.Now()
		}
		renewals <- until
	}
}

// serve passes each end time of the lease to the driver. It returns why it stopped.
func (f *Filter) serve(ctx context.Context, term *Term, until time.Time, renewals <-chan time.Time) error {
	markServing := sync.OnceFunc(func() { close(term.serving) })
	firstSync := term.synced
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-firstSync:
			firstSync = nil // A closed channel would be selected again and again.
		case until = <-renewals:
		}
		if firstSync != nil {
			continue // The driver still holds the state of an earlier term.
		}
		if err := f.Driver.Serve(ctx, until); err != nil {
			return err
		}
		markServing()
	}
}

func (f *Filter) hasLink() bool {
	link, err := net.InterfaceByName(f.Settings.Interface)
	return err == nil && link.Flags&net.FlagRunning != 0
}

// callOrAbandon returns call's result, or ctx's error as soon as ctx ends. It is for calls that
// may ignore their context, such as a query to a database that has become unreachable.
func callOrAbandon[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value: value, err: err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

// sleep waits for d, and returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
