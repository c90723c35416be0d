package policies

import (
	"context"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// askPolicies evaluates every output. One that goes wrong asks for a failure.
func (s *Set) askPolicies(ctx context.Context, input jsondoc.Object) ([]effect.Request, error) {
	evaluation, err := s.program.Begin(ctx, input)
	if err != nil {
		return nil, err
	}
	defer evaluation.Close(ctx)
	definitions := &definitions{}
	evaluation.Tracer = definitions

	var all []effect.Request
	for _, out := range s.outputs {
		value, err := evaluation.Value(ctx, out.ref)
		if err == nil && value != nil {
			var requests []effect.Request
			requests, err = out.requests(value, definitions)
			all = append(all, requests...)
		}
		if err != nil {
			all = append(all, failure(out.origin, err))
		}
		if errors.Is(err, sandbox.ErrDeadline) {
			break
		}
	}
	return all, nil
}

func failure(origin effect.Origin, err error) effect.Request {
	return effect.Request{Kind: effect.Fail, Key: err.Error(), Origin: origin}
}

// requests checks the type of an output's value, and splits it into single requests.
func (o output) requests(value *ast.Term, from *definitions) ([]effect.Request, error) {
	entries, err := o.entries(value)
	if err != nil {
		return nil, err
	}
	requests := make([]effect.Request, len(entries))
	for i, entry := range entries {
		key, ok := entry.key.Value.(ast.String)
		if !ok {
			return nil, o.wrongType("has an entry that is", entry.key)
		}
		r := effect.Request{Kind: o.kind, Key: string(key), Origin: from.origin(o, entry), Unique: true}
		if entry.value != nil {
			if r.Value, err = sandbox.JSON(entry.value); err != nil {
				return nil, err
			}
		}
		if o.kind == effect.Capability {
			if _, isNull := entry.value.Value.(ast.Null); isNull || !ast.IsScalar(entry.value.Value) {
				return nil, o.wrongType(fmt.Sprintf("gives %s a value that is", key), entry.value)
			}
			r.Value = fmt.Sprint(r.Value)
		}
		requests[i] = r
	}
	return requests, nil
}

// entry is a member of a set (without value), a key with its value, or a key with one item to append.
type entry struct{ key, value *ast.Term }

func (o output) entries(value *ast.Term) (entries []entry, err error) {
	if !o.hasKeys() {
		items, ok := members(value)
		if !ok {
			return nil, o.wrongType("is", value)
		}
		for _, item := range items {
			entries = append(entries, entry{key: item})
		}
		return entries, nil
	}
	object, ok := value.Value.(ast.Object)
	if !ok {
		return nil, o.wrongType("is", value)
	}
	for _, key := range object.Keys() {
		items := []*ast.Term{object.Get(key)}
		if o.kind == effect.Append {
			if items, ok = members(object.Get(key)); !ok {
				return nil, o.wrongType(fmt.Sprintf("gives %s a value that is", key), object.Get(key))
			}
		}
		for _, item := range items {
			entries = append(entries, entry{key, item})
		}
	}
	return entries, nil
}

func members(value *ast.Term) (items []*ast.Term, ok bool) {
	collection, ok := value.Value.(interface{ Foreach(func(*ast.Term)) })
	if ok {
		collection.Foreach(func(item *ast.Term) { items = append(items, item) })
	}
	return items, ok
}

func (o output) wrongType(problem string, value *ast.Term) error {
	return fmt.Errorf("%s:%d: %s %s of type %s; write %s", o.origin.File, o.origin.Line, o.name, problem, ast.ValueName(value.Value), o.form)
}

// definitions watches an evaluation to learn which definition of an output gave which entry.
type definitions struct{ fired []definition }

type definition struct {
	rule *ast.Rule
	entry
}

func (*definitions) Enabled() bool               { return true }
func (*definitions) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (d *definitions) TraceEvent(event topdown.Event) {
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
	keys = append(keys, nil, nil)
	d.fired = append(d.fired, definition{rule, entry{keys[0], keys[1]}})
}

func (d *definitions) origin(o output, e entry) effect.Origin {
	for _, fired := range d.fired {
		sameKey := fired.key == nil || fired.key.Equal(e.key)
		sameItem := o.kind != effect.Append || fired.value == nil || fired.value.Equal(e.value)
		if sameKey && sameItem && ruleName(fired.rule) == o.name && fired.rule.Module.Package.Path.Equal(o.ref[:len(o.ref)-1]) {
			return originOf(fired.rule)
		}
	}
	return o.origin
}
