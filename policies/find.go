package policies

import (
	"context"

	"muster/internal/fault"
	"muster/internal/jsondoc"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// maxSolutions bounds what one node adds to a search's answer.
const maxSolutions = 100

// Search is a Rego expression to try on many nodes. It sees a policy's input, and the Set's data and libraries.
type Search struct {
	set   *Set
	query sandbox.Query
}

// Search compiles an expression.
func (s *Set) Search(expression string) (Search, error) {
	query, err := s.program.Prepare(expression)
	if err != nil {
		return Search{}, fault.Invalid.Errorf("the expression is not valid Rego: %w", err)
	}
	return Search{s, query}, nil
}

// Match returns the values of the expression's variables, without secrets, for each
// way in which it holds for a node. With no variables that is one empty object.
func (s Search) Match(ctx context.Context, in Input) ([]jsondoc.Object, error) {
	input, err := in.document(in.Node.MaskedDocument(), secrets{names: []any{}})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.set.options.Timeout)
	defer cancel()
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
		if len(distinct) == 0 || !jsondoc.Equal(distinct[len(distinct)-1], solution) {
			distinct = append(distinct, solution)
		}
	}
	return distinct, err
}
