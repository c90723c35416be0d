//go:build linux

package metal

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/api/client"
	"muster/e2e/harness"
	"muster/internal/hardware/health"
	"muster/internal/inspection/findings"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

// Even the healthy drives are throttled, so that their speed does not depend on how busy the host is.
const (
	usualSpeed = 6_000_000
	slowSpeed  = 1_000_000
)

// TestBootAndTestVirtualMachines boots three machines at once: a healthy one, a faulty one, and one that dies in a test.
func TestBootAndTestVirtualMachines(t *testing.T) {
	network := lab.NewNetwork(t)
	healthy := network.StartVMWith(1, lab.BIOS, lab.Parts{CPUs: 2, NVMe: []lab.NVMe{{Serial: "GOOD", BytesPerSecond: usualSpeed}}})
	faulty := network.StartVMWith(2, lab.BIOS, lab.Parts{HalfDuplex: true, NVMe: []lab.NVMe{
		{Serial: "WARNING", BytesPerSecond: usualSpeed, CriticalWarning: 4},
		{Serial: "BADSECTOR", BytesPerSecond: usualSpeed, BadSector: 1234}, // in the first block, which even the shortest scan reads
		{Serial: "SLOW", BytesPerSecond: slowSpeed},
	}})
	dying := network.StartVM(3, lab.BIOS)
	service := startBootService(t, network, "boot.kernel_params=console=ttyS0 quiet ipa-collect-lldp=0", "inspection.test_silence=16s")

	startTests(service, dying, "memory", "100s")
	startTests(service, healthy, "cpu,memory,disk", "3s")
	startTests(service, faulty, "disk", "3s")

	// A machine that hangs is still on, so it is Muster that must power it off.
	status := awaitStatus(service, dying, func(s client.Status) bool { return s.Progress != nil && s.Progress.Percent > 0 })
	if status.Finished {
		t.Fatalf("the run ended before it showed progress: %+v", service.Timeline(dying.Node.Name).Events)
	}
	dying.Hang()

	for _, vm := range []*lab.Server{healthy, faulty, dying} {
		awaitStatus(service, vm, func(s client.Status) bool { return s.Finished })
		if vm.IsOn() || service.Node(vm.Node.Name).PowerState != node.PowerOff {
			t.Errorf("%s was left on", vm.Node.Name)
		}
		if changed := vm.ChangedImages(); changed != nil {
			t.Errorf("%v were written to", changed)
		}
	}
	t.Run("a healthy machine raises nothing", func(t *testing.T) { checkHealthy(service.On(t), healthy) })
	t.Run("each fault is named with its part", func(t *testing.T) { checkFaulty(service.On(t), faulty) })
	t.Run("a machine that dies names its test", func(t *testing.T) {
		harness.Contains(t, service.On(t).AwaitError(dying.Node.Name), "fell silent during the memory test")
	})
}

func checkHealthy(service harness.Service, vm *lab.Server) {
	t := service.T
	got := findingsOf(service, vm)
	if len(got.Findings) > 0 {
		t.Errorf("false alarms: %+v", got.Findings)
	}
	// No findings is good news only of what was measured.
	var timed []string
	for _, speed := range got.Speeds {
		timed = append(timed, strings.TrimSpace(string(speed.Check)+" "+speed.Serial))
	}
	slices.Sort(timed)
	if want := []string{"cpu_test", "disk_test " + vm.DiskSerial, "disk_test GOOD", "memory_test"}; !slices.Equal(timed, want) {
		t.Errorf("%q were tested, want %q", timed, want)
	}
	for _, gap := range got.NotMeasured {
		if gap.Check == health.CheckSMART || gap.Check == health.CheckNICs || strings.HasPrefix(gap.Part, "/dev/nvme") {
			t.Errorf("not measured: %+v", gap)
		}
	}
}

func checkFaulty(service harness.Service, vm *lab.Server) {
	t := service.T
	var got []string
	for _, f := range findingsOf(service, vm).Findings {
		// The kernel numbers the drives as they answer, so it is the serial that tells them apart.
		got = append(got, fmt.Sprintf("%s %s %s %s %s", f.Severity, f.Check, strings.TrimRight(f.Part, "012n"), f.Serial, f.Summary))
	}
	want := []string{
		"fail smart /dev/nvme WARNING has a critical warning: its reliability is degraded",
		"fail disk_test /dev/nvme BADSECTOR has bad sectors (the first: 1234): 1",
		"warn disk_test /dev/nvme SLOW is slow",
		"fail nics eth  runs at half duplex",
	}
	harness.Contains(t, strings.Join(got, "\n"), want...)
	if len(got) != len(want) {
		t.Errorf("got the findings %q, want only %d", got, len(want))
	}
	harness.Contains(t, service.CLI("show", vm.Node.Name).OK(t), "critical warning", "bad sectors", "is slow", "half duplex")
}

func startTests(service harness.Service, vm *lab.Server, tests, duration string) {
	service.Enrol(vm.Node, vm.MAC)
	service.CLI("inspect", vm.Node.Name, "--tests", tests, "--test-duration", duration).OK(service.T)
}

// awaitStatus also returns when the run ends, which its own deadline ensures.
func awaitStatus(service harness.Service, vm *lab.Server, isAwaited func(client.Status) bool) client.Status {
	for giveUp := time.Now().Add(2 * bootTime); time.Now().Before(giveUp); time.Sleep(250 * time.Millisecond) {
		if status := service.Status(vm.Node.Name); status.Finished || isAwaited(status) {
			return status
		}
	}
	service.T.Fatalf("%s is stuck: %+v", vm.Node.Name, service.Timeline(vm.Node.Name).Events)
	return client.Status{}
}

func findingsOf(service harness.Service, vm *lab.Server) findings.Node {
	service.Await(vm.Node.Name, run.Finished)
	reply := service.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+vm.Node.Name+"/findings", nil)
	return harness.Decode[findings.Node](service.T, reply.Body)
}
