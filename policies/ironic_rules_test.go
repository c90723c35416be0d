package policies_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/rules"
)

const (
	portUUID     = "7c0c1f0e-5a55-4d0b-9f0a-3f1d2b4c5e6f"
	ironicReport = `{"inventory": {"cpu": {"count": 4, "flags": ["vmx", "sse"]}, "hostname": "ax", "none": null, "disks": [], "yes": "YES",
		"bmc_address": "192.0.2.7", "speed": 2.0}, "kept": {"list": [1]}}`
)

// ironicSet has the rules of one file, which are named r.inspection-rules.json#1 and on.
func ironicSet(t *testing.T, bodies ...string) *policies.Set {
	t.Helper()
	return withIronicRules(t, policies.Files{"r.inspection-rules.json": "[" + strings.Join(bodies, ",") + "]"}, nil)
}

func withIronicRules(t *testing.T, files policies.Files, older *rules.Program) *policies.Set {
	t.Helper()
	all, err := files.IronicRules()
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := rules.CompileIronic(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	return load(t, files).With(policies.Options{IronicRules: compiled, Rules: older})
}

func ironicInput(t *testing.T) policies.Input {
	in := input(t, ironicReport)
	in.Node.Properties = object(t, `{"cpu_arch": "x86_64", "capabilities": "a:1,b:2"}`)
	in.Node.Extra = object(t, `{"list": ["x"], "text": "t"}`)
	in.Node.DriverInfo["ipmi_password"] = "hunter2"
	in.Node.Traits = []string{"CUSTOM_OLD"}
	in.Ports = []node.Port{{UUID: portUUID, NodeUUID: nodeUUID, Address: "52:54:00:00:00:01", Extra: object(t, `{"old": 1}`)}}
	return in
}

func TestIronicConditions(t *testing.T) {
	const yes, no, fails = "matches", "does not match", "fails"
	for _, c := range []struct{ op, args, more, want string }{
		{"eq", `{"values": ["{node.driver}", "ipmi"]}`, ``, yes}, {"!eq", `[["{node.driver}", "ipmi"]]`, ``, no},
		{"eq", `[["{node.properties[cpu_arch]}", "x86_64", "x86_64"]]`, ``, yes}, {"eq", `["a", "a"]`, ``, fails},
		{"eq", `[["{inventory[cpu][count]}", 4]]`, ``, no}, {"lt", `[["{inventory[cpu][count]}", 4]]`, ``, fails},
		{"eq", `{"values": ["{inventory[cpu][count]}", 4], "force_strings": true}`, ``, yes},
		{"lt", `[[10, 9], true]`, ``, yes}, {"lt", `[[10, 9]]`, ``, no}, {"gt", `[[3, 2, 1]]`, ``, yes}, {"gt", `[[3, 1, 2]]`, ``, no},
		{"eq", `[[1, 1.0, true]]`, ``, yes}, {"lt", `[[1]]`, ``, yes}, {"gt", `[[]]`, ``, yes},
		{"eq", `[["{inventory[speed]} {inventory[cpu][flags]} {inventory[none]}", "2.0 ['vmx', 'sse'] None"]]`, ``, yes},
		{"one-of", `["{inventory[hostname]!r} {inventory[speed]:.2f} {{}}", ["'ax' 2.00 {}"]]`, ``, yes},
		{"one-of", `["{inventory.hostname}", ["{inventory.hostname}"]]`, ``, yes}, {"one-of", `["{inventory[cpu][count]}", [4]]`, ``, no},
		{"one-of", `["{node.driver_info[ipmi_password]}", ["******"]]`, ``, yes}, {"one-of", `["a", "abc"]`, ``, fails},

		{"is-empty", `["{inventory[none]}"]`, ``, yes}, {"is-empty", `["{inventory[disks]}"]`, ``, yes}, {"is-empty", `[{}]`, ``, yes},
		{"is-empty", `["{inventory[absent][x]}"]`, ``, yes}, {"!is-empty", `["{absent}"]`, ``, no}, {"is-empty", `[0]`, ``, no},
		{"is-empty", `["{inventory[disks][0]}"]`, ``, no}, {"is-empty", `["{node.absent}"]`, ``, no},
		{"is-none", `[null]`, ``, yes}, {"is-none", `["{inventory[none]}"]`, ``, no},
		{"is-true", `["{inventory[yes]}"]`, ``, yes}, {"is-true", `[2]`, ``, yes}, {"is-true", `["1"]`, ``, no}, {"is-true", `[[1]]`, ``, no},
		{"is-false", `["{node.maintenance}"]`, ``, yes}, {"is-false", `[null]`, ``, yes}, {"is-false", `[0.0]`, ``, yes}, {"is-false", `["0"]`, ``, no},
		{"in-net", `["{inventory[bmc_address]}", "192.0.2.9/24"]`, ``, yes}, {"in-net", `["{inventory[bmc_address]}", "2001:db8::/32"]`, ``, no},
		{"in-net", `["{inventory[none]}", "192.0.2.0/24"]`, ``, fails}, {"in-net", `["192.0.2.1", "nonsense"]`, ``, fails},
		{"matches", `["{inventory[hostname]}", "a|b"]`, ``, yes}, {"matches", `["{inventory[hostname]}", "a"]`, ``, no},
		{"contains", `["{inventory[cpu][flags]}", "vmx", "surplus"]`, ``, yes}, {"contains", `["a", 1]`, ``, fails},

		{"eq", `[["{inventory[cpu][count]}", "{item}"]]`, `, "loop": [2, 4]`, yes},
		{"eq", `[["{inventory[cpu][count]}", 4]]`, `, "loop": ["forces strings"]`, yes},
		{"eq", `[["{inventory[cpu][count]}", 4]]`, `, "loop": []`, no},
		{"eq", `[["4", "{item}"]]`, `, "loop": [2, 4], "multiple": "all"`, no}, {"!eq", `[["4", "{item}"]]`, `, "loop": [2, 3], "multiple": "all"`, yes},
		{"eq", `[["4", "{item}"]]`, `, "loop": [2, 4], "multiple": "first"`, yes}, {"eq", `[["4", "{item}"]]`, `, "loop": [4, 2], "multiple": "last"`, no},
		{"eq", `[["{item[k]}", "v"]]`, `, "loop": {"k": "v"}`, yes},
		{"matches", `["{item}", "ax"]`, `, "loop": ["{inventory[hostname]}"]`, yes},
		{"matches", `["{item}", "a{2}"]`, `, "loop": ["aa"]`, yes}, {"contains", `["ax", "{item}"]`, `, "loop": ["^a"]`, yes},
		{"contains", `["ax", "{item}"]`, `, "loop": ["("]`, fails},
	} {
		condition := fmt.Sprintf(`{"op": %q, "args": %s%s}`, c.op, c.args, c.more)
		j := judge(t, ironicSet(t, `{"conditions": [`+condition+`], "actions": [{"op": "add-trait", "args": ["CUSTOM_YES"]}]}`), ironicInput(t))
		got := no
		if j.Failures != nil {
			got = fails
			mentions(t, j.Failures[0], "rule r.inspection-rules.json#1: condition 1: ")
		} else if slices.Contains(j.Node.Traits, "CUSTOM_YES") {
			got = yes
		}
		if got != c.want {
			t.Errorf("%s %s, want: %s %v", condition, got, c.want, j.Failures)
		}
	}
}

func TestIronicActions(t *testing.T) {
	const port = `"` + portUUID + `"`
	for _, c := range []struct{ op, args, path, want string }{
		{"set-attribute", `["/extra/a/b", "{inventory[cpu][count]}"]`, "node/extra/a", `{"b":"4"}`},
		{"set-attribute", `{"path": "extra.a", "value": {"{node.name}": [4.0, "{absent}"]}}`, "node/extra/a", `{"n1":[4.0,"{absent}"]}`},
		{"set-attribute", `["extra/a.b", null]`, "node/extra", `{"a.b":null,"list":["x"],"text":"t"}`},
		{"set-attribute", `["/extra/{item}", "{item}"], "loop": ["p", "q"]`, "node/extra", `{"list":["x"],"p":"p","q":"q","text":"t"}`},
		{"set-attribute", `["extra.a", {"k": "{item}", "l": ["{item}"]}], "loop": ["{node.name}"]`, "node/extra/a", `{"k":"n1","l":["{node.name}"]}`},
		{"set-attribute", `["{item[path]}", "{item[value]}"], "loop": {"path": "extra/a", "value": "{inventory[bmc_address]}"}`, "node/extra/a", `"192.0.2.7"`},
		{"set-attribute", `["driver", "redfish"]`, "node/driver", `"redfish"`},
		{"extend-attribute", `["extra.list", "x"]`, "node/extra/list", `["x","x"]`},
		{"extend-attribute", `["extra.list", "x", true]`, "node/extra/list", `["x"]`},
		{"extend-attribute", `["extra.new", [1]]`, "node/extra/new", `[[1]]`},
		{"del-attribute", `["/extra/list"]`, "node/extra", `{"text":"t"}`},
		{"del-attribute", `["name"]`, "node/name", `null`},
		{"set-capability", `["a", "{node.driver}"]`, "node/properties/capabilities", `"a:ipmi,b:2"`},
		{"unset-capability", `["{item}"], "loop": ["a", "absent"]`, "node/properties/capabilities", `"b:2"`},
		{"add-trait", `["CUSTOM_{item}"], "loop": ["A", "B"]`, "node/traits", `["CUSTOM_OLD","CUSTOM_A","CUSTOM_B"]`},
		{"remove-trait", `["{item}"], "loop": ["CUSTOM_OLD", "CUSTOM_ABSENT"]`, "node/traits", `[]`},
		{"set-plugin-data", `{"path": "a/b.c", "value": "{node.name}", "plugin_data": {}}`, "data", `{"a/b":{"c":"n1"},"kept":{"list":[1]}}`},
		{"extend-plugin-data", `["kept.list", 1, {}]`, "data/kept/list", `[1,1]`},
		{"extend-plugin-data", `["kept.list", 1, true, {}]`, "data/kept/list", `[1]`},
		{"unset-plugin-data", `["{item}", {}], "loop": ["kept.list", "absent"]`, "data", `{"kept":{}}`},
		{"set-port-attribute", `[` + port + `, "physical_network", "net-{node.name}"]`, "ports/0/physical_network", `"net-n1"`},
		{"extend-port-attribute", `[` + port + `, "extra.tags", "t"]`, "ports/0/extra", `{"old":1,"tags":["t"]}`},
		{"del-port-attribute", `[` + port + `, "/extra/old"]`, "ports/0/extra/old", `null`},

		{"fail", `["no {node.name}"]`, "", "#1: no {node.name}"},
		{"log", `["m", "loud"]`, "", `level "loud"`},
		{"set-attribute", `["{{ /properties/cpu_model }}", 1]`, "", "a node has no field"},
		{"set-attribute", `[1, 1]`, "", "action 1: path must be text"},
		{"set-attribute", `["{item}", "active"], "loop": ["provision_state"]`, "", "cannot be set"},
		{"set-attribute", `["/driver_info/copy", "{node.driver_info[ipmi_password]}"]`, "", "would be set to the mask"},
		{"extend-attribute", `["extra.text", 1]`, "", "it is not a list"},
		{"del-attribute", `["extra.absent"]`, "", "cannot delete /extra/absent"},
		{"set-capability", `["a", 1]`, "", "value must be text"},
		{"add-trait", `["lower"]`, "", "action 1: "},
		{"extend-plugin-data", `["kept", 1]`, "", "it is not a list"},
		{"set-port-attribute", `["52:54:00:00:00:01", "extra.a", 1]`, "", "no port with the UUID"},
		{"set-port-attribute", `[` + port + `, "local_link_connection.odd", "x"]`, "", `has no key "odd"`},
		{"del-port-attribute", `[` + port + `, "extra.absent"]`, "", "cannot delete /extra/absent of port"},
	} {
		in := ironicInput(t)
		action := fmt.Sprintf(`{"op": %q, "args": %s}`, c.op, c.args)
		j := judge(t, ironicSet(t, always(action)), in)
		same(t, stored(in), stored(ironicInput(t)))
		if c.path == "" {
			mentions(t, strings.Join(j.Failures, ""), c.want)
			continue
		}
		result := object(t, stored(jsondoc.Object{"node": j.Node.Document(), "data": j.PluginData, "ports": j.Ports}))
		got, _ := jsondoc.ParsePointer(c.path).Get(result)
		if stored(got) != c.want || j.Failures != nil {
			t.Errorf("%s gives %s %v, want %s", action, stored(got), j.Failures, c.want)
		}
	}
}

func TestIronicRulesRunInOrderAndSeeEarlierChanges(t *testing.T) {
	step := func(priority int, name string) string {
		return fmt.Sprintf(`{"priority": %d, "actions": [{"op": "set-attribute", "args": ["extra.trail", "{node.extra[trail]} %s"]}]}`, priority, name)
	}
	files := policy(`attributes["/extra/winner"] := "rego"`, `attributes["/extra/rego_saw"] := object.keys(input.node.extra)`)
	files["a.inspection-rules.yaml"] = "[" + step(0, "a1") + "," + step(10000, "a2") + "]"
	files["b.inspection-rules.json"] = "[" + step(0, "b1") + `, {"priority": -1, "actions": [{"op": "set-plugin-data", "args": ["mark", "m"]},
		{"op": "set-attribute", "args": ["extra.winner", "{plugin_data[mark]}"]}, {"op": "log", "args": ["saw {node.extra[winner]}", "debug"]}]}]`
	set := withIronicRules(t, files, program(t, always(`{"action": "set-attribute", "path": "/extra/trail", "value": "inspector"}`)))
	j := judge(t, set, input(t, report))
	same(t, stored(j.Node.Extra), `{"rego_saw":[],"trail":"inspector a2 a1 b1","winner":"rego"}`)
	same(t, printed(j), []string{"rule b.inspection-rules.json#2:3 debug: saw m"})
	mentions(t, strings.Join(steps(j), "\n"), `overridden /extra/winner = "m" by rule b.inspection-rules.json#2`, `reported plugin_data /mark = "m"`)
}

func TestIronicRulesAreNeverUndoneAndApplyAllOrNothing(t *testing.T) {
	edits := always(`{"op": "extend-attribute", "args": ["extra.list", "y"]}, {"op": "add-trait", "args": ["CUSTOM_A"]},
		{"op": "set-plugin-data", "args": ["a", 1]}, {"op": "set-port-attribute", "args": ["` + portUUID + `", "pxe_enabled", true]}`)
	in := ironicInput(t)
	first := judge(t, ironicSet(t, edits), in)
	mentions(t, strings.Join(steps(first), "\n"), "changed port "+portUUID+"/pxe_enabled = true")
	same(t, judge(t, ironicSet(t, edits), again(t, in, first)).Node, first.Node)
	same(t, judge(t, ironicSet(t), again(t, in, first)).Node, first.Node)

	failed := judge(t, ironicSet(t, edits, always(`{"op": "fail", "args": ["stop"]}, {"op": "log", "args": ["late"]}`), always(`{"op": "fail", "args": ["later"]}`)), in)
	same(t, failed.Failures, []string{"rule r.inspection-rules.json#2: stop"})
	same(t, stored([]any{failed.Node, failed.Ports, failed.PluginData, printed(failed)}), stored([]any{in.Node, nil, nil, nil}))

	in.KeepProperties = true
	inService := judge(t, ironicSet(t, edits), in)
	same(t, inService.Ports, nil)
	mentions(t, strings.Join(steps(inService), "\n"), "withheld port")
}

func TestASensitiveRuleShowsNothingInTheTrace(t *testing.T) {
	bodies := []string{
		`{SENSITIVE "conditions": [{"op": "eq", "args": [["{node.name}", "quiet-1"]]}], "actions": [{"op": "fail", "args": ["m"]}]}`,
		`{SENSITIVE "actions": [{"op": "extend-attribute", "args": ["extra.a", "quiet-2"]}, {"op": "log", "args": ["quiet-3"]}]}`,
		`{SENSITIVE "actions": [{"op": "add-trait", "args": ["quiet-4"]}]}`,
	}
	shown := func(sensitive string) string {
		j := judge(t, ironicSet(t, strings.ReplaceAll(strings.Join(bodies, ","), "SENSITIVE", sensitive)), ironicInput(t))
		return stored([]any{j.Trace, j.Failures, j.Owned})
	}
	mentions(t, shown(""), "quiet-1", "quiet-2", "quiet-3", "quiet-4", `"saw":["\"n1\""]`)
	if text := shown(`"sensitive": true,`); strings.Contains(text, "quiet") {
		t.Error(text)
	}
}

func TestIronicRulesThatAreRefused(t *testing.T) {
	const fail = `"actions": [{"op": "fail", "args": ["m"]}]`
	on := func(condition string) string { return `{"conditions": [` + condition + `], ` + fail + `}` }
	for body, want := range map[string]string{
		`[]`:                                   "must be an object",
		`{"actions": []}`:                      "at least one",
		`{"scope": "s", ` + fail + `}`:         `no key "scope"`,
		`{"conditions": null, ` + fail + `}`:   "conditions cannot be null",
		`{"phase": null, ` + fail + `}`:        "phase cannot be null",
		`{"phase": "early", ` + fail + `}`:     "is not main",
		`{"priority": "1", ` + fail + `}`:      "priority must be a number",
		`{"priority": -1, ` + fail + `}`:       "from 0 to 9999",
		`{"priority": 10000, ` + fail + `}`:    "from 0 to 9999",
		`{"priority": 5000.5, ` + fail + `}`:   "whole number",
		`{"uuid": "mine", ` + fail + `}`:       "is not a UUID",
		`{"sensitive": "true", ` + fail + `}`:  "sensitive must be a boolean",
		on(`{"op": "! eq", "args": [[1]]}`):    "condition 1: op",
		on(`{"op": "ne", "args": [[1]]}`):      "is not one of",
		on(`{"op": "eq"}`):                     "args is missing",
		on(`{"op": "eq", "args": "a"}`):        "an object or a list",
		on(`{"op": "matches", "args": ["a"]}`): "args lacks regex",

		on(`{"op": "eq", "args": {"values": [], "odd": 1}}`):                  `args has no "odd"`,
		on(`{"op": "eq", "args": [[1]], "loop": "{inventory[disks]}"}`):       "loop must be a list",
		on(`{"op": "eq", "args": [[1]], "loop": [1], "multiple": "most"}`):    `multiple "most"`,
		on(`{"op": "matches", "args": ["a", "(?<=a)b"]}`):                     "look-behind",
		always(`{"op": "api-call", "args": ["http://cmdb.example/"]}`):        "action 1: api-call is not run: rules have no network",
		always(`{"op": "set-attribute", "args": ["provision_state", "a"]}`):   "cannot change provision_state",
		always(`{"op": "set-port-attribute", "args": ["p", "address", "a"]}`): "cannot change a port's address",

		`{"description": "` + strings.Repeat("é", 256) + `", ` + fail + `}`: "more than 255",
	} {
		_, err := rules.ParseIronic(t.Context(), []byte(body))
		mentions(t, fmt.Sprint(err), want)
	}
	_, err := policies.Files{"a.inspection-rules.yml": "- {" + fail + "}\n- {actions: [{op: nap, args: []}]}"}.IronicRules()
	mentions(t, fmt.Sprint(err), `a.inspection-rules.yml: rule 2: action 1: op "nap"`)
}

func TestKayobeRulesInIronicsDialect(t *testing.T) {
	vars := variables(t, "kayobe-ironic-dialect.yml")
	// What is left of Ansible's templates are the variables that hold a path.
	fill := func(text string) string {
		return regexp.MustCompile(`\{\{ (_\w+)( \| regex_escape)? \}\}`).ReplaceAllStringFunc(text, func(template string) string {
			path := vars[strings.Fields(template)[1]].(string)
			if strings.Contains(template, "regex_escape") {
				path = regexp.QuoteMeta(path)
			}
			return strings.Trim(stored(path), `"`)
		})
	}
	var bodies []string
	for _, name := range slices.Concat(vars["inspector_rules_default"].([]any), vars["inspector_rules_ipmi"].([]any),
		vars["inspector_rules_redfish"].([]any), []any{"inspector_rule_save_data"}) {
		bodies = append(bodies, fill(stored(vars[strings.Trim(name.(string), "{ }")])))
	}
	same(t, len(bodies), 13)
	set := ironicSet(t, bodies...)

	in := processed(t, server(t, "Dell Inc.", "PowerEdge R730xd", "compute-7", 8192, 100), false)
	j := judge(t, set, in)
	same(t, j.Failures, nil)
	same(t, judge(t, set, again(t, in, j)).Node, j.Node)
	same(t, stored(j.Node.Properties["root_device"]), `{"serial":"D1"}`)
	same(t, j.Node.DriverInfo, jsondoc.Object{
		"deploy_kernel": "my_deploy_kernel", "deploy_ramdisk": "my_deploy_ramdisk", "ipmi_username": "my_ipmi_username", "ipmi_password": "my_ipmi_password",
		"redfish_username": "my_redfish_username", "redfish_password": "my_redfish_password", "redfish_address": "192.0.2.9", "redfish_verify_ca": "my_redfish_verify_ca",
	})
	mentions(t, stored(j.Node.Extra["introspection_data"]), `"inventory":"{'bmc_address': '192.0.2.9'`, `'parsed_lldp'`)
	delete(j.Node.Extra, "introspection_data")
	same(t, j.Node.Extra, object(t, `{"pxe_interface_mac": "52:54:00:00:00:01",
		"system_vendor": {"manufacturer": "Dell Inc.", "product_name": "PowerEdge R730xd", "serial_number": "S1"}}`))
	// The rule that names nodes reads the variable all_interfaces, which this dialect lacks. So it never matches.
	same(t, []any{j.Node.Name, len(j.Trace.Unmatched), j.Trace.Unmatched[0].Number}, []any{"", 1, 1})
}

func TestUnderstackRules(t *testing.T) {
	const name = "firmware.inspection-rules.yaml"
	published := string(shared(t, "rules/understack-firmware-traits-misindented.yaml"))
	_, err := policies.Files{name: published}.IronicRules()
	mentions(t, fmt.Sprint(err), name+":3: not valid YAML")

	mended := strings.NewReplacer("\n        args", "\n    args", "\n    ", "\n  ").Replace(published)
	set := withIronicRules(t, policies.Files{name: mended}, nil)
	for product, want := range map[string]string{
		"PowerEdge R7615": "CUSTOM_FIRMWARE_UPDATE_R7615", "PowerEdge R7515": "CUSTOM_FIRMWARE_UPDATE_R7515",
		"PowerEdge R740xd": "CUSTOM_FIRMWARE_UPDATE_R740XD", "PowerEdge R740xd2": "",
	} {
		same(t, strings.Join(judge(t, set, processed(t, server(t, "Dell Inc.", product, "", 8192, 100), false)).Node.Traits, " "), want)
	}
}
