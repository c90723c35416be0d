// Package rules reads the JSON rules of /v1/rules and /v1/inspection_rules, and compiles them to Rego.
//
// It accepts the original rules blueprint and ironic-inspector's last dialect.
// An operator is one entry in operators.go, and an action one in actions.go.
// Ironic's own dialect is in the files named ironic_*.go.
package rules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
	"muster/policies/rules/python"
)

const (
	maxScope = 255
	maxParts = 200 // conditions, and actions, of one rule
)

// Rule is a valid rule, as it is stored and shown.
type Rule struct {
	UUID        string           `json:"uuid"`
	Description *string          `json:"description"`
	Scope       *string          `json:"scope"`
	Revert      bool             `json:"revert"` // undo its effects when it stops matching
	Conditions  []jsondoc.Object `json:"conditions"`
	Actions     []jsondoc.Object `json:"actions"`
}

// Parse reads a rule and proves that it compiles. Its UUID and revert default to
// those of defaults; a rule left without a UUID gets a new one. Errors are fault.Invalid.
func Parse(ctx context.Context, body []byte, defaults Rule) (Rule, error) {
	var doc any
	if err := jsondoc.Decode(body, &doc); err != nil {
		return Rule{}, fault.Invalid.Errorf("a rule must be JSON: %w", err)
	}
	fields, ok := doc.(jsondoc.Object)
	if !ok {
		return Rule{}, fault.Invalid.Errorf("a rule must be an object, not %s", python.TypeName(doc))
	}
	if _, paths := jsondoc.WithoutExtremeNumbers(fields); paths != nil {
		return Rule{}, fault.Invalid.Errorf("%s is %s", paths[0], jsondoc.ExtremeNumber)
	}
	r, err := readRule(fields, defaults)
	if err != nil {
		return Rule{}, fault.Invalid.Wrap(err)
	}
	_, err = Compile(ctx, []Rule{r})
	return r, err
}

func readRule(doc jsondoc.Object, defaults Rule) (Rule, error) {
	p := &params{given: doc}
	r := Rule{UUID: optional(p, "uuid", defaults.UUID), Revert: optional(p, "revert", defaults.Revert)}
	if doc["description"] != nil {
		r.Description = new(required[string](p, "description"))
	}
	if doc["scope"] != nil {
		r.Scope = new(required[string](p, "scope"))
	}
	r.Conditions = objects(p, "conditions")
	r.Actions = objects(p, "actions")
	id, err := uuid.Parse(r.UUID)
	if r.UUID == "" {
		id, err = uuid.NewRandom()
	}
	switch {
	case p.err != nil:
		return r, p.err
	case err != nil:
		return r, fmt.Errorf("uuid %q is not a UUID", r.UUID)
	case len(r.Actions) == 0:
		return r, fmt.Errorf("a rule needs at least one entry in actions")
	case r.Scope != nil && utf8.RuneCountInString(*r.Scope) > maxScope:
		return r, fmt.Errorf("scope has more than %d characters", maxScope)
	}
	// Other keys are ignored, but a rule that lost its conditions to a typo would match every node.
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		nearest, edits := spelling.Nearest(key, []string{"conditions", "scope", "revert"})
		isTypo := edits == 1 || (edits == 2 && nearest == "conditions")
		if isTypo {
			return r, fmt.Errorf("a rule has no key %q; did you mean %s?", key, nearest)
		}
	}
	r.UUID = id.String()
	for _, condition := range r.Conditions {
		if condition["multiple"] == nil {
			condition["multiple"] = "any"
		}
		if condition["invert"] == nil {
			condition["invert"] = false
		}
	}
	return r, nil
}

// objects reads an optional list of objects.
func objects(p *params, key string) []jsondoc.Object {
	list := []jsondoc.Object{}
	for i, item := range optional[[]any](p, key, nil) {
		object, ok := item.(jsondoc.Object)
		if !ok {
			p.failf("%s: entry %d must be an object, not %s", key, i+1, python.TypeName(item))
		}
		list = append(list, object)
	}
	if len(list) > maxParts {
		p.failf("a rule has at most %d %s", maxParts, key)
	}
	return list
}
