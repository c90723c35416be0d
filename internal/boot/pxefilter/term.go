package pxefilter

import (
	"context"
	"slices"
	"sync"
	"time"

	"muster/internal/platform/fault"
)

const (
	// quickListing is how long a sync waits for the list of ports. A registry that
	// is slower is asked only in the background, so that it delays no node.
	quickListing = time.Second
	// longestListing bounds a listing in the background.
	longestListing = 5 * time.Minute
	// retryPause is the wait after a sync or a first listing that failed.
	retryPause = time.Second
	// longestRead bounds the reading of the inspections.
	longestRead = 5 * time.Second
)

// Term is one unbroken spell of this host as the leader.
type Term struct {
	filter   *Filter
	ctx      context.Context
	requests chan chan<- error
	listings chan listing
	synced   chan struct{} // closes after the first sync
	serving  chan struct{} // closes when DHCP is let through

	// These belong to run.
	ports     listing
	slow      bool            // the last listing failed or was not quick
	inspected map[string]bool // since ports was listed, and so known even if it lacks them
}

type listing struct {
	ports []Port
	began time.Time // zero if there has been none
	took  time.Duration
}

func newTerm(ctx context.Context, f *Filter) *Term {
	return &Term{
		filter: f, ctx: ctx, requests: make(chan chan<- error), listings: make(chan listing),
		synced: make(chan struct{}), serving: make(chan struct{}), inspected: map[string]bool{},
	}
}

// Sync returns once the filter reflects all that was committed before the call.
// Calls that arrive while one sync runs share the next.
func (t *Term) Sync(ctx context.Context) error {
	done := make(chan error, 1)
	for requests := t.requests; ; requests = nil {
		select {
		case requests <- done:
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-t.ctx.Done():
			return fault.Unavailable.Errorf("this host no longer serves DHCP: %w", context.Cause(t.ctx))
		}
	}
}

// run does the syncs, one at a time. A driver's failure ends it, and so the term.
func (t *Term) run() error {
	go t.listPeriodically()
	announce := sync.OnceFunc(func() { close(t.synced) })
	var waiting []chan<- error
	for repair, list := true, true; ; {
		var retry <-chan time.Time
		state, err := t.desired(list)
		if err != nil {
			t.warn("the PXE filter stays as it is: cannot read the inspections", err)
			retry = time.After(retryPause)
		} else if err := t.filter.Driver.Apply(t.ctx, state, repair); err != nil {
			return err
		} else {
			announce()
			repair = false
		}
		for _, done := range waiting {
			done <- fault.Unavailable.Wrap(err)
		}

		select {
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		case <-retry:
			waiting, list = nil, true
		case first := <-t.requests:
			waiting, list = append(t.queued(), first), true
		case fresh := <-t.listings:
			t.adopt(fresh)
			waiting, list, repair = nil, false, true
		}
	}
}

func (t *Term) queued() (waiting []chan<- error) {
	for {
		select {
		case done := <-t.requests:
			waiting = append(waiting, done)
		default:
			return waiting
		}
	}
}

func (t *Term) desired(list bool) (State, error) {
	f := t.filter
	if list && !t.slow {
		fresh, _ := t.list(quickListing) // The next periodic listing reports a failure.
		t.adopt(fresh)
	}
	ctx, cancel := context.WithTimeout(t.ctx, longestRead)
	defer cancel()
	now, err := promptly(ctx, func() (Inspections, error) { return f.Machines.Inspections(ctx) })
	if err != nil {
		return State{}, err
	}

	known := slices.Clone(t.ports.ports)
	for _, mac := range now.MACs {
		t.inspected[mac] = true
	}
	for mac := range t.inspected {
		known = append(known, Port{MAC: mac})
	}
	// Before the first listing, nobody can be told to be unknown.
	policy := Policy{Discovery: f.Discovery, DenyUnknown: f.Settings.DenyUnknownMACs || t.ports.began.IsZero()}
	return Desired(known, now, policy, readNeighbours("/sys/class/net", f.Settings.EthoIBInterfaces)), nil
}

// adopt takes a listing, unless it is a failed one or a later one has overtaken it.
func (t *Term) adopt(fresh listing) {
	t.slow = fresh.began.IsZero() || fresh.took > quickListing
	if fresh.began.After(t.ports.began) {
		t.ports = fresh
		clear(t.inspected)
	}
}

func (t *Term) list(limit time.Duration) (listing, error) {
	ctx, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	began := time.Now()
	ports, err := promptly(ctx, func() ([]Port, error) { return t.filter.Machines.KnownPorts(ctx) })
	if err != nil {
		return listing{}, err
	}
	return listing{ports, began, time.Since(began)}, nil
}

// listPeriodically sets off the full syncs. After a failed listing the last list is
// kept, and the rules are still repaired.
func (t *Term) listPeriodically() {
	period := t.filter.Settings.SyncPeriod
	for pause, listed := time.Duration(0), false; sleep(t.ctx, pause); {
		fresh, err := t.list(longestListing)
		if err != nil {
			t.warn("the PXE filter keeps its last list of ports", err)
		}
		select {
		case t.listings <- fresh:
		case <-t.ctx.Done():
		}
		if listed = listed || err == nil; !listed {
			pause = retryPause
		} else if pause = period; period == 0 {
			return
		}
	}
}

func (t *Term) warn(message string, err error) {
	if t.ctx.Err() == nil {
		t.filter.Log.Warn(message, "error", err)
	}
}
