package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
)

// To rule out injection, text from a rule enters the Rego only through the function literal.
// Everything else that is written here is a constant, a counter or a key of one of our tables.

// literal writes a value as JSON, which is also a Rego constant, on one line.
func literal(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	// Rego's scanner refuses a bare byte-order mark, even in a string.
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\uFEFF", `\ufeff`)
}

// module is one rule's Rego, as it is being written.
type module struct {
	functions  *functions
	lines      []string
	parts      []string // for each line, the condition or action that it stems from
	conditions []condition

	matched, unmatched []request
}

// condition is one of a rule's conditions, compiled.
type condition struct {
	call    string // the Rego that tests it
	show    string // the Rego that gives the field's values, for a Miss
	summary string // the condition in words
}

// request is one thing that an action asks for, compiled.
type request struct {
	part string // names the action in errors
	text string // the Rego
}

func (m *module) write(part, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		m.lines = append(m.lines, line)
		m.parts = append(m.parts, part)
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
	for i, given := range r.Conditions {
		if err := m.condition(given); err != nil {
			return nil, fault.Invalid.Errorf("condition %d: %w", i+1, err)
		}
	}
	for i, given := range r.Actions {
		p := &params{given: given}
		var a action
		if read, _ := choose(p, "action", actions); read != nil {
			a = read(p)
		}
		m.matched = append(m.matched, m.requests(p, i+1, a.matched)...)
		m.unmatched = append(m.unmatched, m.requests(p, i+1, a.unmatched)...)
		if err := p.finish(); err != nil {
			return nil, fault.Invalid.Errorf("action %d: %w", i+1, err)
		}
	}
	m.writeOutcome(r)
	return m, nil
}

func (m *module) condition(given jsondoc.Object) error {
	p := &params{given: given}
	op, opName := choose(p, "op", operators)
	_, multiple := choose(p, "multiple", quantifiers)
	field := required[string](p, "field")
	inverted := optional(p, "invert", false)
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
	testName, err := m.functions.addTest(opName, inverted, value)
	if err != nil {
		return fmt.Errorf("value: %w", err)
	}
	c := condition{
		call:    fmt.Sprintf("rule.%s(%s, %s, %s, %s)", multiple, document, literal(path), literal(testName), literal(value)),
		show:    fmt.Sprintf("rule.show(%s, %s)", document, literal(path)),
		summary: field + " " + testName,
	}
	if !op.unary {
		c.summary += " " + summarize(field, value)
	}
	if multiple != "any" {
		c.summary += ", for " + multiple
	}
	m.conditions = append(m.conditions, c)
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

func (m *module) requests(p *params, action int, wanted []effect.Request) (requests []request) {
	for _, r := range wanted {
		text := literal(r)
		formatted, err := m.functions.addFormats(r.Value)
		if err != nil {
			p.failf("value: %w", err)
		} else if formatted {
			text = fmt.Sprintf("rule.format(%s, input.data)", text)
		}
		requests = append(requests, request{part: fmt.Sprintf("action %d", action), text: text})
	}
	return requests
}

// writeOutcome writes the Rego rule named outcome, as a chain of else clauses.
// It tries the scope and then each condition in turn, and stops at the first that is false.
func (m *module) writeOutcome(r Rule) {
	head := "outcome :="
	if r.Scope != nil && *r.Scope != "" {
		const scope = `object.get(input.node.properties, "inspection_scope", null)`
		m.write("", "%s {\"unmet\": 0, \"saw\": [json.marshal(%s)]} if {\n\t%[2]s != %s", head, scope, literal(*r.Scope))
		head = "} else :="
	}
	cleanups := ""
	if m.unmatched != nil {
		cleanups = `, "requests": cleanups`
	}
	for i, c := range m.conditions {
		m.write(fmt.Sprintf("condition %d (%s)", i+1, c.summary),
			"%s {\"unmet\": %d, \"saw\": %s%s} if {\n\tnot %s", head, i+1, c.show, cleanups, c.call)
		head = "} else :="
	}
	m.writeList(head+` {"requests": [`, m.matched, "]}")
	if m.unmatched != nil {
		m.writeList("\ncleanups := [", m.unmatched, "]")
	}
}

func (m *module) writeList(opening string, requests []request, closing string) {
	m.write("", "%s", opening)
	for _, r := range requests {
		m.write(r.part, "\t%s,", r.text)
	}
	m.write("", "%s", closing)
}
