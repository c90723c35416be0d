package policies_test

import (
	"fmt"
	"testing"

	"muster/internal/platform/cputime"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/inventorytest"
	"muster/policies"
)

// hundredRules have three conditions and two actions each. All evaluate every condition, and half match.
func hundredRules() []string {
	bodies := make([]string, 100)
	for i := range bodies {
		bodies[i] = fmt.Sprintf(`{"conditions": [
			{"field": "inventory.disks[*].size", "op": "gt", "value": %[1]d, "multiple": "all"},
			%[2]s,
			{"field": "memory_mb", "op": %[3]q, "value": 4096}], "actions": [
			{"action": "set-capability", "name": "rule%[1]d", "value": "yes"},
			{"action": "set-attribute", "path": "/extra/rule%[1]d", "value": "{data[inventory][system_vendor][serial_number]}"}]}`,
			i, []string{
				`{"field": "inventory.cpu.flags", "op": "contains", "value": "avx2"}`,
				`{"field": "inventory.system_vendor.product_name", "op": "matches", "value": "PowerEdge R\\d+.*"}`,
				`{"field": "node://driver_info.ipmi_password", "op": "is-empty"}`,
				`{"field": "pci_devices[*].vendor_id", "op": "eq", "value": "1022"}`,
				`{"field": "inventory.bmc_address", "op": "in-net", "value": "0.0.0.0/0"}`,
			}[i%5], []string{"ge", "lt"}[i%2])
	}
	return bodies
}

// BenchmarkHundredRules judges a real 150 KB report, and applies and traces the effects.
func BenchmarkHundredRules(b *testing.B) {
	set, name := ruleSet(b, hundredRules()...), "dell-r6525-nvme-infiniband"
	in := processed(b, inventorytest.Samples(b)[name], false)
	published := inventorytest.Published(b)[name]
	in.Legacy = func() jsondoc.Object { return published }
	var v policies.Judgement
	defer cputime.Report(b)()
	for b.Loop() {
		v = judge(b, set, in)
	}
	same(b, []int{len(v.Failures), len(v.Node.Extra), len(v.Trace.Unmatched)}, []int{0, 50, 50})
}

// BenchmarkExamples includes decoding the inventory.
func BenchmarkExamples(b *testing.B) {
	set, in := shipped(b), processed(b, shared(b, "captured/ipa-callback.json"), false)
	defer cputime.Report(b)()
	for b.Loop() {
		judge(b, set, in)
	}
}
