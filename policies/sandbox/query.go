package sandbox

import (
	"context"
	"errors"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// ErrDeadline is the error of an evaluation whose context ended.
var ErrDeadline = errors.New("evaluation ran past its deadline (policies.timeout)")

// Query is an expression compiled for a Program.
type Query struct {
	Body     ast.Body
	compiler ast.QueryCompiler
}

// Prepare compiles an expression such as `input.inventory.cpu.count > 8`.
func (p *Program) Prepare(expression string) (Query, error) {
	body, err := ast.ParseBodyWithOpts(expression, ast.ParserOptions{Capabilities: capabilities(), SkipRules: true})
	if err != nil {
		return Query{}, withLocations(err)
	}
	compiler := p.Compiler.QueryCompiler()
	body, err = compiler.Compile(body)
	if err != nil {
		return Query{}, withLocations(err)
	}
	return Query{Body: body, compiler: compiler}, nil
}

// Evaluation evaluates queries against one input, computing each rule at most once.
type Evaluation struct {
	// Tracer, if set, sees each step.
	Tracer topdown.QueryTracer
	// Unindexed turns off OPA's rule index, which only costs time if every rule must be evaluated anyway.
	Unindexed bool
	// Output, if set, gets what is printed.
	Output *Output

	program             *Program
	input               *ast.Term
	txn                 storage.Transaction
	cache               topdown.VirtualCache
	cancel              topdown.Cancel
	stopWatchingContext func() bool
}

// Begin starts an evaluation that lasts until ctx ends. The caller must Close it.
func (p *Program) Begin(ctx context.Context, input jsondoc.Object) (*Evaluation, error) {
	txn, err := p.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	cancel := topdown.NewCancel()
	return &Evaluation{
		program:             p,
		input:               ast.NewTerm(ast.LazyObject(input)),
		txn:                 txn,
		cache:               topdown.NewVirtualCache(),
		cancel:              cancel,
		stopWatchingContext: context.AfterFunc(ctx, cancel.Cancel),
	}, nil
}

// Close releases the evaluation.
func (e *Evaluation) Close(ctx context.Context) {
	e.stopWatchingContext()
	e.program.store.Abort(ctx, e.txn)
}

// Value returns the document at ref, or nil if it is undefined.
func (e *Evaluation) Value(ctx context.Context, ref ast.Ref) (*ast.Term, error) {
	const result = ast.Var("result")
	var value *ast.Term
	body := ast.NewBody(ast.Equality.Expr(ast.NewTerm(ref), ast.NewTerm(result)))
	err := e.evaluate(ctx, Query{Body: body}, func(bindings topdown.QueryResult) error {
		value = bindings[result]
		return nil
	})
	return value, err
}

var errLimitReached = errors.New("enough solutions")

// Solve returns up to limit ways in which q holds, each as the values of q's named variables.
func (e *Evaluation) Solve(ctx context.Context, q Query, limit int) ([]jsondoc.Object, error) {
	var solutions []jsondoc.Object
	err := e.evaluate(ctx, q, func(bindings topdown.QueryResult) (err error) {
		solution := jsondoc.Object{}
		for name, term := range bindings {
			if written, ok := q.compiler.RewrittenVars()[name]; ok {
				name = written
			}
			if name.IsGenerated() || name.IsWildcard() {
				continue
			}
			solution[string(name)], err = JSON(term)
			if err != nil {
				return err
			}
		}
		solutions = append(solutions, solution)
		if len(solutions) == limit {
			return errLimitReached
		}
		return nil
	})
	if errors.Is(err, errLimitReached) {
		err = nil
	}
	return solutions, err
}

func (e *Evaluation) evaluate(ctx context.Context, q Query, each func(topdown.QueryResult) error) (err error) {
	defer func() {
		// OPA panics on some values, such as a number that is too large for it.
		if p := recover(); p != nil {
			err = fault.Invalid.Errorf("evaluation crashed: %.200v", p)
		}
	}()
	var failedBuiltins []topdown.Error
	query := topdown.NewQuery(q.Body).
		WithQueryCompiler(q.compiler).
		WithCompiler(e.program.Compiler).
		WithStore(e.program.store).
		WithTransaction(e.txn).
		WithBuiltins(e.program.functions).
		WithBuiltinErrorList(&failedBuiltins).
		WithInput(e.input).
		WithVirtualCache(e.cache).
		WithCancel(e.cancel).
		WithIndexing(!e.Unindexed).
		WithMetrics(metrics.NoOp())
	if e.Tracer != nil {
		query = query.WithQueryTracer(e.Tracer)
	}
	if e.Output != nil {
		query = query.WithPrintHook(printer{to: e.Output, secrets: e.program.secrets})
	}
	err = query.Iter(ctx, each)
	// An argument of print that fails shows as undefined, so that printing changes no result.
	for _, failure := range failedBuiltins {
		if !e.program.isInPrint(failure.Location) {
			err = &failure
			break
		}
	}
	var failed *topdown.Error
	switch {
	case topdown.IsCancel(err):
		return fault.Invalid.Wrap(ErrDeadline)
	case errors.As(err, &failed):
		return fault.Invalid.Wrap(&EvalError{
			Place:   failed.Location,
			Message: strings.Join(strings.Fields(failed.Message), " "),
		})
	}
	return err
}

// EvalError is a failed built-in, or a rule with two values.
type EvalError struct {
	Place   *ast.Location
	Message string
}

func (e *EvalError) Error() string { return At(e.Place) + e.Message }

// JSON returns a term's value with sets as sorted lists. It may share memory with the input.
func JSON(term *ast.Term) (any, error) {
	return ast.JSONWithOpt(term.Value, ast.JSONOpt{SortSets: true})
}
