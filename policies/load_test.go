package policies_test

import (
	"errors"
	"strings"
	"testing"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
)

// policy is the file p.rego, whose first rule is on line 2.
func policy(rules ...string) policies.Files {
	return policies.Files{"p.rego": "package muster.p\n" + strings.Join(rules, "\n")}
}

func mentions(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from %q", want, text)
		}
	}
}

func TestLoadRefusesWithFileAndLine(t *testing.T) {
	for want, files := range map[string]policies.Files{
		"p.rego:3: unexpected":                          policy(`warn contains "x"`, `fail contains if }`),
		`p.rego:2: the input has no key "inventry"`:     policy(`fail contains "x" if input.inventry.cpu.count < 4`),
		"p.rego:2: var x is unsafe":                     policy(`fail contains x if true`),
		"p.rego:2: http.send is not available":          policy(`fail contains "x" if http.send({})`),
		"p.rego:2: net.lookup_ip_addr is not available": policy(`fail contains "x" if net.lookup_ip_addr("")`),
		"p.rego:2: time.now_ns is not available":        policy(`fail contains "x" if time.now_ns() > 0`),
		"p.rego:2: opa.runtime is not available":        policy(`fail contains "x" if opa.runtime().env`),
		"p.rego:2: numbers.range is not available":      policy(`fail contains "x" if numbers.range(1, 2)`),
		"p.rego:3: ": policy(`f(x) := x`, `fail contains "x" if f({}) with f as http.send`),
		"p_test.rego:2: time.now_ns is not available":         {"p_test.rego": "package t\ntest_clock if time.now_ns() > 0"},
		"p.rego:2: trait is not an output":                    policy(`trait contains "CUSTOM_A"`),
		"nothing uses it; did you mean fail?":                 policy(`deny := "x"`),
		"nothing uses it; did you mean capabilities?":         policy(`Capability := {"a": "b"}`),
		"p.rego:2: labels is not an output":                   policy(`labels["a"] := "b"`),
		"p.rego:2: fails is not an output":                    policy(`fails contains "x"`, `test_it if "x" in fails`),
		"p.rego:2: fail is an output and cannot be":           policy(`fail(x) := x`),
		"p.rego:2: fail has no effect, as package mustre.p":   {"p.rego": "package mustre.p\nfail contains \"x\""},
		"p_test.rego:2: fail has no effect in a file of test": {"p_test.rego": "package muster.p\nfail contains \"x\""},
		"sub/p_test.rego:3: test_bad failed":                  {"sub/p_test.rego": "package t\ntest_good if true\ntest_bad if false"},
		"p.rego:2: test_error failed":                         policy(`test_error if not to_number("x")`),
		"d.json:2: not valid JSON":                            {"d.json": "{\n\"a\": }"},
		"d.yaml:2: not valid YAML":                            {"d.yaml": "a: 1\na: 2\n"},
		"d.yml:2: not valid YAML: a second document":          {"d.yml": "a: 1\n---\nb: 2\n"},
		"d.yaml:1: a data file at the top":                    {"d.yaml": "[1]"},
		"e.yaml:1: data.a.b is also defined":                  {"d.yaml": "a: {b: 1}", "e.yaml": "a: {b: 2}"},
		"p.rego:2: conflicting rule for data path":            {"p.rego": "package muster.p\nfail contains \"x\"", "muster/p/d.yaml": "fail: []"},
	} {
		_, err := policies.Load(t.Context(), dir(files))
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnOutputWrittenInTheWrongShapeIsRefusedAtLoad(t *testing.T) {
	for rule, want := range map[string]string{
		`fail := "text"`:                                 `fail is of type string; write fail contains "message"`,
		`fail if input.inventory.cpu.count < 4`:          "fail is of type boolean",
		`default maintenance := false`:                   "maintenance is of type boolean",
		`warn[text] if text := "x"`:                      "warn is of type object",
		`traits["CUSTOM_A"] := true`:                     "traits is of type object",
		`capabilities contains "a"`:                      "capabilities is of type set",
		`attributes := ["/extra/a"]`:                     "attributes is of type array",
		`attributes.driver_info.ipmi_username := "root"`: `attributes would replace the whole of driver_info; write attributes["/extra/key"]`,
		`attributes["/properties"]["rack"] := 4`:         "attributes would replace the whole of /properties",
		`appends.extra.seen contains 1`:                  "appends would replace the whole of extra",
	} {
		if _, err := policies.Load(t.Context(), dir(policy(rule))); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "p.rego:2: "+want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
	load(t, policy(`traits := ["CUSTOM_A"]`, `warn := {"x"}`, `capabilities := {"a": 1}`, `attributes["/extra/a"].b := 1`))
}

func TestHelpersAreFineAndUnusedOnesNoted(t *testing.T) {
	set := load(t, policy(`errors contains "x"`, `warn := errors`, `spare := 4`))
	same(t, set.Notices, []string{"p.rego:4: spare is not an output, and nothing uses it"})
	same(t, set.Policies(), []string{"muster.p"})
}

func TestFilesBesideThePoliciesAreData(t *testing.T) {
	files := policy(`attributes["/extra/all"] := [data.a, data.racks.r1, data.racks.list]`)
	files["top.json"] = `{"a": 960197124096}`
	files["racks/any.yaml"] = "base: &base {since: 2024-01-02}\nr1: {<<: *base, 7: 4.0}"
	files["racks/list/data.yml"] = "[1]"
	files[".github/ci.yaml"] = "{"
	v := judge(t, load(t, files), input(t, `{}`))
	same[jsondoc.Object](t, v.Node.Extra, object(t, `{"all": [960197124096, {"since": "2024-01-02", "7": 4.0}, [1]]}`))
}
