package policies

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// A check is a package under checks, whose rule findings judges input.health. Checks are evaluated
// before the policies, which read their findings. One is shipped, and applies unless a site has its own of that name.

// HealthRules is the text of the shipped check.
//
//go:embed checks/health.rego
var HealthRules string

var (
	checksRoot   = ast.MustParseRef("data.checks")
	shippedCheck = ast.MustParseRef("data.checks.health.findings")
)

// check is the rule findings of one package.
type check struct {
	ref ast.Ref
	// program is compiled when it is first needed, as many reports have nothing to judge.
	program func() (*sandbox.Program, error)
}

func findChecks(program *sandbox.Program, data jsondoc.Object) (checks []check) {
	has := func(ref ast.Ref) bool {
		return slices.ContainsFunc(checks, func(c check) bool { return c.ref.Equal(ref) })
	}
	for _, file := range slices.Sorted(maps.Keys(program.Compiler.Modules)) {
		module := program.Compiler.Modules[file]
		ref := module.Package.Path.Append(ast.StringTerm("findings"))
		definesFindings := slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool { return ruleName(rule) == "findings" })
		if ref.HasPrefix(checksRoot) && definesFindings && !has(ref) {
			checks = append(checks, check{ref: ref, program: func() (*sandbox.Program, error) { return program, nil }})
		}
	}
	if has(shippedCheck) {
		return checks
	}
	return append(checks, check{ref: shippedCheck, program: sync.OnceValues(func() (*sandbox.Program, error) {
		return sandbox.Compile(context.Background(), sandbox.Source{
			Modules: map[string]string{"health.rego": HealthRules},
			Data:    jsondoc.Object{"checks": jsondoc.Object{"limits": siteLimits(data)}},
		})
	})})
}

// siteLimits returns data.checks.limits, or nil.
func siteLimits(data jsondoc.Object) any {
	limits, _ := jsondoc.Pointer{"checks", "limits"}.Get(data)
	return limits
}

// judgeHealth returns the findings of every check. One that goes wrong is an error, since half a judgement would clear findings.
func (s *Set) judgeHealth(ctx context.Context, measured health.Measured, output *sandbox.Output) (findings []finding.Finding, err error) {
	if measured.Empty() {
		return nil, nil
	}
	var document jsondoc.Object
	if err := jsondoc.Convert(measured, &document); err != nil {
		return nil, err
	}
	for _, c := range s.checks {
		effect.Starting(ctx, effect.Origin{Policy: c.name()})
		found, err := c.evaluate(ctx, jsondoc.Object{"health": document}, output)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name(), err)
		}
		for _, f := range found {
			if err := validate(f, measured); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name(), err)
			}
			findings = append(findings, measured.Complete(f))
		}
	}
	return findings, nil
}

func (c check) name() string { return c.ref[:len(c.ref)-1].String()[len("data."):] }

func (c check) evaluate(ctx context.Context, input jsondoc.Object, output *sandbox.Output) (findings []finding.Finding, err error) {
	program, err := c.program()
	if err != nil {
		return nil, err
	}
	evaluation, err := program.Begin(ctx, input)
	if err != nil {
		return nil, err
	}
	defer evaluation.Close(ctx)
	evaluation.Output = output
	term, err := evaluation.Value(ctx, c.ref)
	if err != nil || term == nil {
		return nil, err
	}
	value, err := sandbox.JSON(term)
	if err != nil {
		return nil, err
	}
	if err := jsondoc.Convert(value, &findings); err != nil {
		return nil, fmt.Errorf("findings must be a set of objects whose values are text: %w", err)
	}
	return findings, nil
}

// validate refuses a finding that no later run would know how to clear.
func validate(f finding.Finding, measured health.Measured) error {
	switch {
	case f.Severity != finding.Warn && f.Severity != finding.Fail:
		return fmt.Errorf(`a finding's severity is %.40q; it must be "warn" or "fail"`, f.Severity)
	case !slices.Contains(measured.Checks, f.Check):
		return fmt.Errorf("a finding's check is %.40q; it must be one of this run's, which are %v", f.Check, measured.Checks)
	case f.Summary == "":
		return fmt.Errorf("a finding of the check %s has no summary", f.Check)
	}
	return nil
}

// checkLimits refuses a site's limit that the shipped check does not have, or that is no number.
func (s *Set) checkLimits(ctx context.Context, data jsondoc.Object) error {
	limits, isObject := siteLimits(data).(jsondoc.Object)
	if !isObject && siteLimits(data) != nil {
		return fault.Invalid.Errorf("data.checks.limits must be an object, such as {worn_warn_percent: 70}")
	}
	if len(limits) == 0 || len(s.checks) > 1 || s.program.Compiler.GetRulesExact(shippedCheck) != nil {
		return nil // A site's own checks may read any limits.
	}
	program, err := s.checks[0].program()
	if err != nil {
		return err
	}
	evaluation, err := program.Begin(ctx, jsondoc.Object{})
	if err != nil {
		return err
	}
	defer evaluation.Close(ctx)
	term, err := evaluation.Value(ctx, ast.MustParseRef("data.checks.health.default_limits"))
	if err != nil {
		return err
	}
	defaults, err := sandbox.JSON(term)
	if err != nil {
		return err
	}
	known := slices.Sorted(maps.Keys(defaults.(jsondoc.Object)))
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if !slices.Contains(known, name) {
			nearest, _ := spelling.Nearest(name, known)
			return fault.Invalid.Errorf("data.checks.limits has %.64q, which is no limit; the nearest is %s", name, nearest)
		}
		if _, isNumber := limits[name].(json.Number); !isNumber {
			return fault.Invalid.Errorf("data.checks.limits.%s must be a number", name)
		}
	}
	return nil
}
