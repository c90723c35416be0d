package policies_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/gittest"
	"muster/policies"
)

const report = `{"inventory": {"cpu": {"count": 32}, "hostname": "h1", "disks": [{"size": 10}, {"size": 960197124096}]}, "error": null}`

var everyOutput = policy(
	`capabilities["profile"] := "compute"`,
	`capabilities["cpus"] := input.inventory.cpu.count`,
	`traits contains "CUSTOM_A"`,
	`attributes["/extra/site/rack"] := "r1"`,
	`attributes["extra/owner"] := "policy"`,
	`attributes["/resource_class"] := "large"`,
	`appends["/extra/matched"] contains "compute"`,
	`appends["/extra/made/list"] contains disk.size if some disk in input.inventory.disks`,
	`warn contains "odd"`,
)

// again is the node's next run, with the owned effects read back from storage.
func again(t testing.TB, in policies.Input, v policies.Judgement) policies.Input {
	t.Helper()
	in.Node, in.Owned = v.Node.Clone(), nil
	if err := json.Unmarshal([]byte(stored(v.Owned)), &in.Owned); err != nil {
		t.Fatal(err)
	}
	return in
}

func stored(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func steps(v policies.Judgement) (lines []string) {
	for _, step := range v.Trace.Steps {
		lines = append(lines, string(step.Result)+" "+step.String()+" by "+step.Place())
	}
	for _, undone := range v.Trace.Undone {
		lines = append(lines, "undone "+undone.String())
	}
	return lines
}

func used(t testing.TB) policies.Input {
	in := input(t, report)
	in.Node.Extra = object(t, `{"owner": "ops", "matched": ["manual"]}`)
	in.Node.Properties["capabilities"] = "profile:old,boot_mode:uefi"
	return in
}

func TestEachOutputIsAppliedAndTracedToItsLine(t *testing.T) {
	in := used(t)
	v := judge(t, load(t, everyOutput), in)
	same(t, v.Node.Extra, object(t, `{"site": {"rack": "r1"}, "owner": "policy", "matched": ["manual", "compute"], "made": {"list": [10, 960197124096]}}`))
	same[any](t, v.Node.Properties["capabilities"], "profile:compute,boot_mode:uefi,cpus:32")
	same(t, v.Node.Traits, []string{"CUSTOM_A"})
	same(t, v.Node.Text("resource_class"), "large")
	same(t, v.Revision, everyOutput.Digest())
	same(t, steps(v), []string{
		`reported warn: odd by policy muster.p (p.rego:10)`,
		`changed /extra/owner = "policy" by policy muster.p (p.rego:6)`,
		`changed /extra/site/rack = "r1" by policy muster.p (p.rego:5)`,
		`changed /resource_class = "large" by policy muster.p (p.rego:7)`,
		`changed /extra/made/list += 10 by policy muster.p (p.rego:9)`,
		`changed /extra/made/list += 960197124096 by policy muster.p (p.rego:9)`,
		`changed /extra/matched += "compute" by policy muster.p (p.rego:8)`,
		`changed capability cpus = "32" by policy muster.p (p.rego:3)`,
		`changed capability profile = "compute" by policy muster.p (p.rego:2)`,
		`changed trait CUSTOM_A by policy muster.p (p.rego:4)`,
	})
	same(t, in.Node, used(t).Node)
}

func TestEffectsNoLongerAskedForAreUndone(t *testing.T) {
	in := used(t)
	v := judge(t, load(t, nil), again(t, in, judge(t, load(t, everyOutput), in)))
	same(t, v.Node.Document(), in.Node.Document())
	same(t, len(v.Trace.Undone), 9)
	same(t, v.Owned, nil)
}

func TestAnOperatorsLaterEditIsNotUndone(t *testing.T) {
	in := used(t)
	in.Node.Traits = []string{"CUSTOM_A"}
	next := again(t, in, judge(t, load(t, everyOutput), in))
	next.Node.Extra = object(t, `{"site": {"rack": "r1", "row": 4}, "owner": "me", "matched": ["compute", "later"]}`)
	next.Node.Properties["capabilities"] = "profile:mine,cpus:32"
	v := judge(t, load(t, nil), next)
	same(t, v.Node.Extra, object(t, `{"site": {"row": 4}, "owner": "me", "matched": ["later"]}`))
	same[any](t, v.Node.Properties["capabilities"], "profile:mine")
	same(t, v.Node.Traits, []string{"CUSTOM_A"})
}

func TestSetIfAbsentIsStable(t *testing.T) {
	set, in := load(t, policy(`attributes["/extra/a"] := 1 if not input.node.extra.a`)), input(t, report)
	v := judge(t, set, again(t, in, judge(t, set, in)))
	same(t, steps(v), []string{"unchanged /extra/a = 1 by policy muster.p (p.rego:2)"})
	same(t, v.Node.Extra, object(t, `{"a": 1}`))
}

func TestWhatReachesANodeIsNeverUndone(t *testing.T) {
	in := input(t, report)
	first := judge(t, load(t, policy(`attributes := {"/name": "n2", "/driver": "redfish", "/driver_info/port": 1}`, `maintenance contains "why"`)), in)
	v := judge(t, load(t, nil), again(t, in, first))
	same(t, v.Node.Document(), node.Node{UUID: nodeUUID, Name: "n2", Driver: "redfish", DriverInfo: object(t, `{"port": 1}`),
		Maintenance: true, MaintenanceReason: "policy muster.p: why"}.Document())
}

func TestAFailedNodeGetsOnlyMaintenance(t *testing.T) {
	in := used(t)
	next := again(t, in, judge(t, load(t, everyOutput), in))
	v := judge(t, load(t, policy(`fail contains "bad"`, `traits contains "CUSTOM_B"`, `maintenance contains "look"`)), next)
	want := next.Node.Clone()
	want.Maintenance, want.MaintenanceReason = true, "policy muster.p: look"
	same(t, v.Node, want)
	same(t, v.Owned, next.Owned)
	same(t, v.Failures, []string{"policy muster.p: bad"})
	mentions(t, strings.Join(steps(v), "\n"), "withheld trait CUSTOM_B")
}

func TestMistakesFailTheRunByName(t *testing.T) {
	for rule, want := range map[string]string{
		`fail := input.node.name`:                               "p.rego:2: fail is of type string",
		`fail := input.node.maintenance`:                        "p.rego:2: fail is of type boolean",
		`warn contains 4`:                                       "warn has an entry that is of type number",
		`traits := input.node.extra`:                            "traits is of type object",
		`traits contains "gpu"`:                                 `p.rego:2: trait "gpu" is not valid`,
		`capabilities := {x | x := "a"}`:                        "capabilities is of type set",
		`capabilities["a"] := null`:                             `capabilities gives "a" a value that is of type null`,
		`capabilities["a"] := "b,c:d"`:                          "no commas",
		`appends["/extra/a"] := "b"`:                            `appends gives "/extra/a" a value that is of type string`,
		`appends["/name"] contains "b"`:                         "it is not a list",
		`attributes["/extras/a"] := 1`:                          `the nearest is "extra"`,
		`attributes["/provision_state"] := "active"`:            "cannot be set",
		`attributes["/name"] := "two words"`:                    `name "two words" is not valid`,
		`attributes["/owner/a"] := 1`:                           "owner must be text",
		`attributes["/driver"] := null`:                         "needs a driver",
		`attributes["/driver_info"] := input.node.driver_info`:  "would be set to the mask",
		`warn contains "x" if to_number("a") > 1`:               "p.rego:2: to_number",
		`attributes["/extra/a"] := n if some n in [1, 2]`:       "produced conflicting values",
		`attributes["/driver_info/password"] := {"$secret": 1}`: "must be the whole value",
	} {
		in := input(t, report)
		in.Node.DriverInfo["ipmi_password"] = "hunter2"
		files := policy(rule)
		files["a.rego"] = "package muster.a\nattributes[\"/description\"] := \"set first\""
		v := judge(t, load(t, files), in)
		mentions(t, strings.Join(v.Failures, "\n"), "policy muster.p: ", want)
		same(t, v.Node, in.Node)
	}
}

func TestPoliciesThatDisagreeAreBothNamed(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		conflict bool
	}{
		{`capabilities["k"] := "1"`, `capabilities["k"] := "2"`, true},
		{`capabilities["k"] := "1"`, `capabilities["k"] := 1`, false},
		{`attributes["/extra/k"] := 1`, `attributes["extra/k"] := 2`, true},
		{`attributes["/extra/k"] := {"x": 1}`, `attributes["/extra/k/x"] := 2`, true},
		{`attributes["/extra/k"] := 1`, `attributes["/extra/k/x"] := 2`, true},
		{`attributes["/extra/k"] := {"x": 1}`, `attributes["/extra/k/y"] := 2`, false},
		{`attributes["/extra/k"] := 1`, `attributes["/extra/k2"] := 2`, false},
	} {
		v := judge(t, load(t, policies.Files{"a.rego": "package muster.a\n" + c.a, "b.rego": "package muster.b\n" + c.b}), input(t, report))
		if c.conflict {
			mentions(t, strings.Join(v.Failures, "\n"), "muster.a: a.rego:2", "muster.b (b.rego:2)")
		} else {
			same(t, v.Failures, nil)
		}
	}
}

func TestInput(t *testing.T) {
	set := load(t, policy(`attributes["/extra/saw"] := [input.node.driver_info, input.ports[0].address, input.plugin_data, input.previous, input.changes]`))
	in := input(t, report)
	in.Node.DriverInfo["ipmi_password"] = "hunter2"
	in.Ports = []node.Port{{Address: "52:54:00:00:00:01"}}
	same(t, stored(judge(t, set, in).Node.Extra["saw"]), `[{"ipmi_password":"******"},"52:54:00:00:00:01",{"error":null},null,[]]`)
	in.Previous, in.Changes = inventory.Document([]byte(`{"cpu": {"count": "4"}}`)), []string{"b"}
	mentions(t, stored(judge(t, set, in).Node.Extra["saw"]), `{"cpu":{"count":4}},["b"]]`)
}

func TestAReportsSecretsAreNotInTheInput(t *testing.T) {
	sent, err := inventory.Parse([]byte(`{"inventory": {"cmdline": "ro rootpwd=hunter2", "bmc": {"password": "hunter2"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	in := input(t, report)
	in.SetReports(sent, sent)
	saw := judge(t, load(t, policy(`attributes["/extra/saw"] := [input.inventory, input.previous]`)), in).Node.Extra["saw"].([]any)
	for _, hardware := range append(saw, sent.Legacy(nil)["inventory"], inventory.Document(sent.RawInventory)) {
		same(t, stored(hardware), `{"bmc":{"password":"******"},"cmdline":"ro rootpwd=******"}`)
	}
}

func TestSecrets(t *testing.T) {
	options := policies.Options{SecretsDir: gittest.Write(t, t.TempDir(), map[string]string{"dell-bmc": "hunter2\n"})}
	in := input(t, `{"inventory": {"bmc_address": "10.0.0.7", "system_vendor": {"manufacturer": "Dell Inc."}}}`)
	in.Node.AutoDiscovered = true
	same(t, judge(t, shipped(t), in).Node.DriverInfo, jsondoc.Object{})

	v := judge(t, shipped(t).With(options), in)
	same(t, v.Node.DriverInfo, jsondoc.Object{"ipmi_address": "10.0.0.7", "ipmi_username": "root", "ipmi_password": "hunter2"})
	if kept := stored(v.Trace) + stored(v.Owned); strings.Contains(kept, "hunter2") {
		t.Errorf("the secret is stored: %s", kept)
	}
	for rule, want := range map[string]string{
		`attributes["/extra/password"] := {"$secret": "dell-bmc"}`:                   "the API would show it",
		`attributes["/driver_info/ipmi_address"] := {"$secret": "dell-bmc"}`:         "the API would show it",
		`attributes["/driver_info/ipmi_password"] := {"$secret": "other"}`:           "has no such file",
		`attributes["/driver_info/ipmi_password"] := {"$secret": "../001/dell-bmc"}`: "has no such file",
	} {
		mentions(t, stored(judge(t, load(t, policy(rule)).With(options), in).Failures), want)
	}
}

func TestSecretsOutsideDriverInfoAreUndoneButNotStored(t *testing.T) {
	in := input(t, `{"cmdline": "quiet rootpwd=hunter2"}`)
	in.Node.Extra["old_token"] = "hunter2"
	v := judge(t, load(t, policy(`attributes := {"/extra/cmdline": input.plugin_data.cmdline, "/extra/old_token": "new"}`, `warn contains input.plugin_data.cmdline`)), in)
	if kept := stored([]any{v.Trace, v.Owned, v.Warnings}); strings.Contains(kept, "hunter2") {
		t.Errorf("the secret is stored: %s", kept)
	}
	same(t, judge(t, load(t, nil), again(t, in, v)).Node.Extra, jsondoc.Object{"old_token": "new"})
}

func TestConcurrentUse(t *testing.T) {
	set := shipped(t).With(policies.Options{Rules: program(t, `{"conditions": [{"field": "error", "op": "is-empty"}], "actions": [{"action": "add-trait", "name": "CUSTOM_R"}]}`)})
	in := input(t, report)
	want := judge(t, set, in)
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			got, _ := set.Judge(t.Context(), in)
			same(t, got, want)
		})
	}
	group.Wait()
}

func TestSearch(t *testing.T) {
	set, in := shipped(t), input(t, report)
	in.Node.DriverInfo["ipmi_password"] = "hunter2"
	for expression, want := range map[string]string{
		`input.inventory.cpu.count > 8`:                               `[{}]`,
		`input.inventory.cpu.count > 80`:                              `null`,
		`input.inventory.disks[_].size > 1`:                           `[{}]`,
		`some disk in input.inventory.disks; disk.size > 10`:          `[{"disk":{"size":960197124096}}]`,
		`n := data.lib.hardware.cpus; n > data.site.recommended.cpus`: `[{"n":32}]`,
		`x := input.node.driver_info.ipmi_password`:                   `[{"x":"******"}]`,
	} {
		search, err := set.Search(expression)
		if err != nil {
			t.Fatal(err)
		}
		got, err := search.Match(t.Context(), in)
		if err != nil || stored(got) != want {
			t.Errorf("%s: got %s, %v; want %s", expression, stored(got), err, want)
		}
	}
	for expression, want := range map[string]bool{
		`input.inventory.cpu`: false, `data.lib.hardware.memory_mb > 1`: false, `input.plugin_data.a`: true, `x := input`: true,
		`input[_].a`: true, `count(data.lib.hardware.gpus) > 0`: true, `data.muster[_].traits`: true, `[1 | input.plugin_data]`: true,
	} {
		if search, err := set.Search(expression); err != nil || search.Reads["plugin_data"] != want {
			t.Errorf("%s reads plugin_data: want %v, %v", expression, want, err)
		}
	}
	for _, expression := range []string{"", "input.", "input.inventry.cpu", "x > 1", "time.now_ns() > 0", "http.send({})"} {
		if _, err := set.Search(expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}
