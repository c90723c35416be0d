package netboot

import (
	"context"
	"slices"
	"sync"
	"time"

	"muster/internal/boot/pxefilter"
)

// Gate is the PXE filter's driver for our own servers, which ask it before each answer. It starts
// closed, and closes by itself when the time that the filter last gave it has passed.
type Gate struct {
	mu    sync.RWMutex
	state pxefilter.State
	until time.Time
	// openings counts the times that the gate has opened. In between, another host may have given out addresses.
	openings int
}

// Apply implements pxefilter.Driver.
func (g *Gate) Apply(_ context.Context, state pxefilter.State, _ bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state = state
	return nil
}

// Serve implements pxefilter.Driver.
func (g *Gate) Serve(_ context.Context, until time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !time.Now().Before(g.until) {
		g.openings++
	}
	g.until = until
	return nil
}

// Block implements pxefilter.Driver.
func (g *Gate) Block(context.Context) error { return g.Close() }

// Close implements pxefilter.Driver.
func (g *Gate) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.until = time.Time{}
	return nil
}

// admission is what the gate says of one MAC.
type admission int

const (
	closed     admission = iota // this host answers nobody
	idle                        // enrolled, and not being inspected
	unknown                     // not enrolled, and not served
	discovered                  // not enrolled, and served
	inspected
)

func (a admission) served() bool { return a == discovered || a == inspected }

func (g *Gate) admit(mac string) admission {
	g.mu.RLock()
	defer g.mu.RUnlock()
	_, isAllowed := slices.BinarySearch(g.state.Allow, mac)
	_, isKnown := slices.BinarySearch(g.state.Known, mac)
	switch {
	case !time.Now().Before(g.until):
		return closed
	case isAllowed:
		return inspected
	case isKnown:
		return idle
	case g.state.ServeUnknown:
		return discovered
	}
	return unknown
}

func (g *Gate) isOpen() bool { return g.admit("") != closed }

func (g *Gate) timesOpened() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.openings
}
