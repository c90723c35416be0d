package builtin_test

import (
	"cmp"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
	"muster/internal/testenv/storetest"
)

// vendorCase is a simulated BMC with a vendor's quirks, and what comes of booting its machine.
// The machine is on and in UEFI mode at first, and its node names no system.
type vendorCase struct {
	quirks  sim.Quirks
	service sim.ServiceQuirks
	tls     *tls.Config // nil for plain HTTP
	servers int         // behind the BMC; 0 means 1

	info     jsondoc.Object // more driver_info
	bootMode string         // the node's capability
	noop     bool           // the node's management_interface
	before   func(*testing.T, *vendorRig)

	mode    string // of the boot; "" means UEFI
	patches int    // how many writes of the override it takes; 0 if that depends on timing
	failure string // what the error must say; "" if the machine must boot
}

// vendorRig is a registry with one node, whose BMC is that of a vendorCase.
type vendorRig struct {
	*fixture
	fleet  *sim.Fleet
	server *sim.Server
	uuid   string
}

func newVendorRig(t *testing.T, c vendorCase) *vendorRig {
	t.Helper()
	fleet, err := sim.Start(sim.Options{Count: max(c.servers, 1), BootTime: time.Hour})
	must(t, err)
	t.Cleanup(fleet.Close)
	server := fleet.Servers()[0]
	server.StartWorkload()
	server.SetQuirks(c.quirks)

	front := httptest.NewUnstartedServer(fleet.Front(c.service))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	if c.tls == nil {
		front.Start()
	} else {
		front.TLS = c.tls
		front.StartTLS()
	}
	t.Cleanup(front.Close)

	n := server.Node()
	delete(n.DriverInfo, "redfish_system_id")
	n.DriverInfo["redfish_address"] = front.URL
	n.DriverInfo["redfish_verify_ca"] = false
	maps.Copy(n.DriverInfo, c.info)
	if c.bootMode != "" {
		n.Properties = jsondoc.Object{"capabilities": "boot_mode:" + c.bootMode}
	}
	if c.noop {
		n.Other = jsondoc.Object{"management_interface": "noop"}
	}
	f := newFixture(t, storetest.SQLite(t))
	f.registry.BMC = config.BMC{Timeout: time.Minute, PowerTimeout: time.Minute, BusyTimeout: 20 * time.Second}
	return &vendorRig{fixture: f, fleet: fleet, server: server, uuid: f.addNode(t, n).UUID}
}

func (r *vendorRig) current(t *testing.T) node.Node { return r.node(t, r.uuid) }

// boot does what an inspection does, and then what a retry of its last step would.
func (r *vendorRig) boot(t *testing.T) error {
	n := r.current(t)
	if err := r.registry.PrepareBoot(t.Context(), n); err != nil {
		return err
	}
	if err := r.registry.Boot(t.Context(), n); err != nil {
		return err
	}
	return r.registry.Boot(t.Context(), n)
}

// countWrites counts the BMC's writes whose description begins with prefix.
func (r *vendorRig) countWrites(prefix string) (count int) {
	for _, write := range r.server.Writes() {
		if strings.HasPrefix(write.What, prefix) {
			count++
		}
	}
	return count
}

func runVendorCases(t *testing.T, cases map[string]vendorCase) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

func (c vendorCase) run(t *testing.T) {
	r := newVendorRig(t, c)
	if c.before != nil {
		c.before(t, r)
	}
	powerOnsBefore := len(r.server.PowerOnTimes())
	patchesBefore := r.countWrites("boot ")
	err := r.boot(t)

	wantBoots := 1
	if c.failure == "" {
		must(t, err)
		equal(t, "boot mode", r.server.BootMode(), cmp.Or(c.mode, "UEFI"))
	} else {
		wantBoots = 0
		if err == nil || !strings.Contains(err.Error(), c.failure) {
			t.Errorf("got %v, want a failure with %q", err, c.failure)
		}
	}
	equal(t, "network boots", r.server.Boots(), wantBoots)
	equal(t, "power-ons", len(r.server.PowerOnTimes())-powerOnsBefore, wantBoots)
	equal(t, "open sessions", r.fleet.OpenSessions(), 0)
	if c.patches != 0 {
		equal(t, "writes of the override", r.countWrites("boot ")-patchesBefore, c.patches)
	}
}
