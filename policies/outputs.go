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
	"fail":         {kind: effect.Fail, example: `fail contains "message" if ...`},
	"warn":         {kind: effect.Warn, example: `warn contains "message" if ...`},
	"maintenance":  {kind: effect.Maintenance, example: `maintenance contains "reason" if ...`},
	"traits":       {kind: effect.Trait, example: `traits contains "CUSTOM_NAME" if ...`},
	"capabilities": {kind: effect.Capability, example: `capabilities["name"] := "value" if ...`},
	"attributes":   {kind: effect.Attribute, example: `attributes["/extra/key"] := value if ...`},
	"appends":      {kind: effect.Append, example: `appends["/extra/key"] contains value if ...`},
}

type outputKind struct {
	kind    effect.Kind
	example string // how it is written, for error messages
}

// otherToolsNames are what other tools that embed Rego call these outputs.
var otherToolsNames = map[string]string{
	"deny":       "fail",
	"violation":  "fail",
	"violations": "fail",
	"error":      "fail",
	"errors":     "fail",
	"failure":    "fail",
	"failures":   "fail",
	"warning":    "warn",
	"warnings":   "warn",
	"capability": "capabilities",
	"caps":       "capabilities",
	"attrs":      "attributes",
}

// output is one output of one policy.
type output struct {
	outputKind
	name   string
	ref    ast.Ref
	origin effect.Origin // where it is first defined
}

var policyRoot = ast.MustParseRef("data.muster")

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].Value.String() }

func isTest(rule *ast.Rule) bool {
	return strings.HasPrefix(ruleName(rule), "test_") || strings.HasPrefix(ruleName(rule), "todo_test_")
}

func originOf(rule *ast.Rule) effect.Origin {
	return effect.Origin{
		Policy: strings.TrimPrefix(rule.Module.Package.Path.String(), "data."),
		File:   rule.Location.File,
		Line:   rule.Location.Row,
	}
}

// findOutputs lists every policy's outputs, and refuses the rules that were meant as one but would never count.
func findOutputs(compiler *ast.Compiler) (outputs []output, notices []string, err error) {
	var problems []string
	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		module := compiler.Modules[file]
		isPolicy := module.Package.Path.HasPrefix(policyRoot)
		for _, rule := range module.Rules {
			name := ruleName(rule)
			at := sandbox.At(rule.Location)
			if isPolicy && !isTest(rule) {
				problems = append(problems, unknownInputKeys(rule)...)
			}
			kind, isOutput := outputKinds[name]
			switch {
			case isOutput && isPolicy && len(rule.Head.Args) > 0:
				problems = append(problems, fmt.Sprintf("%s%s is an output and cannot be a function; write %s", at, name, kind.example))
			case isOutput && isPolicy:
				ref := module.Package.Path.Append(ast.StringTerm(name))
				outputs = append(outputs, output{outputKind: kind, name: name, ref: ref, origin: originOf(rule)})
			case isTest(rule) || len(rule.Head.Args) > 0 || isUsed(compiler, rule):
				// Tests, functions and rules that others use need not be outputs.
			case isOutput:
				problems = append(problems, fmt.Sprintf("%s%s has no effect, as %s is not under muster", at, name, module.Package))
			case !isPolicy:
				// A library may offer rules that no policy uses.
			case outputAdvice(rule) != "":
				problems = append(problems, fmt.Sprintf("%s%s is not an output, and nothing uses it; %s", at, name, outputAdvice(rule)))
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
			_, isOutput := outputKinds[ruleName(rule)]
			isPolicy := modules[file].Package.Path.HasPrefix(policyRoot)
			if isOutput && isPolicy && isTestFile(file) {
				return fault.Invalid.Errorf("%s%s has no effect in a file of tests", sandbox.At(rule.Location), ruleName(rule))
			}
		}
	}
	return nil
}

// isUsed reports whether another rule depends on this one. Tests do not count, as they may share a misspelling.
func isUsed(compiler *ast.Compiler, rule *ast.Rule) bool {
	for dependent := range compiler.Graph.Dependents(rule) {
		user, isRule := dependent.(*ast.Rule)
		if isRule && !isTest(user) {
			return true
		}
	}
	return false
}

// outputAdvice returns advice if the rule has an output's shape, or nearly its name.
func outputAdvice(rule *ast.Rule) string {
	name := strings.ToLower(ruleName(rule))
	names := slices.Sorted(maps.Keys(outputKinds))
	nearest, edits := spelling.Nearest(cmp.Or(otherToolsNames[name], name), names)
	switch {
	case edits <= 2:
		return "did you mean " + nearest + "?"
	case rule.Head.RuleKind() == ast.MultiValue || len(rule.Head.Ref()) > 1:
		return "the outputs are " + strings.Join(names, ", ")
	}
	return ""
}
