package rules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/policies/datafile"
	"muster/policies/rules/python"
)

const (
	maxPriority    = 9999
	maxDescription = 255
	maxLoop        = 256
	// MainPhase is the only phase that Ironic has.
	MainPhase = "main"
)

// IronicRule is a valid rule of /v1/inspection_rules, as it is stored and shown.
type IronicRule struct {
	// UUID is FILE#NUMBER for a rule of a file that gives it none.
	UUID        string       `json:"uuid"`
	Description *string      `json:"description"`
	Priority    int          `json:"priority"`
	Sensitive   bool         `json:"sensitive"`
	Phase       string       `json:"phase"`
	Conditions  []IronicStep `json:"conditions"`
	Actions     []IronicStep `json:"actions"`
	CreatedAt   time.Time    `json:"created_at"`
	UpdatedAt   *time.Time   `json:"updated_at"`
}

// IronicStep is a condition or an action.
type IronicStep struct {
	Op       string `json:"op"`
	Args     any    `json:"args"`               // an object or a list, as it was sent
	Loop     any    `json:"loop,omitempty"`     // a list, or an object that is the one item
	Multiple string `json:"multiple,omitempty"` // of a condition with a loop
}

// ParseIronic reads a rule and proves that it compiles. A rule without a UUID gets a new one. Errors are fault.Invalid.
func ParseIronic(ctx context.Context, body []byte) (IronicRule, error) {
	var doc any
	if err := jsondoc.Decode(body, &doc); err != nil {
		return IronicRule{}, fault.Invalid.Errorf("a rule must be JSON: %w", err)
	}
	r, err := readIronicRule(doc, uuid.NewString())
	if err != nil {
		return r, fault.Invalid.Wrap(err)
	}
	if r.Priority < 0 || r.Priority > maxPriority {
		return r, fault.Invalid.Errorf("priority must be from 0 to %d", maxPriority)
	}
	_, err = CompileIronic(ctx, []IronicRule{r})
	return r, err
}

// IsIronicFile reports whether a path of the policy source names a list of Ironic's rules.
func IsIronicFile(name string) bool {
	return slices.ContainsFunc([]string{"yaml", "yml", "json"}, func(form string) bool { return strings.HasSuffix(name, ".inspection-rules."+form) })
}

// ReadIronicFile reads a list of rules, as Ironic's built_in_rules has them. Their priorities have no bounds.
func ReadIronicFile(name string, text []byte) ([]IronicRule, error) {
	value, err := datafile.Decode(name, text)
	if err != nil {
		return nil, err
	}
	list, isList := value.([]any)
	if !isList && value != nil {
		return nil, fault.Invalid.Errorf("%s:1: expected a list of rules", name)
	}
	all := make([]IronicRule, len(list))
	for i, doc := range list {
		// Files that Ansible wrote for Ironic have this as text.
		if fields, _ := doc.(jsondoc.Object); fields["sensitive"] == "true" || fields["sensitive"] == "false" {
			fields["sensitive"] = fields["sensitive"] == "true"
		}
		all[i], err = readIronicRule(doc, fmt.Sprintf("%s#%d", name, i+1))
		if err != nil {
			return nil, fault.Invalid.Errorf("%s: rule %d: %w", name, i+1, err)
		}
	}
	return all, nil
}

func readIronicRule(value any, defaultID string) (IronicRule, error) {
	doc, isObject := value.(jsondoc.Object)
	if !isObject {
		return IronicRule{}, fmt.Errorf("a rule must be an object, not %s", python.TypeName(value))
	}
	if _, paths := jsondoc.WithoutExtremeNumbers(doc); paths != nil {
		return IronicRule{}, fmt.Errorf("%s is %s", paths[0], jsondoc.ExtremeNumber)
	}
	p := &params{given: doc}
	r := IronicRule{UUID: defaultID, Sensitive: optional(p, "sensitive", false), Phase: optional(p, "phase", MainPhase)}
	if given := optional(p, "uuid", ""); doc["uuid"] != nil {
		id, err := uuid.Parse(given)
		if err != nil {
			p.failf("uuid %.64q is not a UUID", given)
		}
		r.UUID = id.String()
	}
	if description := optional(p, "description", ""); doc["description"] != nil {
		r.Description = &description
	}
	priority, err := strconv.Atoi(optional[json.Number](p, "priority", "0").String())
	if err != nil {
		p.failf("priority must be a whole number")
	}
	r.Priority = priority
	r.Conditions = readIronicSteps(p, "condition", readIronicCondition)
	r.Actions = readIronicSteps(p, "action", readIronicAction)
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		if !slices.Contains(p.readKeys, key) {
			p.failf("a rule has no key %.64q; it takes %s", key, strings.Join(p.readKeys, ", "))
		}
		if doc[key] == nil && (key == "conditions" || key == "phase") {
			p.failf("%s cannot be null", key)
		}
	}
	switch {
	case p.err != nil:
		return r, p.err
	case len(r.Actions) == 0:
		return r, errors.New("a rule needs at least one entry in actions")
	case r.Phase != MainPhase:
		return r, fmt.Errorf("phase %.64q is not %s, the only one", r.Phase, MainPhase)
	case r.Description != nil && utf8.RuneCountInString(*r.Description) > maxDescription:
		return r, fmt.Errorf("description has more than %d characters", maxDescription)
	}
	return r, nil
}

func readIronicSteps(rule *params, noun string, check func(*params, *IronicStep)) []IronicStep {
	steps := []IronicStep{}
	for i, given := range objects(rule, noun+"s") {
		p := &params{given: given} // Keys that nothing reads are dropped, as Ironic does.
		step := IronicStep{Op: required[string](p, "op"), Args: required[any](p, "args"), Loop: readLoop(p)}
		if p.err == nil {
			check(p, &step)
		}
		if p.err != nil {
			rule.failf("%s %d: %w", noun, i+1, p.err)
		}
		steps = append(steps, step)
	}
	return steps
}

// readLoop returns nil for an empty one.
func readLoop(p *params) any {
	loop := p.given["loop"]
	switch items := loop.(type) {
	case nil, jsondoc.Object:
	case []any:
		if len(items) > maxLoop {
			p.failf("a loop has at most %d items", maxLoop)
		}
	default:
		p.failf("loop must be a list or an object, not %s; to go through a part of the inventory, write a policy", python.TypeName(loop))
	}
	if !python.IsTrue(loop) {
		return nil
	}
	return loop
}

// items returns nil if the step has no loop.
func (s IronicStep) items() []any {
	if items, isList := s.Loop.([]any); isList || s.Loop == nil {
		return items
	}
	return []any{s.Loop}
}

// WithoutSecrets returns the rule for a caller who may not see passwords: a step that names one shows no other text.
func (r IronicRule) WithoutSecrets() IronicRule {
	for _, steps := range []*[]IronicStep{&r.Conditions, &r.Actions} {
		*steps = slices.Clone(*steps)
		for i, step := range *steps {
			(*steps)[i] = step.withoutSecrets()
		}
	}
	return r
}

func (s IronicStep) withoutSecrets() IronicStep {
	if !secret.IsKey(literal([]any{s.Args, s.Loop})) {
		s.Args = secret.Mask(s.Args) // A URL may hold one.
		s.Loop = secret.Mask(s.Loop)
		return s
	}
	s.Args = secret.Masked
	if s.Loop != nil {
		s.Loop = secret.Masked
	}
	return s
}
