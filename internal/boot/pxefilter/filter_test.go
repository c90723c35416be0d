package pxefilter

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/config"
)

const period = 15 * time.Second

// world is the database and the registry. These tests run on synctest's clock.
type world struct {
	sync.Mutex
	holder   *host
	expires  time.Time
	ports    []Port
	now      Inspections
	listTime time.Duration
	listErr  error
}

// host is one filter host, with its driver and its connection to the world.
type host struct {
	*world
	stop context.CancelFunc
	term *Term

	state          State
	until          time.Time
	syncs, repairs int
	cutOff         bool
	applyErr       error
	serveTime      time.Duration
}

func (w *world) change(edit func()) {
	w.Lock()
	defer w.Unlock()
	edit()
}

func (w *world) start(t *testing.T) *host {
	ctx, stop := context.WithCancel(t.Context())
	h := &host{world: w, stop: stop}
	filter := Filter{
		Driver: h, Lease: h, Machines: h, Settings: config.PXEFilter{SyncPeriod: period}, Log: slog.New(slog.DiscardHandler),
		Lead: func(_ context.Context, term *Term) { w.change(func() { h.term = term }) },
	}
	var running sync.WaitGroup
	running.Go(func() { _ = filter.Run(ctx) })
	t.Cleanup(func() {
		running.Wait()
		time.Sleep(time.Hour) // for the calls that were given up on
	})
	time.Sleep(1300 * time.Millisecond) // between renewals: one that crosses a release leaves the lease to lapse
	return h
}

func (h *host) Claim(_ context.Context, duration time.Duration) (held bool, err error) {
	var cutOff bool
	if h.change(func() { cutOff = h.cutOff }); cutOff {
		time.Sleep(time.Minute) // heedless of its context
		return false, errors.New("connection timed out")
	}
	h.change(func() {
		if held = h.holder == h || !time.Now().Before(h.expires); held {
			h.holder, h.expires = h, time.Now().Add(duration)
		}
	})
	return held, nil
}

func (h *host) Release(context.Context) error {
	h.change(func() {
		if h.holder == h && !h.cutOff {
			h.expires = time.Time{}
		}
	})
	return nil
}

func (h *host) KnownPorts(context.Context) (ports []Port, err error) {
	var delay time.Duration
	h.change(func() { ports, delay, err = slices.Clone(h.ports), h.listTime, h.listErr })
	time.Sleep(delay)
	return ports, err
}

func (h *host) Inspections(context.Context) (now Inspections, err error) {
	h.change(func() { now = h.now })
	return now, nil
}

func (h *host) Apply(_ context.Context, state State, repair bool) (err error) {
	time.Sleep(10 * time.Millisecond)
	h.change(func() {
		h.state, h.syncs, err = state, h.syncs+1, h.applyErr
		if repair {
			h.repairs++
		}
	})
	return err
}

func (h *host) Serve(ctx context.Context, until time.Time) error {
	var delay time.Duration
	h.change(func() { delay = h.serveTime })
	sleep(ctx, delay)
	h.change(func() { h.until = until })
	return nil
}

func (h *host) Block(context.Context) error {
	h.change(func() { h.until = time.Time{} })
	return nil
}

func (h *host) Close() error { return nil }

// open ignores the lease's end, as the dnsmasq driver's files do.
func (h *host) open() (open bool) {
	h.change(func() { open = !h.until.IsZero() })
	return open
}

func (h *host) read(counter *int) (count int) {
	h.change(func() { count = *counter })
	return count
}

func (h *host) currentTerm() (term *Term) {
	h.change(func() { term = h.term })
	return term
}

func (h *host) expect(t *testing.T, served ...string) {
	t.Helper()
	for _, mac := range []string{active, idle, unknown} {
		var state State
		h.change(func() { state = h.state })
		if got := h.open() && state.Serves(mac); got != slices.Contains(served, mac) {
			t.Errorf("%s: served = %t", mac, got)
		}
	}
}

func (h *host) inspect(t *testing.T, macs ...string) {
	t.Helper()
	h.change(func() { h.now = Inspections{Open: true, MACs: macs} })
	must(t, h.currentTerm().Sync(t.Context()))
}

func TestStandbyTakesOverWithoutOverlap(t *testing.T) {
	for name, c := range map[string]struct {
		mishap func(leader *host)
		within time.Duration
	}{
		"stopped":       {func(h *host) { h.stop() }, 2 * time.Second},
		"cut off":       {func(h *host) { h.change(func() { h.cutOff = true }) }, 8 * time.Second},
		"broken driver": {func(h *host) { h.change(func() { h.applyErr = errors.New("no iptables") }) }, period},
		"hung driver":   {func(h *host) { h.change(func() { h.serveTime = time.Hour }) }, longestWrite + 5*time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{ports: ports, now: Inspections{Open: true, MACs: []string{active}}}
				leader, standby := w.start(t), w.start(t)
				leader.expect(t, active, unknown)
				standby.expect(t)

				c.mishap(leader)
				for end := time.Now().Add(c.within); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
					if standby.open() && leader.open() {
						t.Fatal("both hosts serve")
					}
				}
				leader.expect(t)
				standby.expect(t, active, unknown)
				if leader.currentTerm().Sync(t.Context()) == nil {
					t.Error("a former leader claims to have synced")
				}
			})
		})
	}
}

func TestASlowDriverKeepsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{ports: ports}
		leader, standby := w.start(t), w.start(t)
		first := leader.currentTerm()
		leader.change(func() { leader.serveTime = leaseDuration + 2*time.Second })
		time.Sleep(time.Minute)
		must(t, first.Sync(t.Context()))
		standby.expect(t)
	})
}

func TestABurstSharesItsSyncs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&world{ports: ports}).start(t)
		before := h.read(&h.syncs)
		var burst sync.WaitGroup
		for range 300 {
			burst.Go(func() { h.inspect(t, active) })
		}
		burst.Wait()
		h.expect(t, active, unknown)
		if syncs := h.read(&h.syncs) - before; syncs > 2 {
			t.Errorf("300 requests took %d syncs", syncs)
		}
	})
}

// F32: the registry fails for a cycle, then recovers.
func TestAFailedListingChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&world{ports: ports, now: Inspections{Open: true}}).start(t)
		before := h.read(&h.repairs)
		h.change(func() { h.ports, h.listErr = []Port{{MAC: active}, {MAC: unknown}}, errors.New("503") })
		time.Sleep(period)
		h.expect(t, unknown)
		h.inspect(t, active)
		h.expect(t, active, unknown)

		h.change(func() { h.listErr = nil })
		time.Sleep(period)
		h.expect(t, active, idle)
		if repairs := h.read(&h.repairs) - before; repairs != 2 {
			t.Errorf("%d full syncs in two periods", repairs)
		}
	})
}

func TestASlowRegistryDelaysNoNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&world{ports: []Port{{MAC: idle}}, listTime: 10 * time.Second}).start(t)
		h.inspect(t, active)
		h.expect(t, active) // Nobody is unknown before the first list.

		time.Sleep(10 * time.Second)
		h.expect(t, active, unknown)
		began := time.Now()
		h.inspect(t, active)
		h.inspect(t)
		h.expect(t, unknown) // The list lacks the port that was just inspected.
		if took := time.Since(began); took > 100*time.Millisecond {
			t.Errorf("two syncs took %s", took)
		}
	})
}

func TestAPortIsBlockedAtTheFirstSyncAfterItsCreation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := (&world{}).start(t)
		h.change(func() { h.ports = ports })
		h.inspect(t, active)
		h.expect(t, active, unknown)
	})
}
