package pxefilter

import (
	"context"
	"slices"
	"sync"
	"time"

	"muster/internal/platform/fault"
)

const (
	// quickListTimeout is how long a sync waits for the list of ports. A registry that
	// is slower is asked only in the background, so that it delays no node.
	quickListTimeout = time.Second
	// backgroundListTimeout bounds a listing in the background.
	backgroundListTimeout = 5 * time.Minute
	// retryPause is the wait after a failed sync, and between attempts at the first listing.
	retryPause = time.Second
	// inspectionsTimeout bounds the reading of the inspections.
	inspectionsTimeout = 5 * time.Second
)

// Term is one unbroken period in which this host is the leader. During it the filter is synced:
// the ports and the inspections are read, and the driver is told who is to be served.
type Term struct {
	filter   *Filter
	ctx      context.Context   // ends with the term
	requests chan chan<- error // from Sync; each request is the channel for its result
	listings chan portListing  // from listPeriodically
	synced   chan struct{}     // closes after the first sync
	serving  chan struct{}     // closes when DHCP is let through

	// Only the goroutine of run uses the fields below.

	listing      portListing // the newest that succeeded
	registrySlow bool        // the last listing failed, or took longer than quickListTimeout
	// inspectedMACs were under inspection at some time since the listing.
	// They count as known, although the listing may lack them.
	inspectedMACs map[string]bool
}

// portListing is one reading of all the registry's ports. The zero value stands for a failed one.
type portListing struct {
	ports   []Port
	started time.Time
	took    time.Duration
}

func (l portListing) succeeded() bool { return !l.started.IsZero() }

func newTerm(ctx context.Context, f *Filter) *Term {
	return &Term{
		filter:        f,
		ctx:           ctx,
		requests:      make(chan chan<- error),
		listings:      make(chan portListing),
		synced:        make(chan struct{}),
		serving:       make(chan struct{}),
		inspectedMACs: map[string]bool{},
	}
}

// Sync returns once the filter reflects all that was committed before the call.
// Calls that arrive while one sync runs share the next.
func (t *Term) Sync(ctx context.Context) error {
	result := make(chan error, 1)
	select {
	case t.requests <- result:
	case <-ctx.Done():
		return ctx.Err()
	case <-t.ctx.Done():
		return t.endedError()
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-t.ctx.Done():
		return t.endedError()
	}
}

func (t *Term) endedError() error {
	return fault.Unavailable.Errorf("this host no longer serves DHCP: %w", context.Cause(t.ctx))
}

// run does the syncs, one at a time. It returns if the driver fails, which ends the term.
func (t *Term) run() error {
	go t.listPeriodically()
	markSynced := sync.OnceFunc(func() { close(t.synced) })
	var waiting []chan<- error // the calls of Sync that the next sync answers
	listFirst := true          // the next sync begins with a quick listing
	repair := true             // the next sync rewrites every rule
	for {
		var retry <-chan time.Time
		state, readErr := t.desiredState(listFirst)
		if readErr != nil {
			t.warn("the PXE filter stays as it is: cannot read the inspections", readErr)
			retry = time.After(retryPause)
		} else {
			if err := t.filter.Driver.Apply(t.ctx, state, repair); err != nil {
				return err
			}
			markSynced()
			repair = false
		}
		for _, result := range waiting {
			result <- fault.Unavailable.Wrap(readErr)
		}
		waiting = nil

		select {
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		case <-retry:
			listFirst = true
		case request := <-t.requests:
			waiting = append(t.queuedRequests(), request)
			listFirst = true
		case listing := <-t.listings:
			t.useListing(listing)
			listFirst = false
			repair = true
		}
	}
}

// queuedRequests takes every request that is waiting now.
func (t *Term) queuedRequests() []chan<- error {
	var queued []chan<- error
	for {
		select {
		case request := <-t.requests:
			queued = append(queued, request)
		default:
			return queued
		}
	}
}

// desiredState reads the inspections, and works out who is to be served.
func (t *Term) desiredState(listFirst bool) (State, error) {
	f := t.filter
	if listFirst && !t.registrySlow {
		listing, _ := t.listPorts(quickListTimeout) // The next periodic listing reports a failure.
		t.useListing(listing)
	}
	ctx, cancel := context.WithTimeout(t.ctx, inspectionsTimeout)
	defer cancel()
	inspections, err := callOrAbandon(ctx, func() (Inspections, error) { return f.Machines.Inspections(ctx) })
	if err != nil {
		return State{}, err
	}

	for _, mac := range inspections.MACs {
		t.inspectedMACs[mac] = true
	}
	known := slices.Clone(t.listing.ports)
	for mac := range t.inspectedMACs {
		known = append(known, Port{MAC: mac})
	}
	policy := Policy{
		Discovery: f.Discovery,
		// Without a listing, enrolled machines would look unknown and be served.
		DenyUnknown: f.Settings.DenyUnknownMACs || !t.listing.succeeded(),
	}
	ethernetMACs := readNeighbours("/sys/class/net", f.Settings.EthoIBInterfaces)
	return Desired(known, inspections, policy, ethernetMACs), nil
}

// useListing keeps a listing, unless it failed or the one that we have is newer.
func (t *Term) useListing(listing portListing) {
	t.registrySlow = !listing.succeeded() || listing.took > quickListTimeout
	if listing.started.After(t.listing.started) {
		t.listing = listing
		clear(t.inspectedMACs)
	}
}

func (t *Term) listPorts(timeout time.Duration) (portListing, error) {
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	started := time.Now()
	ports, err := callOrAbandon(ctx, func() ([]Port, error) { return t.filter.Machines.KnownPorts(ctx) })
	if err != nil {
		return portListing{}, err
	}
	return portListing{ports: ports, started: started, took: time.Since(started)}, nil
}

// listPeriodically lists the ports every sync period, and hands the listing to run, which then
// rewrites every rule. It hands over a failed listing too, so that the rules are still repaired.
func (t *Term) listPeriodically() {
	period := t.filter.Settings.SyncPeriod
	everListed := false
	var pause time.Duration
	for sleep(t.ctx, pause) {
		listing, err := t.listPorts(backgroundListTimeout)
		if err != nil {
			t.warn("the PXE filter keeps its last list of ports", err)
		} else {
			everListed = true
		}
		select {
		case t.listings <- listing:
		case <-t.ctx.Done():
		}
		switch {
		case !everListed:
			pause = retryPause
		case period == 0: // Periodic syncs are turned off.
			return
		default:
			pause = period
		}
	}
}

// warn logs an error, unless the term has ended, which would be its cause.
func (t *Term) warn(message string, err error) {
	if t.ctx.Err() == nil {
		t.filter.Log.Warn(message, "error", err)
	}
}
