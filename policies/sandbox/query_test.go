package sandbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/sandbox"
)

func begin(ctx context.Context, t *testing.T, program *sandbox.Program, input jsondoc.Object) *sandbox.Evaluation {
	t.Helper()
	evaluation, err := program.Begin(ctx, input)
	must(t, err)
	t.Cleanup(func() { evaluation.Close(ctx) })
	return evaluation
}

func value(t *testing.T, evaluation *sandbox.Evaluation, ref string) any {
	t.Helper()
	term, err := evaluation.Value(t.Context(), ast.MustParseRef(ref))
	must(t, err)
	if term == nil {
		return nil
	}
	result, err := sandbox.JSON(term)
	must(t, err)
	return result
}

func solve(t *testing.T, program *sandbox.Program, expression string, limit int) []jsondoc.Object {
	t.Helper()
	query, err := program.Prepare(expression)
	must(t, err)
	input := jsondoc.Object{"disks": []any{"sda", "sdb", "sdc"}}
	solutions, err := begin(t.Context(), t, program, input).Solve(t.Context(), query, limit)
	must(t, err)
	return solutions
}

func TestValue(t *testing.T) {
	for _, c := range []struct {
		name string
		rule string
		want any
	}{
		{name: "from the input", rule: `x := input.name`, want: "n1"},
		{name: "undefined", rule: `x := input.absent`, want: nil},
		{name: "false is defined", rule: `x := false`, want: false},
		{name: "a set is a sorted list", rule: `x := {"c", input.name, "a"}`, want: []any{"a", "c", "n1"}},
		{name: "a pure network built-in", rule: `x := net.cidr_contains("192.0.2.0/24", "192.0.2.7")`, want: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			program := compile(t, source(c.rule))
			evaluation := begin(t.Context(), t, program, jsondoc.Object{"name": "n1"})
			same(t, value(t, evaluation, "data.p.x"), c.want)
		})
	}
}

func TestEvaluationsDoNotShareResults(t *testing.T) {
	program := compile(t, source(`x := input.name`))
	for _, name := range []string{"n1", "n2"} {
		evaluation := begin(t.Context(), t, program, jsondoc.Object{"name": name})
		same[any](t, value(t, evaluation, "data.p.x"), name)
	}
}

func TestSolve(t *testing.T) {
	program := compile(t, source())
	for _, c := range []struct {
		name       string
		expression string
		want       []jsondoc.Object
	}{
		{name: "false", expression: `count(input.disks) > 3`, want: nil},
		{name: "true without variables", expression: `count(input.disks) == 3`, want: []jsondoc.Object{{}}},
		{name: "wildcards are left out", expression: `input.disks[_] == "sdb"`, want: []jsondoc.Object{{}}},
		{name: "names as written", expression: `disk := upper(input.disks[0])`, want: []jsondoc.Object{{"disk": "SDA"}}},
		{name: "up to the limit", expression: `some d in input.disks`, want: []jsondoc.Object{{"d": "sda"}, {"d": "sdb"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			same(t, solve(t, program, c.expression, 2), c.want)
		})
	}
}

func TestEvaluationErrorsNameTheirLine(t *testing.T) {
	for _, c := range []struct {
		name string
		rego string
		want string
	}{
		{
			name: "a built-in fails",
			rego: `x := 1 / count(input.disks)`,
			want: "p.rego:2: div: divide by zero",
		},
		{
			name: "a rule has two values",
			rego: `x := n if some n in [1, 2]`,
			want: "p.rego:2: rule data.p.x produced conflicting values: 1 at p.rego:2 2 at p.rego:2",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			program := compile(t, source(c.rego))
			evaluation := begin(t.Context(), t, program, jsondoc.Object{"disks": []any{}})
			_, err := evaluation.Value(t.Context(), ast.MustParseRef("data.p.x"))
			same(t, invalid(t, err), c.want)
			var failed *sandbox.EvalError
			if !errors.As(err, &failed) {
				t.Errorf("%v is not an EvalError", err)
			}
		})
	}
}

func TestADeadlineStopsAnEvaluation(t *testing.T) {
	// Millions of steps: far past the deadline, yet with an end if the deadline is ignored.
	program := compile(t, source(`x if { some a in input.list; some b in input.list; a != b }`))
	input := jsondoc.Object{"list": slices.Repeat([]any{"a"}, 3000)}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()

	_, err := begin(ctx, t, program, input).Value(ctx, ast.MustParseRef("data.p.x"))
	if !errors.Is(err, sandbox.ErrDeadline) {
		t.Fatalf("got %v, want ErrDeadline", err)
	}
	same(t, fault.KindOf(err), fault.Invalid)
}

func TestTheTracerSeesSteps(t *testing.T) {
	tracer := topdown.NewBufferTracer()
	evaluation := begin(t.Context(), t, compile(t, source(`x := input.name`)), jsondoc.Object{"name": "n1"})
	evaluation.Tracer = tracer
	value(t, evaluation, "data.p.x")
	if !slices.ContainsFunc(*tracer, (*topdown.Event).HasRule) {
		t.Error("the tracer saw no rule")
	}
}

func TestS23APanicInOPAIsAnError(t *testing.T) {
	evaluation := begin(t.Context(), t, compile(t, source(`x := input.wear`)), jsondoc.Object{"wear": json.Number("1e9999999")})
	_, err := evaluation.Value(t.Context(), ast.MustParseRef("data.p.x"))
	same(t, invalid(t, err), "evaluation crashed: invalid number: number too big")
}
