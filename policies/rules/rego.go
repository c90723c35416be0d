package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"muster/internal/fault"
	"muster/internal/jsondoc"
	"muster/policies/effect"
)

// A rule's own text enters the Rego through literal only. All else is constants and counters.

// literal writes a value as JSON, which is also a Rego constant, on one line.
func literal(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	// Rego's scanner refuses a bare byte-order mark, even in a string.
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\uFEFF", `\ufeff`)
}

// quantifiers are the bodies of a condition, by its multiple. They take the values' name and the check of one value.
var quantifiers = map[string]string{
	"any":   "some value in %[1]s\n\t%[2]s",
	"all":   "count(%[1]s) > 0\n\tevery value in %[1]s { %[2]s }",
	"first": "value := %[1]s[0]\n\t%[2]s",
}

// module is one rule's Rego, as it is being written.
type module struct {
	functions *functions
	lines     []string
	parts     []string // for each line, the condition or action that it stems from
	summaries []string // of each condition
}

func (m *module) write(part, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		m.lines, m.parts = append(m.lines, line), append(m.parts, part)
	}
}

func (m *module) String() string { return strings.Join(m.lines, "\n") + "\n" }

// Rego returns the module that the rule compiles to.
func (r Rule) Rego() (string, error) {
	m, err := r.module(newFunctions())
	if err != nil {
		return "", err
	}
	return m.String(), nil
}

func (r Rule) module(f *functions) (*module, error) {
	m := &module{functions: f}
	if r.Description != nil {
		m.write("", "# %s", literal(*r.Description))
	}
	m.write("", "package rules[%s]\n", literal(r.UUID))
	for i, condition := range r.Conditions {
		if err := m.condition(i+1, condition); err != nil {
			return nil, fault.Invalid.Errorf("condition %d: %w", i+1, err)
		}
	}
	var matched, unmatched []string
	for i, given := range r.Actions {
		p := &params{given: given}
		var a action
		if read, _ := choose(p, "action", actions); read != nil {
			a = read(p)
		}
		matched = append(matched, m.requests(p, "action", i+1, a.matched)...)
		unmatched = append(unmatched, m.requests(p, "cleanup", i+1, a.unmatched)...)
		if err := p.finish(); err != nil {
			return nil, fault.Invalid.Errorf("action %d: %w", i+1, err)
		}
	}
	m.outcome(r, strings.Join(matched, ", "), strings.Join(unmatched, ", "))
	return m, nil
}

func (m *module) condition(n int, given jsondoc.Object) error {
	p := &params{given: given}
	op, opName := choose(p, "op", operators)
	quantifier, multiple := choose(p, "multiple", quantifiers)
	field, inverted := required[string](p, "field"), optional(p, "invert", false)
	var value any
	if !op.unary {
		value = required[any](p, "value")
	}
	if err := p.finish(); err != nil {
		return err
	}
	document, path, err := splitField(field)
	if err == nil {
		err = m.functions.addPath(path)
	}
	if err != nil {
		return fmt.Errorf("field %q: %w", field, err)
	}
	if err := m.functions.addTest(opName, value); err != nil {
		return fmt.Errorf("value: %w", err)
	}

	selector, check := "rule.select", fmt.Sprintf("%s(value, %s)", functionName(opName), literal(value))
	summary := fmt.Sprintf("%s %s %s", field, opName, brief(field, value))
	if op.unary {
		selector, summary = "rule.select_or_null", field+" "+opName
	}
	if inverted {
		check, summary = "not "+check, "not "+summary
	}
	if multiple != "any" {
		summary += ", for " + multiple
	}
	m.summaries = append(m.summaries, summary)
	part, values := fmt.Sprintf("condition %d (%s)", n, summary), fmt.Sprintf("values_%d", n)
	m.write(part, "%s := %s(%s, %s)\n", values, selector, document, literal(path))
	m.write(part, "condition_%d if {\n\t%s\n}\n", n, fmt.Sprintf(quantifier, values, check))
	return nil
}

func splitField(field string) (document, path string, err error) {
	scheme, path, hasScheme := strings.Cut(field, "://")
	switch {
	case !hasScheme:
		return "input.data", field, nil
	case scheme == "data":
		return "input.data", path, nil
	case scheme == "node":
		return "input.node", path, nil
	}
	return "", "", fmt.Errorf("the scheme %q is neither data nor node", scheme)
}

// requests defines a name for each request, and returns the names.
func (m *module) requests(p *params, role string, n int, requests []effect.Request) (names []string) {
	for i, r := range requests {
		name, request := fmt.Sprintf("%s_%d", role, n), literal(r)
		if i > 0 {
			name += fmt.Sprintf("_%d", i+1)
		}
		if formatted, err := m.functions.addFormats(r.Value); err != nil {
			p.failf("value: %w", err)
		} else if formatted {
			request = fmt.Sprintf("rule.format(%s, input.data)", request)
		}
		m.write(fmt.Sprintf("action %d", n), "%s := %s\n", name, request)
		names = append(names, name)
	}
	return names
}

// outcome tries the scope and then each condition in turn, and stops at the first that is false.
func (m *module) outcome(r Rule, matched, unmatched string) {
	head := "outcome :="
	if r.Scope != nil && *r.Scope != "" {
		m.write("", "scope := object.get(input.node.properties, \"inspection_scope\", null)\n")
		m.write("", `%s {"unmet": 0, "saw": [scope]} if scope != %s`, head, literal(*r.Scope))
		head = "else :="
	}
	for n := 1; n <= len(r.Conditions); n++ {
		m.write("", `%s {"unmet": %d, "saw": values_%[2]d, "requests": [%s]} if not condition_%[2]d`, head, n, unmatched)
		head = "else :="
	}
	m.write("", `%s {"requests": [%s]}`, head, matched)
}
