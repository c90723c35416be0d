package sandbox_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/sandbox"
)

// source is the file p.rego, in package p. The first line given is line 2.
func source(lines ...string) sandbox.Source {
	text := "package p\n" + strings.Join(lines, "\n")
	return sandbox.Source{Modules: map[string]string{"p.rego": text}}
}

func compile(t *testing.T, from sandbox.Source) *sandbox.Program {
	t.Helper()
	program, err := sandbox.Compile(t.Context(), from)
	must(t, err)
	return program
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// invalid returns the text of an error that must be a fault.Invalid.
func invalid(t *testing.T, err error) string {
	t.Helper()
	if !errors.Is(err, fault.Invalid) {
		t.Fatalf("got %v, want an invalid fault", err)
	}
	return err.Error()
}

// The calls are only compiled, never evaluated.
func TestRefusedBuiltins(t *testing.T) {
	const reason = " is not available: policies have no network, clock or environment, and no unbounded built-ins"
	program := compile(t, source())
	for _, call := range []string{
		`http.send({})`,
		`net.lookup_ip_addr("")`,
		`time.now_ns()`,
		`opa.runtime()`,
		`rand.intn("a", 2)`,
		`uuid.rfc4122("a")`,
		`io.jwt.decode_verify("", {})`,
		`crypto.x509.parse_and_verify_certificates("")`,
		`crypto.x509.parse_and_verify_certificates_with_options("", {})`,
		`net.cidr_expand("192.0.2.0/30")`,
		`numbers.range(1, 2)`,
		`numbers.range_step(1, 2, 1)`,
		`bits.lsh(1, 1)`,
	} {
		name, _, _ := strings.Cut(call, "(")
		t.Run(name+" in a module", func(t *testing.T) {
			_, err := sandbox.Compile(t.Context(), source("x := "+call))
			same(t, invalid(t, err), "p.rego:2: "+name+reason)
		})
		t.Run(name+" in a query", func(t *testing.T) {
			_, err := program.Prepare("x := " + call)
			same(t, invalid(t, err), name+reason)
		})
	}
}

func TestAnUnknownFunctionIsNotCalledRefused(t *testing.T) {
	_, err := sandbox.Compile(t.Context(), source(`x := nothing(1)`))
	same(t, invalid(t, err), "p.rego:2: undefined function nothing")
}

func TestParseNamesEveryBrokenFileInOrder(t *testing.T) {
	_, err := sandbox.Parse(map[string]string{
		"c.rego": "package c\n\n}",
		"b.rego": "package b",
		"a.rego": "package a\n}",
	})
	same(t, invalid(t, err), "a.rego:2: unexpected } token\nc.rego:3: unexpected } token")
}

func TestDataIsCopiedAtCompileTime(t *testing.T) {
	limits := jsondoc.Object{"rack": "r1"}
	program := compile(t, sandbox.Source{Data: jsondoc.Object{"limits": limits}})
	limits["rack"] = "changed"
	same(t, solve(t, program, `x := data.limits.rack`, 1), []jsondoc.Object{{"x": "r1"}})
}

func TestAddedFunctionsBelongToOneProgram(t *testing.T) {
	calls := 0
	from := source(`x := site.answer(1)`)
	from.Functions = []*topdown.Builtin{{
		Decl: &ast.Builtin{
			Name: "site.answer",
			Decl: types.NewFunction(types.Args(types.A), types.A),
		},
		Func: func(_ topdown.BuiltinContext, _ []*ast.Term, next func(*ast.Term) error) error {
			calls++
			return next(ast.IntNumberTerm(42))
		},
	}}
	evaluation := begin(t.Context(), t, compile(t, from), nil)
	same[any](t, value(t, evaluation, "data.p.x"), json.Number("42"))
	same[any](t, value(t, evaluation, "data.p.x"), json.Number("42"))
	if calls != 1 {
		t.Errorf("one evaluation computed the rule %d times", calls)
	}

	from.Functions = nil
	_, err := sandbox.Compile(t.Context(), from)
	same(t, invalid(t, err), "p.rego:2: undefined function site.answer")
}

func TestAt(t *testing.T) {
	for _, c := range []struct {
		name  string
		place *ast.Location
		want  string
	}{
		{name: "no place"},
		{name: "no file", place: &ast.Location{Row: 3}},
		{name: "no line", place: &ast.Location{File: "p.rego"}, want: "p.rego:1: "},
		{name: "file and line", place: &ast.Location{File: "p.rego", Row: 3}, want: "p.rego:3: "},
	} {
		t.Run(c.name, func(t *testing.T) {
			same(t, sandbox.At(c.place), c.want)
		})
	}
}
