package rules_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/rules"
)

const (
	firstUUID  = "bbbbbbbb-0000-4000-8000-000000000000"
	secondUUID = "aaaaaaaa-0000-4000-8000-000000000000" // sorts before firstUUID
	addTrait   = `{"action": "add-trait", "name": "CUSTOM_A"}`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// invalid returns the text of an error that must be a fault.Invalid.
func invalid(t *testing.T, err error) string {
	t.Helper()
	if !errors.Is(err, fault.Invalid) {
		t.Fatalf("got %v, want an invalid fault", err)
	}
	return err.Error()
}

func body(conditions, actions string) string {
	return `{"conditions": [` + conditions + `], "actions": [` + actions + `]}`
}

// withKeys is a rule that adds a trait, with further keys.
func withKeys(keys string) string {
	return `{` + keys + `, "actions": [` + addTrait + `]}`
}

func repeated(item string, count int) string {
	return strings.Repeat(item+",", count-1) + item
}

func parse(t *testing.T, text string) rules.Rule {
	t.Helper()
	rule, err := rules.Parse(t.Context(), []byte(text), rules.Rule{UUID: firstUUID, Revert: true})
	must(t, err)
	return rule
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		name string
		keys string
		edit func(want *rules.Rule)
	}{
		{
			name: "null and unknown keys leave the defaults",
			keys: `"uuid": null, "revert": null, "scope": null, "links": []`,
			edit: func(*rules.Rule) {},
		},
		{
			name: "a UUID is put in lower case",
			keys: `"uuid": "` + strings.ToUpper(secondUUID) + `"`,
			edit: func(want *rules.Rule) { want.UUID = secondUUID },
		},
		{
			name: "revert",
			keys: `"revert": false`,
			edit: func(want *rules.Rule) { want.Revert = false },
		},
		{
			name: "an empty description is kept",
			keys: `"description": ""`,
			edit: func(want *rules.Rule) { want.Description = new("") },
		},
		{
			name: "a scope is measured in characters",
			keys: `"scope": "` + strings.Repeat("é", 255) + `"`,
			edit: func(want *rules.Rule) { want.Scope = new(strings.Repeat("é", 255)) },
		},
		{
			name: "a condition gains its defaults",
			keys: `"conditions": [{"field": "a", "op": "is-empty"}]`,
			edit: func(want *rules.Rule) {
				want.Conditions = []jsondoc.Object{{"field": "a", "op": "is-empty", "multiple": "any", "invert": false}}
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := rules.Rule{
				UUID:       firstUUID,
				Revert:     true,
				Conditions: []jsondoc.Object{},
				Actions:    []jsondoc.Object{{"action": "add-trait", "name": "CUSTOM_A"}},
			}
			c.edit(&want)
			same(t, parse(t, withKeys(c.keys)), want)
		})
	}
}

func TestARuleWithoutAUUIDGetsANewOne(t *testing.T) {
	text := []byte(body("", addTrait))
	first, err := rules.Parse(t.Context(), text, rules.Rule{})
	must(t, err)
	second, err := rules.Parse(t.Context(), text, rules.Rule{})
	must(t, err)
	must(t, uuid.Validate(first.UUID))
	if first.UUID == second.UUID {
		t.Errorf("both rules got %s", first.UUID)
	}
}

func TestParseErrors(t *testing.T) {
	const isEmpty = `{"field": "a", "op": "is-empty"}`
	for _, c := range []struct {
		name string
		body string
		want string
	}{
		{
			name: "misspelt scope",
			body: withKeys(`"scop": "east"`),
			want: `a rule has no key "scop"; did you mean scope?`,
		},
		{
			name: "conditions with two letters missing",
			body: withKeys(`"conditns": []`),
			want: `a rule has no key "conditns"; did you mean conditions?`,
		},
		{
			name: "too many conditions",
			body: body(repeated(isEmpty, 201), addTrait),
			want: "a rule has at most 200 conditions",
		},
		{
			name: "too many actions",
			body: body("", repeated(addTrait, 201)),
			want: "a rule has at most 200 actions",
		},
		{
			name: "an unknown operator in the second condition",
			body: body(isEmpty+`, {"field": "a", "op": "like"}`, addTrait),
			want: `condition 2: op "like" is not one of contains, eq, ge, gt, in-net, is-empty, le, lt, matches, ne, net`,
		},
		{
			name: "an unknown second action",
			body: body("", addTrait+`, {"action": "log"}`),
			want: `action 2: action "log" is not one of add-trait, append-attribute, extend-attribute, fail, remove-trait, set-attribute, set-capability`,
		},
		{
			name: "nothing to append",
			body: body("", `{"action": "extend-attribute", "path": "/extra/a"}`),
			want: "action 1: value is missing",
		},
		{
			name: "both path and key",
			body: body("", `{"action": "set-attribute", "path": "/extra/a", "key": "/extra/b", "value": 1}`),
			want: `action 1: unexpected parameter "key"`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := rules.Parse(t.Context(), []byte(c.body), rules.Rule{})
			same(t, invalid(t, err), c.want)
		})
	}
}
