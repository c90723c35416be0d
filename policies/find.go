package policies

import (
	"context"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// maxSolutions bounds what one node adds to a search's result. A solution is one set of
// values for which the expression holds.
const maxSolutions = 100

// Search is a Rego expression to try on many nodes. It sees a policy's input, and the Set's data and libraries.
type Search struct {
	// Reads has the keys of the input that the expression may read. The others need not be loaded.
	Reads map[string]bool

	set   *Set
	query sandbox.Query
}

// Search compiles an expression.
func (s *Set) Search(expression string) (Search, error) {
	query, err := s.program.Prepare(expression)
	if err != nil {
		return Search{}, fault.Invalid.Errorf("the expression is not valid Rego: %w", err)
	}
	if problems := unknownInputKeys(query.Body); problems != nil {
		return Search{}, fault.Invalid.Errorf("%s", problems[0])
	}
	reads := map[string]bool{}
	for _, key := range inputKeys {
		reads[key] = s.program.Reads(query, key)
	}
	return Search{set: s, query: query, Reads: reads}, nil
}

// Match returns the values of the expression's variables, without secrets, for each
// way in which it holds for a node. With no variables that is one empty object.
func (s Search) Match(ctx context.Context, in Input) ([]jsondoc.Object, error) {
	var maskedNode jsondoc.Object
	if s.Reads["node"] {
		maskedNode = in.Node.MaskedDocument()
	}
	input, err := in.document(maskedNode, secrets{names: []any{}})
	if err != nil {
		return nil, err
	}
	if _, paths := jsondoc.WithoutExtremeNumbers(input); paths != nil {
		return nil, fault.Invalid.Errorf("input.%s is %s", paths[0], jsondoc.ExtremeNumber)
	}
	evaluation, err := s.set.program.Begin(ctx, input)
	if err != nil {
		return nil, err
	}
	defer evaluation.Close(ctx)
	solutions, err := evaluation.Solve(ctx, s.query, maxSolutions)
	var distinct []jsondoc.Object
	for _, solution := range solutions {
		for name, value := range solution {
			solution[name] = effect.Masked(name, value)
		}
		repeatsLast := len(distinct) > 0 && jsondoc.Equal(distinct[len(distinct)-1], solution)
		if !repeatsLast {
			distinct = append(distinct, solution)
		}
	}
	return distinct, err
}
