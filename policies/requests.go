package policies

import (
	"context"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// evaluatePolicies evaluates every output. An output that cannot be evaluated gives a request to fail the node.
func (s *Set) evaluatePolicies(ctx context.Context, input jsondoc.Object, printed *sandbox.Output) ([]effect.Request, error) {
	evaluation, err := s.program.Begin(ctx, input)
	if err != nil {
		return nil, err
	}
	defer evaluation.Close(ctx)
	tracer := &originTracer{}
	evaluation.Tracer = tracer
	evaluation.Output = printed

	var all []effect.Request
	for _, out := range s.outputs {
		effect.Starting(ctx, out.origin)
		value, err := evaluation.Value(ctx, out.ref)
		if err == nil && value != nil {
			var requests []effect.Request
			requests, err = out.requests(value, tracer)
			all = append(all, requests...)
		}
		if err != nil {
			all = append(all, failureRequest(out.origin, err))
		}
		if errors.Is(err, sandbox.ErrDeadline) {
			break
		}
	}
	return all, nil
}

func failureRequest(origin effect.Origin, err error) effect.Request {
	return effect.Request{Kind: effect.Fail, Key: err.Error(), Origin: origin}
}

// requests checks the type of an output's value, and splits it into single requests.
func (o output) requests(value *ast.Term, tracer *originTracer) ([]effect.Request, error) {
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
		r := effect.Request{Kind: o.kind, Key: string(key), Origin: tracer.origin(o, entry), Unique: true}
		if entry.value != nil {
			r.Value, err = sandbox.JSON(entry.value)
			if err != nil {
				return nil, err
			}
		}
		if o.kind == effect.Capability {
			_, isNull := entry.value.Value.(ast.Null)
			if isNull || !ast.IsScalar(entry.value.Value) {
				return nil, o.wrongType(fmt.Sprintf("gives %s a value that is", key), entry.value)
			}
			r.Value = fmt.Sprint(r.Value)
		}
		requests[i] = r
	}
	return requests, nil
}

// entry is one element of an output's value: a member of a set, a key with its value,
// or a key with one item to append.
type entry struct {
	key   *ast.Term
	value *ast.Term // nil for a member of a set
}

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
			items, ok = members(object.Get(key))
			if !ok {
				return nil, o.wrongType(fmt.Sprintf("gives %s a value that is", key), object.Get(key))
			}
		}
		for _, item := range items {
			entries = append(entries, entry{key: key, value: item})
		}
	}
	return entries, nil
}

// members returns the items of a set or an array.
func members(value *ast.Term) (items []*ast.Term, ok bool) {
	collection, ok := value.Value.(interface{ Foreach(func(*ast.Term)) })
	if ok {
		collection.Foreach(func(item *ast.Term) { items = append(items, item) })
	}
	return items, ok
}

func (o output) wrongType(problem string, value *ast.Term) error {
	return fmt.Errorf("%s:%d: %s %s of type %s; write %s", o.origin.File, o.origin.Line, o.name, problem, ast.ValueName(value.Value), o.example)
}
