package policies_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/policies"
)

func printed(j policies.Judgement) (lines []string) {
	for _, p := range j.Trace.Printed {
		lines = append(lines, fmt.Sprintf("%s:%d %s", p.File, p.Line, p.Text))
	}
	return lines
}

func TestPrintShowsInTheTraceWithoutSecrets(t *testing.T) {
	files := policy(
		`traits contains "CUSTOM_A" if {`,
		`print("cpus", input.inventory.cpu.count, input.inventory.nothing)`,
		`print(input.node.driver_info, {"api_token": "literal"})`,
		`print(data.account.password, "https://user:in-url@bmc.example")`,
		`print(to_number(input.inventory.hostname))`,
		`}`)
	files["data.yaml"] = "account: {password: from-data}"
	in := input(t, report)
	in.Node.DriverInfo["ipmi_password"] = "of-the-node"
	j := judge(t, load(t, files), in)
	same(t, printed(j), []string{
		"p.rego:3 cpus 32 <undefined>",
		`p.rego:4 {"ipmi_password": "******"} {"api_token": "******"}`,
		"p.rego:5 ****** https://user:******@bmc.example",
		"p.rego:6 <undefined>",
	})
	same(t, j.Failures, nil)
	same(t, j.Node.Traits, []string{"CUSTOM_A"})

	outside := judge(t, load(t, policy(`warn contains "x" if { print(1); to_number(input.inventory.hostname) }`)), in)
	mentions(t, strings.Join(outside.Failures, ""), "p.rego:2", "to_number")
}

func TestPrintIsBounded(t *testing.T) {
	in := input(t, report)
	in.PluginData["many"] = make([]any, 80)
	in.PluginData["long"] = strings.Repeat("é", 9000)
	j := judge(t, load(t, policy(`warn contains "x" if { some _ in input.plugin_data.many; print(input.plugin_data.long); false }`)), in)
	same(t, []int{len(j.Trace.Printed), j.Trace.PrintsDropped}, []int{50, 30})
	same(t, j.Trace.Printed[0].Text, strings.Repeat("é", 500)+"...")
}

func TestAFailingTestShowsWhatItPrinted(t *testing.T) {
	files := policy(`warn contains "x" if { print("saw", input.node); false }`)
	files["p_test.rego"] = "package muster.p\n" +
		`test_fails if count(warn) == 1 with input as {"node": {"password": "hidden"}}` + "\n" + `test_passes if print("quiet")`
	_, err := policies.Check(t.Context(), files)
	same(t, fmt.Sprint(err), "p_test.rego:2: test_fails failed\n"+`  p.rego:2: saw {"password": "******"}`)
}

func TestInputIsWhatAPolicyGets(t *testing.T) {
	set := load(t, policy(`attributes["/extra/input"] := input`, `traits contains "CUSTOM_OWNED"`))
	in := input(t, report)
	in.Node.DriverInfo["ipmi_password"] = "of-the-node"
	in = again(t, in, judge(t, set, in))
	shown, err := set.Input(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	if got := judge(t, set, in).Node.Extra["input"]; !jsondoc.Equal(object(t, stored(got)), object(t, stored(shown))) {
		t.Errorf("the policy got %s, and Input shows %s", stored(got), stored(shown))
	}
	mentions(t, stored(shown), `"ipmi_password":"******"`, `"traits":[]`)
}

func unknownPaths(t *testing.T, set *policies.Set, inputs ...policies.Input) (found []string) {
	t.Helper()
	check := policies.NewPathCheck(set.InputPaths())
	for _, in := range inputs {
		if err := check.Observe(in); err != nil {
			t.Fatal(err)
		}
	}
	for _, unknown := range check.Unknown() {
		found = append(found, unknown.String())
	}
	return found
}

func TestPathsThatNoNodeHas(t *testing.T) {
	const size = "input.inventory.disks[_].sise; the nearest is input.inventory.disks[_].size"
	const count = "input.inventory.cpu.cuont; the nearest is input.inventory.cpu.count"
	first, second := input(t, report), input(t, `{"inventory": {}, "vendor": {"rare": 1, "none": null, "empty": [], "by_nic": {"eno1": {"port": 1}}}}`)
	for rules, want := range map[string]string{
		`warn contains "x" if input.inventory.cpu.cuont < 8`:                                           "2: no node has " + count,
		`warn contains sprintf("%d", [input.inventory.cpu.cuont])`:                                     "2: no node has " + count,
		`warn contains "x" if not input.inventory.cpu.cuont`:                                           "2: no node has " + count,
		"import input.inventory as inv\nwarn contains \"x\" if inv.cpu.cuont":                          "3: no node has " + count,
		"warn contains \"x\" if {\ni := input.inventory\nc := i.cpu\nc.cuont }":                        "5: no node has " + count,
		"cpu := input.inventory.cpu\nwarn contains \"x\" if cpu.cuont":                                 "3: no node has " + count,
		"n := 1 if { false } else := input.inventory.cpu.cuont\nwarn contains \"x\" if n":              "2: no node has " + count,
		"warn contains \"x\" if {\nsome d in input.inventory.disks\nd.sise > 1 }":                      "4: no node has " + size,
		`warn contains "x" if input.inventory.disks[0].sise`:                                           "2: no node has " + size,
		`warn contains "x" if { every d in input.inventory.disks { d.sise } }`:                         "2: no node has " + size,
		`warn contains "x" if sum([d.sise | some d in input.inventory.disks]) > 1`:                     "2: no node has " + size,
		"big contains d if some d in input.inventory.disks\nwarn contains \"x\" if big[_].sise":        "3: no node has " + size,
		"all_ := [d | some d in input.inventory.disks]\nwarn contains d.sise if some d in all_":        "3: no node has " + size,
		`warn contains "x" if input.inventory.disks.size`:                                              "2: no node has input.inventory.disks.size; the nearest is input.inventory.disks[_].size",
		"c := input.inventory.cpus\nwarn contains \"x\" if c.count":                                    "2: no node has input.inventory.cpus; the nearest is input.inventory.cpu",
		`warn contains "x" if { some c in input.changes; c.lots }`:                                     "2: no node has input.changes[_].lots; the nearest is input.changes[_].lost",
		`warn contains "x" if input.plugin_data.vendor.by_nic[_].prot`:                                 "2: no node has input.plugin_data.vendor.by_nic[_].prot; the nearest is input.plugin_data.vendor.by_nic[_].port",
		`warn contains "x" if input.node.extra["rack-unit"]`:                                           `2: no node has input.node.extra["rack-unit"]`,
		`warn contains "x" if input.plugin_data.vendor.rare`:                                           "",
		`warn contains "x" if input.plugin_data.vendor.none.below`:                                     "",
		`warn contains "x" if input.plugin_data.vendor.empty[_].below`:                                 "",
		`warn contains "x" if { input.previous.cpu.count; input.inventory.gpus[_].model }`:             "",
		`warn contains "x" if { some f in input.findings; not f.accepted }`:                            "",
		`warn contains "x" if { d := object.union(input.inventory.cpu, {"mine": 1}); d.mine }`:         "",
		"c := input.inventory.cpu if { false } else := {\"mine\": 1}\nwarn contains \"x\" if c.mine":   "",
		`warn contains "x" if { some d in input.inventory.disks; some k, _ in d; d[k]; count(k) > 1 }`: "",
	} {
		got := strings.TrimPrefix(strings.Join(unknownPaths(t, load(t, policy(rules)), first, second), "\n"), "p.rego:")
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", rules, got, want)
		}
	}
	same(t, unknownPaths(t, load(t, policy(`warn contains "x" if input.inventory.cpu.cuont`))), nil)
}
