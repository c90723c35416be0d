package selection

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// key is something that a test can ask of a node.
type key struct {
	columns []string // of the summary row
	values  func(summary.Row) []string
	allowed []string // if only some values exist
	isExtra bool
}

const (
	nameKey   = "name"
	serialKey = "serial"
	stateKey  = "state"

	// neverInspected is the state of a node that has no run.
	neverInspected = "none"
)

var keys = map[string]key{
	nameKey:   {values: func(r summary.Row) []string { return []string{r.Name} }},
	serialKey: {columns: []string{"serial"}, values: func(r summary.Row) []string { return []string{r.Serial} }},
	"trait":   {columns: []string{"traits"}, values: func(r summary.Row) []string { return strings.Fields(r.Traits) }},
	"model": {
		columns: []string{"maker", "model"},
		values:  func(r summary.Row) []string { return []string{r.Model, r.Maker + " " + r.Model} },
	},
	stateKey: {
		columns: []string{"state"},
		values:  func(r summary.Row) []string { return []string{cmp.Or(string(r.State), neverInspected)} },
		allowed: append(texts(run.States), neverInspected),
	},
	"verdict": {
		columns: []string{"verdict"},
		values:  func(r summary.Row) []string { return []string{string(r.Verdict)} },
		allowed: texts(summary.Verdicts),
	},
	"maintenance": {
		columns: []string{"maintenance"},
		values:  func(r summary.Row) []string { return []string{strconv.FormatBool(r.Maintenance)} },
		allowed: []string{"true", "false"},
	},
	"provision_state": {
		columns: []string{"provision_state"},
		values:  func(r summary.Row) []string { return []string{string(r.ProvisionState)} },
		allowed: provisionStates,
	},
}

// provisionStates are Ironic's.
var provisionStates = []string{
	"enroll", "verifying", "manageable", "inspecting", "inspect wait", "inspect failed", "available", "active", "error",
	"cleaning", "clean wait", "clean failed", "clean hold", "deploying", "wait call-back", "deploy failed", "deploy hold", "deploy complete",
	"deleting", "delete wait", "deleted", "rebuild", "adopting", "adopt failed",
	"rescue", "rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed", "servicing", "service wait", "service failed", "service hold",
}

func texts[T ~string](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

func keyNamed(name string) key {
	if k, isOurs := keys[name]; isOurs {
		return k
	}
	name = strings.TrimPrefix(name, extraPrefix)
	return key{columns: []string{"extra"}, isExtra: true, values: func(r summary.Row) []string { return r.Extra.Values(name) }}
}

// test is one KEY=VALUE or KEY!=VALUE. Its values are in lower case.
type test struct {
	name    string
	key     key
	negated bool
	values  map[string]bool
	globs   []glob
}

func parseTest(text string) (test, error) {
	name, list, hasEquals := strings.Cut(strings.ToLower(text), "=")
	name, negated := strings.CutSuffix(strings.TrimSpace(name), "!")
	name = strings.TrimSpace(name)
	if !hasEquals || name == "" {
		return test{}, fault.Invalid.Errorf("%.100q is not a test; write KEY=VALUE or KEY!=VALUE, such as rack=R1", text)
	}
	// In rack=R1,state=error the second test would be taken for a rack. An unset shell variable must not select by accident.
	values := strings.Split(list, ",")
	if strings.Contains(list, "=") || slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }) {
		return test{}, fault.Invalid.Errorf("the test %.100q has an empty value or a second =; give each test a --where of its own, and write KEY!=* for nodes without a value", text)
	}
	t := test{name: name, key: keyNamed(name), negated: negated, values: map[string]bool{}}
	for _, value := range values {
		if err := t.add(value); err != nil {
			return test{}, err
		}
	}
	t.values[normal(list)] = true // A maker's name may have a comma in it.
	return t, nil
}

func normal(value string) string { return strings.ToLower(strings.Join(strings.Fields(value), " ")) }

func (t *test) add(value string) error {
	value = normal(value)
	if on, isBool := jsondoc.ParseBool(value); isBool && t.name == "maintenance" {
		value = strconv.FormatBool(on)
	}
	if !IsGlob(value) {
		if t.key.allowed != nil && !slices.Contains(t.key.allowed, value) {
			return fault.Invalid.Errorf("%s cannot be %.64q; it is one of %s", t.name, value, strings.Join(t.key.allowed, ", "))
		}
		t.values[value] = true
		return nil
	}
	if len(t.globs) == maxGlobs {
		return fault.Invalid.Errorf("a test may have at most %d globs", maxGlobs)
	}
	g, err := parseGlob(value)
	t.globs = append(t.globs, g)
	return err
}

// holds reports whether one of the node's values is one of the test's; with != whether none is.
func (t test) holds(row summary.Row) bool {
	return slices.ContainsFunc(t.key.values(row), t.matches) != t.negated
}

func (t test) matches(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return value != "" && (t.values[value] || slices.ContainsFunc(t.globs, func(g glob) bool { return g.matches(value) }))
}
