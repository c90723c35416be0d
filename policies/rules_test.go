package policies_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/rules"
)

func ruleUUID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

// program compiles rules that revert unless they say otherwise, numbered from 1.
func program(t testing.TB, bodies ...string) *rules.Program {
	t.Helper()
	var all []rules.Rule
	for i, body := range bodies {
		rule, err := rules.Parse(t.Context(), []byte(body), rules.Rule{UUID: ruleUUID(i + 1), Revert: true})
		if err != nil {
			t.Fatalf("%s: %v", body, err)
		}
		all = append(all, rule)
	}
	compiled, err := rules.Compile(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func ruleSet(t testing.TB, bodies ...string) *policies.Set {
	t.Helper()
	return load(t, nil).With(policies.Options{Rules: program(t, bodies...)})
}

func when(conditions string) string {
	return `{"conditions": [` + conditions + `], "actions": [{"action": "add-trait", "name": "CUSTOM_YES"}]}`
}

func always(actions string) string { return `{"actions": [` + actions + `]}` }

func TestConditions(t *testing.T) {
	const yes, no, fails = "matches", "does not match", "fails"
	in := input(t, `{"four": 4, "text4": " 4 ", "f": 4.9, "textf": "4.9", "t": true, "null": null, "zero": 0, "no": false, "name": "ax", "big": 9007199254740993,
		"list": [1, 5], "mixed": [5, "x"], "none": [], "object": {"k": 1}, "flags": ["vmx", "sse"], "ip": "192.0.2.7", "ip6": "2001:db8::1", "zoned": "fe80::1%eth0"}`)
	in.Node.DriverInfo["ipmi_password"] = "hunter2"
	for _, c := range []struct{ field, op, rest, want string }{
		{"four", "eq", `4`, yes}, {"data://four", "ne", `4`, no}, {"four", "eq", `"4"`, no}, {"four", "ne", `"4"`, yes},
		{"four", "lt", `4`, no}, {"four", "le", `4`, yes}, {"four", "gt", `4`, no}, {"four", "ge", `4`, yes},
		{"text4", "eq", `4`, yes}, {"f", "eq", `4`, yes}, {"f", "eq", `4.0`, no}, {"f", "gt", `4e0`, yes}, {"textf", "gt", `4.0`, yes},
		{"zero", "eq", `-0`, yes}, {"zero", "eq", `-0.0`, yes}, {"four", "lt", `1E+2`, yes}, {"four", "eq", `4.000`, yes}, {"big", "lt", `100000000000000000000000`, yes},
		{"list", "ne", `[1, 1.0, {"b": 2.50, "a": -0}, {}]`, yes},
		{"textf", "eq", `4`, fails}, {"null", "eq", `4`, fails}, {"list", "lt", `4.0`, fails}, {"big", "gt", `9007199254740992`, yes},
		{"t", "eq", `true`, yes}, {"t", "eq", `1`, yes}, {"name", "eq", `true`, fails}, {"zero", "eq", `false`, yes},
		{"name", "lt", `"b"`, yes}, {"four", "lt", `"b"`, fails}, {"list", "eq", `[1.0, 5]`, yes}, {"object", "eq", `{"k": true}`, yes}, {"null", "ne", `"x"`, yes},

		{"absent", "eq", `1`, no}, {"absent", "ne", `1`, no}, {"absent", "eq", `1, "invert": true`, no}, {"none[*]", "eq", `1, "multiple": "all"`, no},
		{"absent", "is-empty", `null`, yes}, {"absent", "is-empty", `null, "invert": true`, no}, {"null", "is-empty", `null`, yes},
		{"none", "is-empty", `null`, yes}, {"zero", "is-empty", `null`, no}, {"no", "is-empty", `null`, no}, {"object", "is-empty", `null`, no},

		{"list[*]", "gt", `4`, yes}, {"list.*", "gt", `4`, yes}, {"list[*]", "gt", `4, "multiple": "all"`, no}, {"list[*]", "gt", `0, "multiple": "all"`, yes},
		{"list[*]", "gt", `4, "multiple": "first"`, no}, {"list[*]", "gt", `4, "multiple": "first", "invert": true`, yes},
		{"list[*]", "gt", `4, "invert": true`, yes}, {"list[*]", "gt", `4, "multiple": "all", "invert": true`, no},
		{"mixed[*]", "eq", `5`, yes}, {"mixed[*]", "eq", `6`, fails}, {"mixed[*]", "eq", `6, "multiple": "all"`, no},
		{"mixed[*]", "eq", `5, "multiple": "all"`, fails}, {"name", "eq", `5, "invert": true`, fails}, {"null[*]", "eq", `1`, fails},

		{"ip", "in-net", `"192.0.2.9/24"`, yes}, {"ip", "net", `"192.0.3.0/24"`, no}, {"ip", "net", `"192.0.2.7"`, yes}, {"ip", "net", `"192.0.0.0/255.255.0.0"`, yes},
		{"ip6", "in-net", `"0.0.0.0/0"`, no}, {"ip6", "in-net", `"2001:db8::/32"`, yes}, {"null", "in-net", `"::/0"`, fails}, {"zoned", "in-net", `"::/0"`, fails},

		{"name", "matches", `"a"`, no}, {"name", "matches", `"x"`, no}, {"name", "matches", `"a."`, yes}, {"name", "matches", `"a|b"`, yes}, {"t", "matches", `"True"`, yes},
		{"name", "contains", `"x$"`, yes}, {"flags", "contains", `"'vmx'"`, yes}, {"flags", "contains", `"svm"`, no}, {"null", "contains", `"None"`, yes},

		{"node://driver", "eq", `"ipmi"`, yes}, {"node://id", "eq", `"` + nodeUUID + `"`, yes}, {"node://uuid", "eq", `"` + nodeUUID + `"`, yes},
		{"node://is_maintenance", "eq", `false`, yes}, {"node://driver_info.ipmi_password", "eq", `"******"`, yes},
	} {
		condition := fmt.Sprintf(`{"field": %q, "op": %q, "value": %s}`, c.field, c.op, c.rest)
		v, got := judge(t, ruleSet(t, when(condition)), in), no
		if v.Failures != nil {
			got = fails
			mentions(t, v.Failures[0], "rule "+ruleUUID(1)+": condition 1 (", c.field)
		} else if len(v.Node.Traits) == 1 {
			got = yes
		}
		if got != c.want {
			t.Errorf("%s: %s %s, want: %s", condition, got, v.Failures, c.want)
		}
	}
}

func TestOnePathInTheDataAndInTheNode(t *testing.T) {
	set := ruleSet(t, when(`{"field": "data://name", "op": "eq", "value": "reported"}, {"field": "node://name", "op": "eq", "value": "n1"}`))
	same(t, judge(t, set, input(t, `{"name": "reported"}`)).Node.Traits, []string{"CUSTOM_YES"})
	same(t, len(judge(t, set, input(t, `{"name": "other"}`)).Node.Traits), 0)
}

func TestAMissNamesTheFirstFalseConditionAndWhatItSaw(t *testing.T) {
	v := judge(t, ruleSet(t,
		when(`{"field": "inventory.cpu.count", "op": "gt", "value": 1}, {"field": "inventory.disks[*].size", "op": "lt", "value": 5}, {"field": "inventory", "op": "eq", "value": 1}`),
		when(`{"field": "bmc_password", "op": "eq", "value": "hunter3"}`),
		`{"scope": "east", "description": "d", "actions": [{"action": "fail", "message": "no"}]}`,
	), input(t, `{"bmc_password": "hunter2", `+report[1:]))
	same(t, v.Failures, nil)
	same(t, v.Trace.Unmatched, []rules.Miss{
		{Rule: ruleUUID(1), Number: 2, Condition: "inventory.disks[*].size lt 5", Saw: []string{"10", "960197124096"}},
		{Rule: ruleUUID(2), Number: 1, Condition: `bmc_password eq "******"`, Saw: []string{`"******"`}},
		{Rule: ruleUUID(3), Description: "d", Condition: `node://properties.inspection_scope eq "east"`, Saw: []string{"null"}},
	})
}

func TestActions(t *testing.T) {
	in := used(t)
	in.Node.Traits = []string{"CUSTOM_OLD"}
	in.Node.Properties["inspection_scope"] = "east"
	v := judge(t, ruleSet(t, `{"scope": "east", "actions": [
		{"action": "set-attribute", "path": "/extra/deep", "value": {"{data[inventory][hostname]}": ["{data[inventory][cpu][count]:04d}", 4.0, "{{}}"]}},
		{"action": "set-attribute", "key": "extra/owner", "value": null},
		{"action": "extend-attribute", "path": "/extra/matched", "value": "manual", "unique": true},
		{"action": "append-attribute", "key": "/extra/matched", "value": "manual"},
		{"action": "set-attribute", "path": "/extra/matched/-", "value": "last"},
		{"action": "extend-attribute", "path": "/extra/new", "value": [1]},
		{"action": "set-capability", "name": "profile"},
		{"action": "set-capability", "name": "fast", "value": true},
		{"action": "add-trait", "name": "CUSTOM_NEW"},
		{"action": "remove-trait", "name": "CUSTOM_OLD"},
		{"action": "remove-trait", "name": "CUSTOM_ABSENT"}]}`), in)
	same(t, v.Failures, nil)
	same(t, v.Node.Extra, object(t, `{"deep": {"h1": ["0032", 4.0, "{}"]}, "owner": null, "matched": ["manual", "manual", "last"], "new": [[1]]}`))
	same[any](t, v.Node.Properties["capabilities"], "boot_mode:uefi,fast:True")
	same(t, v.Node.Traits, []string{"CUSTOM_NEW"})

	undone := judge(t, load(t, nil), again(t, in, v)).Node
	same(t, undone.Extra, in.Node.Extra)
	same[any](t, undone.Properties["capabilities"], "boot_mode:uefi,profile:old")
	same(t, undone.Traits, in.Node.Traits)
}

func TestActionsThatFail(t *testing.T) {
	for action, want := range map[string]string{
		`{"action": "fail", "message": "too {small}"}`:                                     "too {small}",
		`{"action": "set-attribute", "path": "/extra/a/b", "value": 1}`:                    "cannot set /extra/a/b: /extra/a does not exist",
		`{"action": "set-attribute", "path": "/extra/a", "value": "{data[inventory][x]}"}`: `action 1: data[inventory][x]: there is no key "x"`,
	} {
		v := judge(t, ruleSet(t, always(action)), input(t, report))
		same(t, v.Failures, []string{"rule " + ruleUUID(1) + ": " + want})
		same(t, v.Node.Maintenance, false)
	}
	v := judge(t, ruleSet(t, always(`{"action": "fail", "message": "bad", "maintenance": true}`)), input(t, report))
	same(t, v.Node.MaintenanceReason, "rule "+ruleUUID(1)+": bad")
}

func TestLaterRulesWinAndRegoWinsOverAll(t *testing.T) {
	set := func(key, value string) string {
		return `{"action": "set-attribute", "path": "/extra/` + key + `", "value": "` + value + `", "cleanup": "cleaned"}`
	}
	compiled := program(t, always(set("a", "first")+","+set("b", "first")+","+set("c", "first")), always(set("a", "second")),
		`{"conditions": [{"field": "absent", "op": "eq", "value": 1}], "actions": [`+set("c", "third")+","+set("d", "third")+`]}`,
		when(`{"field": "node://extra.a", "op": "eq", "value": "second"}`))
	v := judge(t, load(t, policy(`attributes["/extra/b"] := "rego"`)).With(policies.Options{Rules: compiled}), input(t, report))
	same(t, v.Node.Extra, jsondoc.Object{"a": "second", "b": "rego", "c": "first", "d": "cleaned"})
	same(t, len(v.Node.Traits), 0)
	mentions(t, strings.Join(steps(v), "\n"), `overridden /extra/a = "first" by rule `+ruleUUID(1))
}

func TestARuleThatDoesNotRevertStaysAndDoesNotPileUp(t *testing.T) {
	set := ruleSet(t, `{"revert": false, "actions": [{"action": "extend-attribute", "path": "/extra/l", "value": 1}, {"action": "set-attribute", "path": "/extra/a", "value": 1}]}`)
	in := input(t, report)
	for _, next := range []*policies.Set{set, set, load(t, nil), set} {
		in = again(t, in, judge(t, next, in))
		same(t, in.Node.Extra, object(t, `{"l": [1], "a": 1}`))
	}
}

func TestCreationRefuses(t *testing.T) {
	value := func(op, value string) string {
		return when(`{"field": "a", "op": "` + op + `", "value": ` + value + `}`)
	}
	for body, want := range map[string]string{
		`[]`: "must be an object", `{`: "must be JSON", `{"actions": []}`: "at least one", `{"actions": [4]}`: "entry 1 must be an object",
		`{"actions": {}}`: "actions must be a list", `{"uuid": "x", "actions": [{}]}`: "not a UUID", `{"revert": "no", "actions": [{}]}`: "revert must be a boolean",
		`{"condition": [], "actions": [{}]}`:                             "did you mean conditions?",
		`{"scope": "` + strings.Repeat("é", 256) + `", "actions": [{}]}`: "255 characters",

		value("like", `1`): `condition 1: op "like" is not one of contains, eq`, value("eq", `null`): "value is missing", value("is-empty", `1`): `unexpected parameter "value"`,
		value("eq", `1, "multiple": "last"`): "not one of all, any, first", value("eq", `1, "invert": "yes"`): "invert must be a boolean",
		value("in-net", `"10.1"`): "not a network", value("matches", `4`): "must be text", value("matches", `"("`): "not a regular expression",
		value("matches", `"(?<=a)b"`): "look-behind", value("contains", `"a(?!b)"`): "look-ahead", value("contains", `"(a)\\1"`): "back-reference",
		value("contains", `"a++"`): "possessive", value("contains", `"(?x)a"`): "a flag",
		when(`{"field": "port://a", "op": "is-empty"}`): "neither data nor node", when(`{"field": "a[?(@.b)]", "op": "is-empty"}`): `unexpected "?"`,
		when(`{"op": "eq", "args": [[1, 1]]}`): "field is missing",

		always(`{"action": "explode"}`): `action 1: action "explode" is not one of`, always(`{"action": "fail"}`): "message is missing",
		always(`{"action": "fail", "message": "m", "value": 1}`):                       "unexpected parameter",
		always(`{"action": "set-attribute", "path": "/extra/a"}`):                      "value is missing",
		always(`{"action": "set-attribute", "path": "/uuid", "value": 1}`):             "cannot be set",
		always(`{"action": "set-attribute", "path": "/name", "value": "{data.x}"}`):    "the brace at position 1",
		always(`{"action": "set-attribute", "path": "/name", "value": "{data:9999}"}`): "not supported",
		always(`{"action": "add-trait", "name": "gpu"}`):                               "not valid",
		always(`{"action": "set-capability", "name": "a:b"}`):                          "no colon",
	} {
		_, err := rules.Parse(t.Context(), []byte(body), rules.Rule{})
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}

// F23: a missing field once failed the whole inspection.
func TestAMissingFieldIsEmptyAndEqualsNothing(t *testing.T) {
	v := judge(t, ruleSet(t, when(`{"op": "is-empty", "field": "data://inventory.absent"}`),
		`{"conditions": [{"op": "eq", "field": "data://inventory.absent", "value": 1}], "actions": [{"action": "fail", "message": "matched"}]}`), input(t, report))
	same(t, v.Failures, nil)
	same(t, v.Node.Traits, []string{"CUSTOM_YES"})
}

// F24: the word breaks the next deployment when it lands in a root device hint.
func TestNullNeverBecomesTheWordNone(t *testing.T) {
	const hint = `"actions": [{"action": "set-attribute", "path": "properties/root_device", "value": {"serial": "{data[root_disk][serial]}"}}]}`
	v := judge(t, ruleSet(t, `{"conditions": [{"field": "root_disk.serial", "op": "is-empty", "invert": true}], `+hint, `{`+hint), input(t, `{"root_disk": {"serial": null}}`))
	same(t, v.Failures, nil)
	same(t, v.Node.Properties, jsondoc.Object{})
	same(t, v.Warnings, []string{"rule " + ruleUUID(2) + ": /properties/root_device is not set, as data[root_disk][serial] is null"})
}

// F25: the path may lack its leading slash.
func TestSettingTheDriverResetsInterfacesUnlessToldNotTo(t *testing.T) {
	for extra, keep := range map[string]bool{``: false, `, "reset_interfaces": false`: true} {
		v := judge(t, ruleSet(t, always(`{"action": "set-attribute", "path": "driver", "value": "redfish"`+extra+`}`)), input(t, report))
		same(t, v.Node.Driver, "redfish")
		same(t, v.KeepInterfaces, keep)
	}
}
