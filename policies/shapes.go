package policies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/platform/fault"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// checkOutputShapes refuses outputs that are written with the wrong type or shape. It catches
// at load what would otherwise fail or harm every node that the rule matches.
func checkOutputShapes(modules map[string]*ast.Module) error {
	var problems []string
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		for _, rule := range modules[file].Rules {
			kind, isOutput := outputKinds[ruleName(rule)]
			if !isOutput || !modules[file].Package.Path.HasPrefix(policyRoot) {
				continue
			}
			if problem := kind.shapeProblem(rule.Head); problem != "" {
				problems = append(problems, fmt.Sprintf("%s%s %s; write %s", sandbox.At(rule.Location), ruleName(rule), problem, kind.example))
			}
		}
	}
	if problems != nil {
		return fault.Invalid.Errorf("%s", strings.Join(problems, "\n"))
	}
	return nil
}

func (k outputKind) hasPaths() bool { return k.kind == effect.Attribute || k.kind == effect.Append }

func (k outputKind) hasKeys() bool { return k.hasPaths() || k.kind == effect.Capability }

// shapeProblem says what is wrong with the head of an output's rule, or returns "".
func (k outputKind) shapeProblem(head *ast.Head) string {
	// attributes.driver_info.ipmi_username would drop the BMC's address and password, for good.
	ref := head.Ref()
	if k.hasPaths() && len(ref) > 2 {
		field, isString := ref[1].Value.(ast.String)
		isTopLevel := !strings.Contains(strings.Trim(string(field), "/"), "/")
		if isString && isTopLevel {
			return "would replace the whole of " + string(field)
		}
	}
	written := writtenType(head)
	if written == "" || k.acceptsType(written) {
		return ""
	}
	return "is of type " + written
}

func (k outputKind) acceptsType(name string) bool {
	if k.hasKeys() {
		return name == "object"
	}
	return name == "set" || name == "array"
}

// writtenType is the type that a rule's head shows its value to have, or "" if only evaluation can tell.
func writtenType(head *ast.Head) string {
	switch {
	case len(head.Ref()) > 1:
		return "object"
	case head.RuleKind() == ast.MultiValue:
		return "set"
	}
	switch name := ast.ValueName(head.Value.Value); name {
	case "null", "boolean", "number", "string", "array", "set", "object":
		return name
	}
	return ""
}
