package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// testTimeout only replaces OPA's default. The real limit is on CPU time, so that load fails no test: see package isolated.
const testTimeout = time.Hour

// Test runs the modules' test_ rules, and returns how many passed. The error names each that did not, with what it printed.
func Test(ctx context.Context, modules map[string]*ast.Module, data jsondoc.Object) (passed int, err error) {
	if len(modules) == 0 {
		return 0, nil
	}
	p := newProgram(Source{Data: data})
	prefixPrints(modules)
	txn, err := p.store.NewTransaction(ctx)
	if err != nil {
		return 0, err
	}
	defer p.store.Abort(ctx, txn)
	results, err := tester.NewRunner().
		SetCompiler(p.Compiler).
		SetStore(p.store).
		SetModules(modules).
		RaiseBuiltinErrors(true).
		SetTimeout(testTimeout).
		RunTests(ctx, txn)
	if err != nil {
		return 0, withLocations(err)
	}
	var failed []*tester.Result
	for result := range results {
		if result.Pass() {
			passed++
		} else if !result.Skip {
			failed = append(failed, result)
		}
	}
	if ctx.Err() != nil {
		return passed, ctx.Err()
	}
	return passed, p.errorForFailed(failed)
}

func (p *Program) errorForFailed(failed []*tester.Result) error {
	if failed == nil {
		return nil
	}
	slices.SortFunc(failed, func(a, b *tester.Result) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Row, b.Location.Row))
	})
	var lines []string
	for _, result := range failed {
		line := At(result.Location) + result.Name + " failed"
		if result.Error != nil {
			line += ": " + result.Error.Error()
		}
		lines = append(lines, line)
		lines = append(lines, p.testOutput(result.Output)...)
	}
	return fault.Invalid.Errorf("%s", strings.Join(lines, "\n"))
}
