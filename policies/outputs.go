package policies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/platform/fault"
	"muster/internal/platform/spelling"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// outputKinds maps each name that a policy may define to what it asks for.
var outputKinds = map[string]outputKind{
	"fail":         {effect.Fail, `fail contains "message" if ...`},
	"warn":         {effect.Warn, `warn contains "message" if ...`},
	"maintenance":  {effect.Maintenance, `maintenance contains "reason" if ...`},
	"traits":       {effect.Trait, `traits contains "CUSTOM_NAME" if ...`},
	"capabilities": {effect.Capability, `capabilities["name"] := "value" if ...`},
	"attributes":   {effect.Attribute, `attributes["/extra/key"] := value if ...`},
	"appends":      {effect.Append, `appends["/extra/key"] contains value if ...`},
}

type outputKind struct {
	kind effect.Kind
	form string // how it is written, for error messages
}

// foreignNames are what other tools that embed Rego call these outputs.
var foreignNames = map[string]string{
	"deny": "fail", "violation": "fail", "violations": "fail", "error": "fail", "errors": "fail",
	"failure": "fail", "failures": "fail", "warning": "warn", "warnings": "warn",
	"capability": "capabilities", "caps": "capabilities", "attrs": "attributes",
}

// output is one output of one policy.
type output struct {
	outputKind
	name   string
	ref    ast.Ref
	origin effect.Origin // its first definition
}

var policyRoot = ast.MustParseRef("data.muster")

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].Value.String() }

func isTest(rule *ast.Rule) bool {
	return strings.HasPrefix(ruleName(rule), "test_") || strings.HasPrefix(ruleName(rule), "todo_test_")
}

func originOf(rule *ast.Rule) effect.Origin {
	return effect.Origin{
		Policy: strings.TrimPrefix(rule.Module.Package.Path.String(), "data."),
		File:   rule.Location.File, Line: rule.Location.Row,
	}
}

// findOutputs lists every policy's outputs, and refuses the rules that were meant as one but would never count.
func findOutputs(compiler *ast.Compiler) (outputs []output, notices []string, err error) {
	var problems []string
	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		module := compiler.Modules[file]
		isPolicy := module.Package.Path.HasPrefix(policyRoot)
		for _, rule := range module.Rules {
			name, at := ruleName(rule), sandbox.At(rule.Location)
			if isPolicy && !isTest(rule) {
				problems = append(problems, misspeltInputs(rule)...)
			}
			kind, isOutput := outputKinds[name]
			switch {
			case isOutput && isPolicy && len(rule.Head.Args) > 0:
				problems = append(problems, fmt.Sprintf("%s%s is an output and cannot be a function; write %s", at, name, kind.form))
			case isOutput && isPolicy:
				outputs = append(outputs, output{kind, name, module.Package.Path.Append(ast.StringTerm(name)), originOf(rule)})
			case isTest(rule) || len(rule.Head.Args) > 0 || isUsed(compiler, rule):
			case isOutput:
				problems = append(problems, fmt.Sprintf("%s%s has no effect, as %s is not under muster", at, name, module.Package))
			case !isPolicy:
			case meantAsOutput(rule) != "":
				problems = append(problems, fmt.Sprintf("%s%s is not an output, and nothing uses it; %s", at, name, meantAsOutput(rule)))
			default:
				notices = append(notices, fmt.Sprintf("%s%s is not an output, and nothing uses it", at, name))
			}
		}
	}
	if problems != nil {
		return nil, nil, fault.Invalid.Errorf("%s", strings.Join(slices.Compact(problems), "\n"))
	}
	slices.SortStableFunc(outputs, func(a, b output) int {
		return cmp.Or(cmp.Compare(a.origin.Policy, b.origin.Policy), cmp.Compare(a.name, b.name))
	})
	return slices.CompactFunc(outputs, func(a, b output) bool { return a.ref.Equal(b.ref) }), notices, nil
}

// refuseOutputsInTests guards against a policy in a file such as burn_in_test.rego, which no run would load.
func refuseOutputsInTests(modules map[string]*ast.Module) error {
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		for _, rule := range modules[file].Rules {
			if _, isOutput := outputKinds[ruleName(rule)]; isOutput && isTestFile(file) && modules[file].Package.Path.HasPrefix(policyRoot) {
				return fault.Invalid.Errorf("%s%s has no effect in a file of tests", sandbox.At(rule.Location), ruleName(rule))
			}
		}
	}
	return nil
}

// isUsed does not count tests, which may well share a misspelling.
func isUsed(compiler *ast.Compiler, rule *ast.Rule) bool {
	for dependent := range compiler.Graph.Dependents(rule) {
		if user, ok := dependent.(*ast.Rule); ok && !isTest(user) {
			return true
		}
	}
	return false
}

// meantAsOutput returns advice if the rule has an output's shape, or nearly its name.
func meantAsOutput(rule *ast.Rule) string {
	name, names := strings.ToLower(ruleName(rule)), slices.Sorted(maps.Keys(outputKinds))
	nearest, edits := spelling.Nearest(cmp.Or(foreignNames[name], name), names)
	switch {
	case edits <= 2:
		return "did you mean " + nearest + "?"
	case rule.Head.RuleKind() == ast.MultiValue || len(rule.Head.Ref()) > 1:
		return "the outputs are " + strings.Join(names, ", ")
	}
	return ""
}
