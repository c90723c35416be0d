package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// IronicProgram is a list of Ironic's rules, compiled. It is safe for concurrent use.
//
// Each rule is a Rego module. Its document outcome names the first condition that is false, and action_N gives the
// arguments of an action. Those are evaluated one at a time, as each sees what the one before has changed.
type IronicProgram struct {
	rego  *sandbox.Program
	rules []*compiledIronicRule // in the order in which they run
}

type compiledIronicRule struct {
	IronicRule
	module *module
	name   string // of its package
	origin effect.Origin
}

// CompileIronic compiles rules. Those of equal priority run in the order in which they are given.
func CompileIronic(ctx context.Context, rules []IronicRule) (*IronicProgram, error) {
	p := &IronicProgram{}
	compiled := patterns{}
	modules := map[string]string{}
	for i, r := range rules {
		c := &compiledIronicRule{IronicRule: r, module: &module{}, name: "rule_" + strconv.Itoa(i), origin: effect.Origin{Rule: r.UUID}}
		if r.Description != nil {
			c.origin.Description = shorten(*r.Description)
		}
		if err := c.write(compiled); err != nil {
			return nil, fault.Invalid.Errorf("%s: %w", c.origin, err)
		}
		modules[c.name] = c.module.String()
		p.rules = append(p.rules, c)
	}
	slices.SortStableFunc(p.rules, func(a, b *compiledIronicRule) int { return cmp.Compare(b.Priority, a.Priority) })
	var err error
	p.rego, err = sandbox.Compile(ctx, sandbox.Source{Modules: modules, Functions: []*topdown.Builtin{
		builtin("ironic.holds", 3, compiled.holdsBuiltin),
		builtin("ironic.holds_for", 5, compiled.loopBuiltin),
		builtin("ironic.show", 2, showFields),
		builtin("ironic.format", 3, formatArguments),
	}})
	return p, err
}

// write puts the rule's own text into the Rego only through literal.
func (r *compiledIronicRule) write(compiled patterns) error {
	m := r.module
	m.write("", "package inspection_rules.%s\n", r.name)
	head := "outcome :="
	for i, step := range r.Conditions {
		c, _ := conditionOf(step.Op)
		args, err := c.named(step.Args)
		if err == nil {
			err = compiled.add(step, args)
		}
		if err != nil {
			return err
		}
		call := fmt.Sprintf("ironic.holds(%s, %s, input)", literal(step.Op), literal(args))
		if step.Loop != nil {
			call = fmt.Sprintf("ironic.holds_for(%s, %s, %s, %s, input)", literal(step.Multiple), literal(step.items()), literal(step.Op), literal(args))
		}
		m.write(fmt.Sprintf("condition %d", i+1), "%s {\"unmet\": %d, \"saw\": ironic.show(%s, input)} if {\n\tnot %s", head, i+1, literal(args), call)
		head = "} else :="
	}
	m.write("", "%s {}\n", head)
	for i, step := range r.Actions {
		args, err := ironicActions[step.Op].named(step.Args)
		if err != nil {
			return err
		}
		m.write("", "action_%d := ironic.format(%s, %s, input)", i+1, literal(step.Op), literal(args))
	}
	return nil
}

// formatArguments is ironic.format(op, args, variables).
func formatArguments(_ context.Context, in []any) (any, error) {
	return ironicActions[in[0].(string)].fill(in[1].(jsondoc.Object), in[2].(jsondoc.Object), false), nil
}

// Len counts the rules. A nil IronicProgram has none.
func (p *IronicProgram) Len() int {
	if p == nil {
		return 0
	}
	return len(p.rules)
}

// Machine is what Ironic's rules read and change. They change Draft in place, and replace PluginData and Ports with copies.
type Machine struct {
	Draft      *effect.Draft
	Inventory  jsondoc.Object
	PluginData jsondoc.Object
	Ports      []node.Port
	Output     *sandbox.Output // gets what is logged

	EditedPluginData bool
	EditedPorts      bool

	masked   jsondoc.Object // Draft's document, until it changes
	requests []effect.Request
	failed   bool
}

func (m *Machine) node() jsondoc.Object {
	if m.masked == nil {
		m.masked = m.Draft.Masked()
	}
	return m.masked
}

func (m *Machine) variables() jsondoc.Object {
	return jsondoc.Object{"node": m.node(), "inventory": m.Inventory, "plugin_data": m.PluginData}
}

// Run runs the rules on a machine, and returns what they asked for. It stops at the first that fails the node or goes wrong.
func (p *IronicProgram) Run(ctx context.Context, m *Machine) (requests []effect.Request, misses []Miss) {
	for _, r := range p.rules {
		effect.Starting(ctx, r.origin)
		miss, err := p.test(ctx, r, m)
		if miss != nil {
			misses = append(misses, *miss)
			continue
		}
		if err == nil {
			err = p.act(ctx, r, m)
		}
		if err != nil {
			return append(m.requests, effect.Request{Kind: effect.Fail, Key: err.Error(), Origin: r.origin}), misses
		}
		if m.failed {
			break
		}
	}
	return m.requests, misses
}

// evaluate returns one document of a rule's module.
func (p *IronicProgram) evaluate(ctx context.Context, r *compiledIronicRule, document string, variables jsondoc.Object) (jsondoc.Object, error) {
	evaluation, err := p.rego.Begin(ctx, variables)
	if err != nil {
		return nil, err
	}
	defer evaluation.Close(ctx)
	evaluation.Unindexed = true
	term, err := evaluation.Value(ctx, ast.Ref{ast.DefaultRootDocument, ast.StringTerm("inspection_rules"), ast.StringTerm(r.name), ast.StringTerm(document)})
	if err != nil {
		return nil, err
	}
	if term == nil {
		return nil, fmt.Errorf("the rule has no %s", document)
	}
	value, err := sandbox.JSON(term)
	object, _ := value.(jsondoc.Object)
	return object, err
}

// test returns why a rule does not match, or nil if it does.
func (p *IronicProgram) test(ctx context.Context, r *compiledIronicRule, m *Machine) (*Miss, error) {
	outcome, err := p.evaluate(ctx, r, "outcome", m.variables())
	if part, cause := r.module.partOf(err); part != "" {
		return nil, r.errorAt(part, errors.New(cause))
	}
	if err != nil || outcome["unmet"] == nil {
		return nil, err
	}
	miss := &Miss{Rule: r.UUID, Description: r.origin.Description, Condition: secret.Masked, Saw: []string{secret.Masked}}
	miss.Number, _ = strconv.Atoi(fmt.Sprint(outcome["unmet"])) // write wrote a number
	if r.Sensitive {
		return miss, nil
	}
	step := r.Conditions[miss.Number-1].withoutSecrets()
	miss.Condition = step.Op + " " + shorten(literal(step.Args))
	err = jsondoc.Convert(outcome["saw"], &miss.Saw)
	if step.Loop != nil {
		miss.Condition += ", for " + step.Multiple
		miss.Saw = append(miss.Saw, "the items "+shorten(literal(step.Loop)))
	}
	return miss, err
}

func (p *IronicProgram) act(ctx context.Context, r *compiledIronicRule, m *Machine) error {
	for i, step := range r.Actions {
		items := step.items()
		for pass := 0; pass < max(len(items), 1) && !m.failed; pass++ {
			variables := m.variables()
			if items != nil {
				variables["item"] = items[pass]
			}
			args, err := p.evaluate(ctx, r, fmt.Sprint("action_", i+1), variables)
			if err != nil {
				return err
			}
			given := &params{given: args}
			err = ironicActions[step.Op].do(&acting{Machine: m, rule: r, number: i + 1}, given)
			// An argument of the wrong type is the cause of whatever followed from it.
			if err := cmp.Or(given.err, err); err != nil {
				return r.errorAt(fmt.Sprintf("action %d", i+1), err)
			}
		}
	}
	return nil
}

// errorAt names a condition or an action. The cause may quote it, so that of a sensitive rule is dropped.
func (r *compiledIronicRule) errorAt(part string, cause error) error {
	if r.Sensitive {
		return fmt.Errorf("%s went wrong; the rule is sensitive, so the cause is not shown", part)
	}
	return fmt.Errorf("%s: %w", part, cause)
}
