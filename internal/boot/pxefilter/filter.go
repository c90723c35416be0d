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
	// leaseTime bounds how long DHCP is down after the leader dies.
	leaseTime = 6 * time.Second
	// renewal is how often the lease is claimed, by its holder and by the others.
	renewal = time.Second
	// closingTime bounds the last steps of a leader that is stopping.
	closingTime = 5 * time.Second
)

var leading = promauto.NewGauge(prometheus.GaugeOpts{Name: "muster_pxe_filter_leader", Help: "1 while this process lets DHCP through."})

// Lease is the right to serve DHCP, which one host holds at a time.
type Lease interface {
	// Claim takes or extends the lease for the given time. It reports false if another host holds it.
	Claim(ctx context.Context, duration time.Duration) (bool, error)
	// Release gives the lease up, if this host holds it.
	Release(ctx context.Context) error
}

// Machines tells the filter who is who.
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
// It outlasts any failure, and leaves DHCP blocked when ctx ends.
func (f *Filter) Run(ctx context.Context) error {
	var said string
	standBy := func(level slog.Level, reason string) {
		if reason != said && ctx.Err() == nil {
			f.Log.Log(ctx, level, "this host blocks DHCP", "reason", reason)
		}
		said = reason
	}
	for pause := time.Duration(0); sleep(ctx, pause); {
		pause = renewal
		// A host that cannot work its filter must not take the lease from one that can.
		if err := f.Driver.Block(ctx); err != nil {
			standBy(slog.LevelError, "trying to: "+err.Error())
			continue
		}
		switch until, err := f.claim(ctx, time.Now().Add(leaseTime/2)); {
		case errors.Is(err, errNotHeld):
			standBy(slog.LevelInfo, err.Error())
		case err != nil:
			standBy(slog.LevelWarn, "the lease cannot be claimed: "+err.Error())
		default:
			said = ""
			standBy(slog.LevelWarn, f.lead(ctx, until).Error())
			pause *= 2 // Let a standby go first.
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	return f.Driver.Block(ctx)
}

var errNotHeld = errors.New("another host holds the lease")

// claim returns until when this host may serve. That counts from before the claim and
// leaves a margin, so it is past before any other host can take over, whatever their clocks say.
func (f *Filter) claim(ctx context.Context, deadline time.Time) (until time.Time, err error) {
	until = time.Now().Add(leaseTime - renewal)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	held, err := promptly(ctx, func() (bool, error) { return f.Lease.Claim(ctx, leaseTime) })
	if err == nil && !held {
		err = errNotHeld
	}
	return until, err
}

// lead serves DHCP for as long as it may, and returns why it stopped.
func (f *Filter) lead(parent context.Context, until time.Time) error {
	ctx, end := context.WithCancelCause(parent)
	term := newTerm(ctx, f)
	var work sync.WaitGroup
	work.Go(func() { end(term.run()) })
	work.Go(func() {
		select {
		case <-ctx.Done():
		case <-term.serving:
			f.Log.Info("this host serves DHCP")
			leading.Set(1)
			defer leading.Set(0)
			f.Lead(ctx, term)
		}
	})
	end(f.keepServing(ctx, term, until))

	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	// Only a host that is known to be silent may let the next one in early.
	if f.Driver.Block(closing) == nil {
		closing, cancel := context.WithTimeout(closing, renewal)
		defer cancel()
		_, _ = promptly(closing, func() (bool, error) { return true, f.Lease.Release(closing) }) // Else it lapses.
	}
	work.Wait()
	return context.Cause(ctx)
}

func (f *Filter) keepServing(ctx context.Context, term *Term, until time.Time) error {
	tick := time.NewTicker(renewal)
	defer tick.Stop()
	// Until its first sync, the driver holds the state of an earlier term.
	synced, announce := term.synced, sync.OnceFunc(func() { close(term.serving) })
	linked := f.hasLink()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-synced:
			synced = nil
		case <-tick.C:
			// Only losing the link counts. A bridge has none until a machine on it is powered on.
			had := linked
			if linked = f.hasLink(); had && !linked {
				return fmt.Errorf("%s lost its link", f.Settings.Interface)
			}
			renewed, err := f.claim(ctx, until)
			if err == nil {
				until = renewed
			} else if errors.Is(err, errNotHeld) || time.Until(until) < renewal {
				return fmt.Errorf("the lease was lost: %w", err)
			}
		}
		if synced == nil {
			if err := f.Driver.Serve(ctx, until); err != nil {
				return err
			}
			announce()
		}
	}
}

func (f *Filter) hasLink() bool {
	link, err := net.InterfaceByName(f.Settings.Interface)
	return err == nil && link.Flags&net.FlagRunning != 0
}

// promptly returns when ctx ends even if call does not, as with a database that is cut off mid-query.
func promptly[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// sleep reports whether ctx is still alive afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
