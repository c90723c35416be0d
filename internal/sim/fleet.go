// Package sim simulates servers, for demonstrations and tests. Each has a Redfish BMC
// and, when it is booted from the network, posts a report as Muster's ramdisk would.
// Nothing here is real hardware, and every server says so in its name and its vendor.
package sim

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// The account of every simulated BMC.
const (
	Username = "admin"
	Password = "simulated-secret"
)

// maxCount is how many servers the address plan has room for.
const maxCount = 30000

// Options describe a fleet.
type Options struct {
	Count       int
	Listen      string        // of the shared BMC; by default a free port on 127.0.0.1
	CallbackURL string        // the complete URL that reports are posted to
	BootTime    time.Duration // from power-on to the report
	BootSpread  time.Duration // servers take up to this much longer, each always the same
	LoseDisk    bool          // sim-002 lacks a disk from its second boot on
	// OwnBMCs gives each server a BMC of its own, on a free port of 127.0.0.1. That one lists its
	// firmware too, and its latency holds for every request. Otherwise the servers share one, as blades do.
	OwnBMCs bool
	// Delivery gives the servers its names and faults in place of the usual ones. Count must then be DeliverySize.
	Delivery *Delivery
}

// Fleet is a running set of simulated servers.
type Fleet struct {
	options Options
	servers []*Server
	byName  map[string]*Server
	bmcs    []*bmc // one for each server, or one for all
	client  *http.Client

	ctx      context.Context // ends with the fleet
	stop     context.CancelFunc
	ramdisks sync.WaitGroup
	sessions sessions
	requests atomic.Int64
}

// Start creates the servers, all powered off, and serves their BMCs.
func Start(options Options) (*Fleet, error) {
	if options.Count < 0 || options.Count > maxCount {
		return nil, fmt.Errorf("cannot simulate %d servers: the most is %d", options.Count, maxCount)
	}
	f := &Fleet{
		options: options,
		byName:  make(map[string]*Server, options.Count),
		client:  &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}},
	}
	f.ctx, f.stop = context.WithCancel(context.Background())
	for number := 1; number <= options.Count; number++ {
		s := newServer(f, number)
		f.servers = append(f.servers, s)
		f.byName[s.name] = s
	}
	if err := f.startBMCs(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Servers returns the servers in the order of their names.
func (f *Fleet) Servers() []*Server { return f.servers }

// URL is where the shared BMC is served, or else the first server's own.
func (f *Fleet) URL() string { return f.bmcs[0].url }

// Close stops the BMCs and every ramdisk.
func (f *Fleet) Close() {
	f.stop()
	for _, b := range f.bmcs {
		b.server.Close()
	}
	for _, s := range f.servers {
		s.SetPower(false)
	}
	f.ramdisks.Wait()
}
