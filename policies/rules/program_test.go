package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/rules"
)

// evaluate applies rules to data, given as JSON, and to a node in the scope east.
func evaluate(t *testing.T, data string, list ...rules.Rule) ([]effect.Request, []rules.Miss) {
	t.Helper()
	var document jsondoc.Object
	must(t, jsondoc.Decode([]byte(data), &document))
	program, err := rules.Compile(t.Context(), list)
	must(t, err)
	same(t, program.Len(), len(list))
	node := jsondoc.Object{"properties": jsondoc.Object{"inspection_scope": "east"}}
	requests, misses, err := program.Evaluate(t.Context(), document, node)
	must(t, err)
	return requests, misses
}

func TestANilProgramHasNoRules(t *testing.T) {
	var program *rules.Program
	same(t, program.Len(), 0)
}

func TestOperators(t *testing.T) {
	for _, c := range []struct {
		op      string
		value   string
		matches []string
		misses  []string
	}{
		{op: "eq", value: `4`, matches: []string{`4`}, misses: []string{`3`, `5`}},
		{op: "ne", value: `4`, matches: []string{`3`, `5`}, misses: []string{`4`}},
		{op: "lt", value: `4`, matches: []string{`3`}, misses: []string{`4`, `5`}},
		{op: "le", value: `4`, matches: []string{`3`, `4`}, misses: []string{`5`}},
		{op: "gt", value: `4`, matches: []string{`5`}, misses: []string{`3`, `4`}},
		{op: "ge", value: `4`, matches: []string{`4`, `5`}, misses: []string{`3`}},
		{op: "in-net", value: `"192.0.2.0/25"`, matches: []string{`"192.0.2.127"`}, misses: []string{`"192.0.2.128"`}},
		{op: "net", value: `"192.0.2.7"`, matches: []string{`"192.0.2.7"`}, misses: []string{`"192.0.2.6"`}},
		{op: "matches", value: `"sd."`, matches: []string{`"sda"`}, misses: []string{`"sda1"`, `"/sda"`}},
		{op: "contains", value: `"sd."`, matches: []string{`"/sda1"`}, misses: []string{`"vda"`}},
		{op: "is-empty", value: `null`, matches: []string{`""`, `{}`}, misses: []string{`" "`, `[null]`}},
	} {
		t.Run(c.op, func(t *testing.T) {
			condition := fmt.Sprintf(`{"field": "a", "op": %q, "value": %s}`, c.op, c.value)
			rule := parse(t, body(condition, addTrait))
			outcomes := map[string]string{}
			want := map[string]string{}
			for _, field := range c.matches {
				want[field] = "CUSTOM_A"
			}
			for _, field := range c.misses {
				want[field] = "miss"
			}
			for field := range want {
				requests, misses := evaluate(t, `{"a": `+field+`}`, rule)
				outcomes[field] = strings.Join(keys(requests), ",") + strings.Repeat("miss", len(misses))
			}
			same(t, outcomes, want)
		})
	}
}

func keys(requests []effect.Request) []string {
	var list []string
	for _, request := range requests {
		list = append(list, request.Key)
	}
	return list
}

func TestActions(t *testing.T) {
	for _, c := range []struct {
		name   string
		action string
		want   effect.Request
	}{
		{
			name:   "fail",
			action: `{"action": "fail", "message": "bad"}`,
			want:   effect.Request{Kind: effect.Fail, Key: "bad"},
		},
		{
			name:   "set a formatted attribute",
			action: `{"action": "set-attribute", "path": "extra/a", "value": "in {data[rack]}"}`,
			want:   effect.Request{Kind: effect.Attribute, Key: "/extra/a", Value: "in r1", NeedsParent: true},
		},
		{
			name:   "set the driver and keep interfaces",
			action: `{"action": "set-attribute", "path": "/driver", "value": "ipmi", "reset_interfaces": false}`,
			want:   effect.Request{Kind: effect.Attribute, Key: "/driver", Value: "ipmi", NeedsParent: true, KeepInterfaces: true},
		},
		{
			name:   "set the end of a list",
			action: `{"action": "set-attribute", "path": "/extra/a/-", "value": "x"}`,
			want:   effect.Request{Kind: effect.Append, Key: "/extra/a", Value: "x", NeedsParent: true},
		},
		{
			name:   "extend",
			action: `{"action": "extend-attribute", "path": "/extra/a", "value": "x", "unique": true}`,
			want:   effect.Request{Kind: effect.Append, Key: "/extra/a", Value: "x", NeedsParent: true, Unique: true},
		},
		{
			name:   "append",
			action: `{"action": "append-attribute", "key": "/extra/a", "value": "x"}`,
			want:   effect.Request{Kind: effect.Append, Key: "/extra/a", Value: "x", NeedsParent: true},
		},
		{
			name:   "a capability is text",
			action: `{"action": "set-capability", "name": "cores", "value": 4}`,
			want:   effect.Request{Kind: effect.Capability, Key: "cores", Value: "4"},
		},
		{
			name:   "remove a capability",
			action: `{"action": "set-capability", "name": "cores"}`,
			want:   effect.Request{Kind: effect.Capability, Key: "cores", Remove: true},
		},
		{
			name:   "add a trait",
			action: addTrait,
			want:   effect.Request{Kind: effect.Trait, Key: "CUSTOM_A"},
		},
		{
			name:   "remove a trait of any name",
			action: `{"action": "remove-trait", "name": "old"}`,
			want:   effect.Request{Kind: effect.Trait, Key: "old", Remove: true},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			requests, _ := evaluate(t, `{"rack": "r1"}`, parse(t, body("", c.action)))
			c.want.Origin = effect.Origin{Rule: firstUUID}
			same(t, requests, []effect.Request{c.want})
		})
	}
}

func TestRequestsCarryTheirRule(t *testing.T) {
	rule := parse(t, withKeys(`"revert": false, "description": "`+strings.Repeat("é", 101)+`"`))
	requests, _ := evaluate(t, `{}`, rule)
	same(t, requests, []effect.Request{{
		Origin: effect.Origin{Rule: firstUUID, Description: strings.Repeat("é", 100) + "..."},
		Keep:   true,
		Kind:   effect.Trait,
		Key:    "CUSTOM_A",
	}})
}

func TestOrderOfRequests(t *testing.T) {
	const (
		never   = `{"field": "absent", "op": "eq", "value": 1}`
		broken  = `{"field": "rack", "op": "in-net", "value": "192.0.2.0/24"}`
		cleanup = `{"action": "set-attribute", "path": "/extra/a", "value": "on", "cleanup": "off"}`
	)
	for _, c := range []struct {
		name   string
		first  string
		second string
		want   []string
	}{
		{
			name:   "rules as given, not by UUID",
			first:  body("", `{"action": "add-trait", "name": "CUSTOM_Z"}`),
			second: body("", addTrait),
			want:   []string{"CUSTOM_Z", "CUSTOM_A"},
		},
		{
			name:   "cleanups come first",
			first:  body("", addTrait),
			second: body(never, cleanup),
			want:   []string{"/extra/a", "CUSTOM_A"},
		},
		{
			name:   "a rule of another scope does not clean up",
			first:  withKeys(`"scope": "east"`),
			second: `{"scope": "west", "conditions": [` + never + `], "actions": [` + cleanup + `]}`,
			want:   []string{"CUSTOM_A"},
		},
		{
			name:   "a rule that goes wrong does not stop the next",
			first:  body(broken, cleanup),
			second: body("", addTrait),
			want: []string{
				`condition 1 (rack in-net "192.0.2.0/24"): the field holds text that is not a plain IP address`,
				"CUSTOM_A",
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			second := parse(t, c.second)
			second.UUID = secondUUID
			requests, _ := evaluate(t, `{"rack": "r1"}`, parse(t, c.first), second)
			same(t, keys(requests), c.want)
		})
	}
}

func TestAMissShowsValuesBriefly(t *testing.T) {
	for _, c := range []struct {
		name  string
		field string
		value string
		want  []string
	}{
		{name: "missing", field: "absent", value: `1`, want: []string{}},
		{name: "long text", field: "a", value: `"` + strings.Repeat("é", 200) + `"`, want: []string{`"` + strings.Repeat("é", 99) + "..."}},
		{name: "a list of eight", field: "a", value: `[1,2,3,4,5,6,7,8]`, want: []string{"[1, 2, 3, 4, 5, 6, 7, 8]"}},
		{name: "a list of nine", field: "a", value: `[1,2,3,4,5,6,7,8,9]`, want: []string{"[1, 2, 3, 4, 5, 6, 7, 8, ...]"}},
		{name: "nested values", field: "a", value: `{"z": [1], "b": {"c": 1}}`, want: []string{`{"b": {...}, "z": [...]}`}},
		{name: "a secret key", field: "a", value: `{"password": "p", "user": "u"}`, want: []string{`{"password": "******", "user": "u"}`}},
		{name: "many values", field: "a[*]", value: `[1,2,3,4,5,6,7,8,9,10]`, want: []string{"1", "2", "3", "4", "5", "6", "7", "8", "2 more"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			condition := fmt.Sprintf(`{"field": %q, "op": "ne", "value": "x", "invert": true, "multiple": "all"}`, c.field)
			_, misses := evaluate(t, `{"a": `+c.value+`}`, parse(t, body(condition, addTrait)))
			same(t, misses, []rules.Miss{{
				Rule:      firstUUID,
				Number:    1,
				Condition: c.field + ` not ne "x", for all`,
				Saw:       c.want,
			}})
		})
	}
}

func TestRego(t *testing.T) {
	rule := parse(t, withKeys(`"description": "two\nlines", "conditions": [{"field": "node://name", "op": "eq", "value": "n1"}]`))
	text, err := rule.Rego()
	must(t, err)
	same(t, text, `# "two\nlines"
package rules["`+firstUUID+`"]

outcome := {"unmet": 1, "saw": rule.show(input.node, "name")} if {
	not rule.any(input.node, "name", "eq", "n1")
} else := {"requests": [
	{"kind":"trait","key":"CUSTOM_A"},
]}
`)
}
