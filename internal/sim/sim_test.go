package sim_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/sim"
)

func start(t *testing.T, options sim.Options) []*sim.Server {
	t.Helper()
	fleet, err := sim.Start(options)
	must(t, err)
	t.Cleanup(fleet.Close)
	return fleet.Servers()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reboot(t *testing.T, s *sim.Server, device string) {
	t.Helper()
	driver, err := bmc.Lookup(s.Node().Driver)
	must(t, err)
	conn, err := driver.Connect(t.Context(), config.BMC{Timeout: time.Minute, PowerTimeout: time.Minute}, s.Node())
	must(t, err)
	defer conn.Close()
	if device != "" {
		must(t, conn.SetBootDevice(t.Context(), device, false))
	}
	must(t, conn.EnsurePower(t.Context(), node.PowerOff))
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
}

func parse(t *testing.T, s *sim.Server) *inventory.Report {
	t.Helper()
	report, err := inventory.Parse(s.Report())
	must(t, err)
	return report
}

func TestReportsAreCleanAndShareNoIdentity(t *testing.T) {
	owners := map[string]string{}
	again := start(t, sim.Options{Count: 300})
	for i, s := range start(t, sim.Options{Count: 300}) {
		report, name := parse(t, s), s.Node().Name
		if len(report.Warnings) > 0 || report.PXEMAC() != s.Ports()[0].Address || report.RootDisk.Name == "" {
			t.Errorf("%s: warnings %q, PXE MAC %q, root disk %q", name, report.Warnings, report.PXEMAC(), report.RootDisk.Name)
		}
		if !bytes.Equal(s.Report(), again[i].Report()) {
			t.Errorf("%s differs between two fleets", name)
		}
		identities := slices.Concat(report.MACs(), report.BMCAddresses(), []string{report.Inventory.SystemVendor.SerialNumber})
		for _, disk := range report.Inventory.Disks {
			identities = append(identities, disk.Serial, disk.WWN)
		}
		for _, id := range identities {
			if other, taken := owners[id]; taken {
				t.Errorf("%s and %s both have %s", other, name, id)
			}
			owners[id] = name
		}
	}
}

func TestRamdiskRetriesUntilAFinalAnswer(t *testing.T) {
	answers := []int{http.StatusServiceUnavailable, http.StatusConflict, http.StatusAccepted}
	var calls atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		call := int(calls.Add(1))
		if call == 1 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(answers[call-2])
	}))
	defer service.Close()

	s := start(t, sim.Options{Count: 1, CallbackURL: service.URL})[0]
	reboot(t, s, bmc.PXE)
	for deadline := time.Now().Add(time.Minute); !slices.Equal(s.Replies(), answers); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("replies = %v, want %v", s.Replies(), answers)
		}
	}
}

func TestOnlyNetworkBootsCountAndTheSecondLosesADisk(t *testing.T) {
	s := start(t, sim.Options{Count: 2, LoseDisk: true, BootTime: time.Hour})[1]
	for i, step := range []struct {
		device       string
		boots, disks int
	}{{bmc.PXE, 1, 3}, {"", 1, 3}, {bmc.Disk, 1, 3}, {bmc.PXE, 2, 2}, {bmc.PXE, 3, 2}} {
		reboot(t, s, step.device)
		if disks := len(parse(t, s).Inventory.Disks); s.Boots() != step.boots || disks != step.disks || len(s.PowerOnTimes()) != i+1 {
			t.Errorf("step %d: %d boots, %d disks, %d power-ons; want %+v", i, s.Boots(), disks, len(s.PowerOnTimes()), step)
		}
	}
}
