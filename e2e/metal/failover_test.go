//go:build linux

package metal

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

const longestOutage = 10 * time.Second

type filterHost struct {
	*harness.Process
	host    *lab.Host
	address string
	uplink  *lab.Uplink
}

func startFilterHost(t *testing.T, c cluster, network *lab.Network, number int) filterHost {
	host := network.Host(number)
	harness.Run(t, nil, host.Command(c.command("pxe-filter", "block")...).Args...).OK(t)
	host.StartDnsmasq()
	h := filterHost{host: host, address: fmt.Sprintf("192.0.2.%d", number), uplink: host.Uplink(c.peers...)}
	h.Process = harness.Start(t, host.Command(c.command("pxe-filter")...).Args...)
	return h
}

func TestDHCPMovesToTheStandby(t *testing.T) {
	network := lab.NewNetwork(t)
	c := startCluster(t)
	c.Enrol(node.Node{Name: "inspected"}, inspected)
	offers := network.Client().WatchOffers(inspected)
	awaitOffer := func(from filterHost) {
		t.Helper()
		since := time.Now()
		harness.Eventually(t, "an offer from "+from.address, func() bool {
			return slices.ContainsFunc(offers(), func(o lab.Offer) bool { return o.Server == from.address && o.Asked.After(since) })
		})
	}
	leader := startFilterHost(t, c, network, 1)
	c.Begin("inspected")
	awaitOffer(leader)
	standby := startFilterHost(t, c, network, 2)

	mishaps := []struct {
		name         string
		strike, mend func(filterHost)
	}{
		{"kill -9", filterHost.Kill, filterHost.Start},
		{"a cut uplink", func(h filterHost) { h.uplink.Cut(true) }, func(h filterHost) { h.uplink.Cut(false) }},
		{"a freeze", func(h filterHost) { h.Signal(syscall.SIGSTOP) }, func(h filterHost) { h.Signal(syscall.SIGCONT) }},
		{"a pulled cable", func(h filterHost) { h.host.Plug(false) }, func(h filterHost) { h.host.Plug(true) }},
		{"SIGTERM", func(h filterHost) { h.Terminate() }, filterHost.Start},
	}
	for _, mishap := range mishaps {
		harness.Eventually(t, "the standby to stand by", func() bool {
			log := standby.Output()
			return strings.LastIndex(log, "another host holds the lease") > strings.LastIndex(log, "this host serves DHCP")
		})
		struck := time.Now()
		mishap.strike(leader)
		awaitOffer(standby)
		took := time.Since(struck)
		if t.Logf("after %s, DHCP moved in %.1f s", mishap.name, took.Seconds()); took > longestOutage {
			t.Errorf("that is more than %s", longestOutage)
		}
		mishap.mend(leader)
		leader, standby = standby, leader
	}

	// The last leader takes the workflow's requests too.
	c.Report(report(inspected))
	c.Await("inspected", run.Finished)
	harness.Contains(t, fmt.Sprint(c.Timeline("inspected").Events), "is open", "is closed")

	// Two hosts that answered at once would answer one request twice, or take turns.
	all, moves := offers(), 0
	for i, offer := range all[1:] {
		if before := all[i]; before.Server != offer.Server {
			if moves++; before.Asked.Equal(offer.Asked) || before.Address.Equal(offer.Address) {
				t.Errorf("the hosts share a request or a pool: %+v, %+v", before, offer)
			}
		}
	}
	if moves != len(mishaps) {
		t.Errorf("the answering host changed %d times in %d mishaps", moves, len(mishaps))
	}
}
