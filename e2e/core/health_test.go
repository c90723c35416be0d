package core_test

import (
	"fmt"
	"net/http"
	"testing"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/inspection/findings"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

func TestHealthAndShortTests(t *testing.T) {
	t.Parallel()
	d := StartDev(t, "policies.source=examples", "inspection.test_silence=8s")
	servers := d.Simulate(sim.Options{Count: 12})
	for _, server := range servers {
		d.EnrolServer(server)
	}
	each := func(name string, test func(t *testing.T, s Service)) {
		t.Run(name, func(t *testing.T) { test(t, d.On(t)) })
	}
	each("readings, then tests", findDefects)
	each("a machine that dies", func(t *testing.T, s Service) { dieDuringATest(t, s, servers[0]) })
	each("abort", func(t *testing.T, s Service) { abortATest(t, s, servers[1]) })
	each("an agent that cannot test", func(t *testing.T, s Service) { cannotTest(t, s) })
	each("bad requests", askForBadTests)
}

func fleetFindings(t *testing.T, s Service) (lines []string) {
	t.Helper()
	for _, n := range Decode[findings.Fleet](t, s.API(http.StatusOK, http.MethodGet, "/v1/fleet/findings", nil).Body).Nodes {
		for _, f := range n.Findings {
			lines = append(lines, fmt.Sprint(n.Node, " ", f.Severity, " ", f.Check, " ", f.Part))
		}
	}
	return lines
}

func findDefects(t *testing.T, s Service) {
	const worn, narrow = "sim-004 warn smart /dev/nvme1n1", "sim-012 fail pci_links 0000:e1:00.0 NVIDIA A100"
	Contains(t, s.CLI("inspect", "--all", "--wait").OK(t), "is worn: 93%", "runs on 8 of its 16 lanes")
	want(t, "findings", fleetFindings(t, s), []string{worn, narrow})

	all := []string{worn, "sim-007 fail disk_test /dev/sdd", "sim-010 warn disk_test /dev/sdf", narrow}
	Contains(t, s.CLI("inspect", "--all", "--tests", "disk, CPU", "--test-duration", "1s", "--wait").OK(t), "SIM00007D4", "has bad sectors", "is slow")
	want(t, "findings after the tests", fleetFindings(t, s), all)
	s.CLI("inspect", "sim-007", "sim-010", "--wait").OK(t)
	s.CLI("reapply", "sim-007", "--wait").OK(t)
	want(t, "findings after a run without tests", fleetFindings(t, s), all)

	Contains(t, s.CLI("show", "sim-007").OK(t), "fail: /dev/sdd (SIM00007D4) has bad sectors", "Not measured", "behind a RAID controller")
	Contains(t, s.CLI("show", "sim-001").OK(t), "no findings")
	Contains(t, s.CLI("fleet", "health").OK(t), "4 of the 12")
	Contains(t, s.CLI("fleet", "health", "-o", "csv").OK(t), "sim-004,warn,/dev/nvme1n1,SIM00004D3,")
	Contains(t, s.CLI("fleet", "find", `some f in input.findings; f.check == "disk_test"`).OK(t), "sim-007", "sim-010")

	s.ReadBMC("sim-008")
	Contains(t, s.CLI("show", "sim-008").OK(t), "is rated Critical by the BMC")
}

// startMemoryTest returns once a test that would take an hour has begun.
func startMemoryTest(t *testing.T, s Service, name string) {
	s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+name+"/tests", map[string]any{"tests": []string{"memory", "disk"}, "seconds": 3600})
	Eventually(t, "the test to begin", func() bool {
		return Decode[client.Status](t, s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+name, nil).Body).Progress != nil
	})
	Contains(t, s.CLI("status", name).OK(t), "waiting", "memory test (1 of 2) at 0%")
}

func dieDuringATest(t *testing.T, s Service, server *sim.Server) {
	name := server.Node().Name
	startMemoryTest(t, s, name)
	server.StopRamdisk()
	Contains(t, s.AwaitError(name), "fell silent during the memory test")
	want(t, "power", server.Power(), node.PowerOff)
}

func abortATest(t *testing.T, s Service, server *sim.Server) {
	name := server.Node().Name
	startMemoryTest(t, s, name)
	s.CLI("abort", name).OK(t)
	want(t, "the error", s.AwaitError(name), run.AbortedText)
	want(t, "power", server.Power(), node.PowerOff)
}

func cannotTest(t *testing.T, s Service) {
	const mac = "52:54:00:aa:00:01"
	uuid := s.Enrol(node.Node{}, mac)
	s.CLI("inspect", uuid, "--tests", "cpu", "--manage-boot=false").OK(t)
	s.API(http.StatusAccepted, http.MethodPost, "/v1/continue", map[string]any{"inventory": map[string]any{
		"cpu":        map[string]any{"architecture": "x86_64", "count": 8},
		"interfaces": []any{map[string]any{"name": "eth0", "mac_address": mac}},
	}})
	s.Await(uuid, run.Finished)
	found := s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+uuid+"/findings", nil)
	Contains(t, string(found.Body), `"check":"cpu_test"`, "this ramdisk cannot run tests")
}

func askForBadTests(t *testing.T, s Service) {
	for message, args := range map[string][]string{
		`there is no test "gpu"`:        {"--tests", "cpu,gpu"},
		"no test is named":              {"--tests", ""},
		"a test can run for 1s to 8h":   {"--tests", "cpu", "--test-duration", "9h"},
		"--test-duration needs --tests": {"--test-duration", "1m"},
		"leave out --tests":             {"--tests", "cpu", "--method", "bmc"},
	} {
		result := s.CLI(append([]string{"inspect", "sim-003"}, args...)...)
		want(t, "exit status", result.Status, 1)
		Contains(t, result.Stderr, message)
	}
	reply := s.API(http.StatusBadRequest, http.MethodPost, "/v1/introspection/sim-003/tests", map[string]any{"tests": []string{"cpu"}, "seconds": -1})
	Contains(t, string(reply.Body), "a test can run for")
}
