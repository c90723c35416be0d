// Package sandbox compiles and evaluates Rego that can see its input and data and
// nothing else: no network, clock, environment or randomness.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// forbiddenBuiltins are left out although OPA calls them deterministic. The first two read the clock,
// and the rest allocate without bound, which a deadline does not stop.
var forbiddenBuiltins = []string{
	"crypto.x509.parse_and_verify_certificates", "crypto.x509.parse_and_verify_certificates_with_options",
	"net.cidr_expand", "numbers.range", "numbers.range_step", "bits.lsh",
}

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	all := ast.CapabilitiesForThisVersion()
	all.AllowNet = []string{}
	all.Builtins = slices.DeleteFunc(slices.Clone(all.Builtins), func(b *ast.Builtin) bool {
		return b.Nondeterministic || slices.Contains(forbiddenBuiltins, b.Name)
	})
	return all
})

// Program is compiled Rego with its data. It is safe for concurrent use.
type Program struct {
	Compiler *ast.Compiler

	store     storage.Store
	functions map[string]*topdown.Builtin
	prints    []*ast.Location   // of the calls of print
	secrets   *strings.Replacer // masks the secrets of the data in what is printed
}

// Source is what a Program is made from.
type Source struct {
	Modules   map[string]string // Rego text by file name
	Data      jsondoc.Object
	Functions []*topdown.Builtin // further built-ins, which must be pure
}

// Compile returns fault.Invalid, with file and line, for Rego that is wrong.
func Compile(ctx context.Context, source Source) (*Program, error) {
	modules, err := Parse(source.Modules)
	if err != nil {
		return nil, err
	}
	p := newProgram(source)
	for _, call := range printCalls(modules) {
		p.prints = append(p.prints, call.Location)
	}
	txn, err := p.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer p.store.Abort(ctx, txn)
	p.Compiler.WithPathConflictsCheck(storage.NonEmpty(ctx, p.store, txn)).Compile(modules)
	p.Compiler.WithPathConflictsCheck(nil)
	if p.Compiler.Failed() {
		return nil, withLocations(p.Compiler.Errors)
	}
	return p, nil
}

func newProgram(source Source) *Program {
	allowed := *capabilities()
	allowed.Builtins = slices.Clone(allowed.Builtins)
	functions := map[string]*topdown.Builtin{}
	for _, function := range source.Functions {
		allowed.Builtins = append(allowed.Builtins, function.Decl)
		functions[function.Decl.Name] = function
	}
	return &Program{
		Compiler:  ast.NewCompiler().WithCapabilities(&allowed).WithEnablePrintStatements(true),
		store:     inmem.NewFromObjectWithOpts(jsondoc.CloneObject(source.Data), inmem.OptReturnASTValuesOnRead(true)),
		functions: functions,
		secrets:   secretsOf(source.Data),
	}
}

// Parse reads Rego texts, given by file name.
func Parse(texts map[string]string) (map[string]*ast.Module, error) {
	modules := make(map[string]*ast.Module, len(texts))
	var problems []string
	for name, text := range texts {
		module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{Capabilities: capabilities()})
		if err != nil {
			problems = append(problems, withLocations(err).Error())
		}
		modules[name] = module
	}
	if problems != nil {
		slices.Sort(problems)
		return nil, fault.Invalid.Errorf("%s", strings.Join(problems, "\n"))
	}
	return modules, nil
}

// withLocations rewrites OPA's errors as one "file:line: message" each.
func withLocations(err error) error {
	var list ast.Errors
	var one *ast.Error
	if errors.As(err, &one) {
		list = ast.Errors{one}
	} else if !errors.As(err, &list) {
		return fault.Invalid.Wrap(err)
	}
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = At(e.Location) + e.Message
		name, isUndefined := strings.CutPrefix(e.Message, "undefined function ")
		if isUndefined && ast.BuiltinMap[name] != nil {
			lines[i] = At(e.Location) + name + " is not available: policies have no network, clock or environment, and no unbounded built-ins"
		}
	}
	return fault.Invalid.Errorf("%s", strings.Join(slices.Compact(lines), "\n"))
}

// At is the "file:line: " that starts a message, or nothing for a place in no file.
func At(place *ast.Location) string {
	if place == nil || place.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", place.File, max(place.Row, 1))
}
