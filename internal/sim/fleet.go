// Package sim simulates servers, for demonstrations and tests. Each has a Redfish BMC
// and, when it is booted from the network, posts a report as ironic-python-agent would.
// Nothing here is real hardware, and every server says so in its name and its vendor.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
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
	Listen      string        // of all the BMCs; by default a free port on 127.0.0.1
	CallbackURL string        // the complete URL that reports are posted to
	BootTime    time.Duration // from power-on to the report
	BootSpread  time.Duration // servers take up to this much longer, each always the same
	LoseDisk    bool          // sim-002 lacks a disk from its second boot on
}

// Fleet is a running set of simulated servers.
type Fleet struct {
	options Options
	url     string
	servers []*Server
	byName  map[string]*Server
	bmcs    *http.Server
	client  *http.Client

	ctx      context.Context // ends with the fleet
	stop     context.CancelFunc
	ramdisks sync.WaitGroup
	sessions sessions
}

// Start creates the servers, all powered off, and serves their BMCs.
func Start(options Options) (*Fleet, error) {
	if options.Count < 0 || options.Count > maxCount {
		return nil, fmt.Errorf("cannot simulate %d servers: the most is %d", options.Count, maxCount)
	}
	listener, err := net.Listen("tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("the simulated BMCs cannot listen: %w", err)
	}
	f := &Fleet{
		options: options,
		url:     "http://" + listener.Addr().String(),
		byName:  make(map[string]*Server, options.Count),
		client:  &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}},
	}
	f.ctx, f.stop = context.WithCancel(context.Background())
	for number := 1; number <= options.Count; number++ {
		s := newServer(f, number)
		f.servers = append(f.servers, s)
		f.byName[s.name] = s
	}
	f.bmcs = &http.Server{Handler: f.redfish(), ReadHeaderTimeout: time.Minute}
	go func() { _ = f.bmcs.Serve(listener) }() // It ends with Close.
	return f, nil
}

// Servers returns the servers in the order of their names.
func (f *Fleet) Servers() []*Server { return f.servers }

// URL is where the BMCs are served.
func (f *Fleet) URL() string { return f.url }

// Close stops the BMCs and every ramdisk.
func (f *Fleet) Close() {
	f.stop()
	f.bmcs.Close()
	for _, s := range f.servers {
		s.SetPower(false)
	}
	f.ramdisks.Wait()
}
