package policy

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"muster/api/client"
	"muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/gittest"
)

type planReply = client.PlanResult

func TestPlanForetellsARealRun(t *testing.T) {
	site := gittest.Write(t, t.TempDir(), map[string]string{"p.rego": "package muster.p\ntraits contains \"CUSTOM_OLD\" if print(\"judging\", input.node.name)"})
	dev := harness.StartDev(t, "policies.source="+site, "policies.poll_period=1h")
	large, small := enrol(dev.Service, 1), enrol(dev.Service, 2)
	small.memoryMB, small.vendor = 8192, "=1+1"
	before := large.inspected()
	small.inspected()
	enrol(dev.Service, 3)

	t.Run("progress", func(t *testing.T) {
		for query, want := range map[string]bool{"": false, "?progress=true": true} {
			reply := dev.On(t).API(http.StatusOK, http.MethodPost, "/v1/fleet/find"+query, `{"expression": "true"}`)
			if got := strings.Contains(string(reply.Body), `{"progress":{"done":1,"total":2}}`); got != want || !json.Valid(reply.Body) {
				t.Errorf("with the query %q: %s", query, reply.Body)
			}
		}
	})
	t.Run("find", func(t *testing.T) {
		s := dev.On(t)
		found := s.CLI("fleet", "find", `mb := input.inventory.memory.physical_mb; mb < 10000; mac := input.ports[_].address`).OK(t)
		harness.Contains(t, found, "n2    52:54:00:00:00:02  8192", "1 of 2 inspected nodes")
		harness.Contains(t, s.CLI("fleet", "find", "v := input.inventory.system_vendor.manufacturer", "-o", "csv").OK(t), "n1,Dell Inc.", "n2,'=1+1")
		harness.Contains(t, s.CLI("fleet", "find", `input.plugin_data.root_disk.name == "/dev/sda"; input.node.name == "n1"`).OK(t), "n1\n", "1 of 2")
		harness.Contains(t, s.CLI("fleet", "find", `time.now_ns() > 0`).Stderr, "time.now_ns is not available")
		failing := s.CLI("fleet", "find", `to_number(input.node.name)`)
		equal(t, "exit status", failing.Status, 1)
		harness.Contains(t, failing.Stderr, "2 nodes", "n1: to_number")
	})

	t.Run("help for authors", func(t *testing.T) {
		s := dev.On(t)
		harness.Contains(t, s.CLI("policy", "explain", "n1").OK(t), "p.rego:2  judging n1")
		input := harness.Decode[struct {
			Node      struct{ Traits []string }
			Inventory inventory.Inventory
		}](t, s.CLI("policy", "input", "n2").OK(t))
		equal(t, "the input, with the policy's own trait undone", []any{input.Inventory.Memory.PhysicalMB, input.Node.Traits}, "[8192 []]")
		harness.Contains(t, s.CLI("policy", "input", "n3").Stderr, "no inspection data is stored")
		mistyped := gittest.Write(t, t.TempDir(), map[string]string{"p.rego": `package muster.p
warn contains "x" if { print(input.inventory.memory.physical_mb); input.inventory.cpu.cuont < 8 }`})
		harness.Contains(t, s.CLI("policy", "plan", mistyped).OK(t), "n2    p.rego:2  8192",
			"Warning: p.rego:2: no node has input.inventory.cpu.cuont; the nearest is input.inventory.cpu.count")
	})

	t.Run("export", func(t *testing.T) {
		s := dev.On(t)
		harness.Contains(t, s.CLI("fleet", "export", "servers").OK(t), "node,uuid,rack,verdict,maker", ",pass,Dell Inc.,", ",pass,'=1+1,", "\nn3,")
		harness.Contains(t, s.CLI("fleet", "export", "parts", "n2", "-o", "jsonl").OK(t), `"kind":"disk","name":"/dev/sda"`)
		refused := s.CLI("fleet", "export", "netbox-devices", "--role", "Server")
		equal(t, "a refused export", []any{refused.Status, refused.Stdout}, "[1 ]")
		harness.Contains(t, refused.Stderr, "NetBox needs a site for node n1; give --site")
		s.CLI("node", "set", "n2", "--extra", "device_type=R1").OK(t)
		harness.Contains(t, s.CLI("fleet", "export", "netbox-manufacturers").Stderr, "import -o json instead", "no inventory are left out: n3")
		makers := harness.Decode[[]struct{ Name string }](t, s.CLI("fleet", "export", "netbox-manufacturers", "n2", "-o", "json").OK(t))
		equal(t, "the maker in JSON", makers[0].Name, "=1+1")
	})

	candidate := map[string]string{"p.rego": `package muster.p
fail contains "too small" if input.inventory.memory.physical_mb < data.least
capabilities["size"] := "large"`, "data.yaml": "least: 10000"}
	dir := gittest.Write(t, t.TempDir(), candidate)
	harness.Contains(t, strings.Join(strings.Fields(dev.CLI("policy", "plan", dir).OK(t)), " "),
		`n1 set policy muster.p (p.rego:3) capability size = "large"`, "n1 undone policy muster.p (p.rego:2) trait CUSTOM_OLD",
		"n2 failed policy muster.p (p.rego:2) fail: too small", "1 set policy muster.p (p.rego:3) capability size",
		"1 would change, 1 would fail, 0 would stay as they are, 0 could not be judged, 1 have no inventory")
	equal(t, "the node after a plan", dev.Node("n1").Document(), before.Document())
	harness.Contains(t, dev.CLI("policy", "plan", gittest.Write(t, t.TempDir(), map[string]string{"p.rego": "package muster.p\nfail contains x"})).Stderr, "p.rego:2")

	// An edit made while the service is down counts from the first run.
	gittest.Write(t, site, candidate)
	dev.Restart()
	after := large.inspected()
	equal(t, "the real run", []any{after.Properties["capabilities"], after.Traits}, "[size:large []]")
	dev.Inspect(small.name, small.report())
	equal(t, "the real failure", dev.AwaitError(small.name), "policy muster.p: too small")
	totals := harness.Decode[planReply](t, dev.CLI("policy", "plan", dir, "-o", "json").OK(t)).Totals
	equal(t, "changed, failed, unchanged", []int{totals.Changed, totals.Failed, totals.Unchanged}, []int{0, 1, 1})
}

func TestALostDiskPutsTheNodeInMaintenance(t *testing.T) {
	dev := harness.StartDev(t, "policies.source=examples")
	servers := dev.Simulate(sim.Options{Count: 2, LoseDisk: true})
	var nodes []node.Node
	for _, server := range servers {
		dev.EnrolServer(server)
	}
	for range 2 {
		nodes = nil
		for _, server := range servers {
			dev.Begin(server.Node().Name)
		}
		for _, server := range servers {
			dev.Await(server.Node().Name, run.Finished)
			nodes = append(nodes, dev.Node(server.Node().Name))
		}
	}
	equal(t, "maintenance", []bool{nodes[0].Maintenance, nodes[1].Maintenance}, []bool{false, true})
	harness.Contains(t, nodes[1].MaintenanceReason, "policy muster.drift: disk ", "removed")
	harness.Contains(t, dev.CLI("fleet", "find", "some change in input.changes; change.lost").OK(t), nodes[1].Name, "1 of 2")
}
