package policies

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/policies/effect"
)

// originTracer watches an evaluation to learn which definition of an output gave which entry.
type originTracer struct{ fired []definition }

// definition is a rule that was evaluated, with the entry that it gave. A nil key or value matches any.
type definition struct {
	rule *ast.Rule
	entry
}

func (*originTracer) Enabled() bool               { return true }
func (*originTracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (d *originTracer) TraceEvent(event topdown.Event) {
	rule, ok := event.Node.(*ast.Rule)
	if !ok || event.Op != topdown.ExitOp || outputKinds[ruleName(rule)].kind == "" {
		return
	}
	var keys []*ast.Term
	for _, key := range rule.Head.Ref()[1:] {
		keys = append(keys, event.Plug(key))
	}
	if rule.Head.RuleKind() == ast.MultiValue {
		keys = append(keys, event.Plug(rule.Head.Key))
	}
	keys = append(keys, nil, nil) // for a head that names fewer than two
	d.fired = append(d.fired, definition{rule: rule, entry: entry{key: keys[0], value: keys[1]}})
}

// origin returns the place of the rule that gave an entry, or else that of the output's first rule.
func (d *originTracer) origin(o output, e entry) effect.Origin {
	for _, fired := range d.fired {
		sameKey := fired.key == nil || fired.key.Equal(e.key)
		sameItem := o.kind != effect.Append || fired.value == nil || fired.value.Equal(e.value)
		samePackage := fired.rule.Module.Package.Path.Equal(o.ref[:len(o.ref)-1])
		if sameKey && sameItem && samePackage && ruleName(fired.rule) == o.name {
			return originOf(fired.rule)
		}
	}
	return o.origin
}
