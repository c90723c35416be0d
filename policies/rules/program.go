package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/rules/python"
	"muster/policies/sandbox"
)

// Program is a list of rules, compiled. It is safe for concurrent use.
type Program struct {
	rego  *sandbox.Program
	rules []compiledRule
}

type compiledRule struct {
	Rule
	*module
	outcome ast.Ref
	origin  effect.Origin
}

// Compile compiles rules, which must be given oldest first.
func Compile(ctx context.Context, rules []Rule) (*Program, error) {
	p := &Program{}
	functions := newFunctions()
	modules := map[string]string{}
	for _, r := range rules {
		m, err := r.module(functions)
		if err != nil {
			return nil, err
		}
		modules["rule "+r.UUID] = m.String()
		outcome := ast.Ref{ast.DefaultRootDocument, ast.StringTerm("rules"), ast.StringTerm(r.UUID), ast.StringTerm("outcome")}
		origin := effect.Origin{Rule: r.UUID}
		if r.Description != nil {
			origin.Description = shorten(*r.Description)
		}
		p.rules = append(p.rules, compiledRule{Rule: r, module: m, outcome: outcome, origin: origin})
	}
	var err error
	p.rego, err = sandbox.Compile(ctx, sandbox.Source{Modules: modules, Functions: functions.builtins()})
	return p, err
}

// Len counts the rules. A nil Program has none.
func (p *Program) Len() int {
	if p == nil {
		return 0
	}
	return len(p.rules)
}

// Miss says why a rule did not match.
type Miss struct {
	Rule        string   `json:"rule"`
	Description string   `json:"description,omitempty"`
	Number      int      `json:"condition_number"` // from 1; 0 is the scope
	Condition   string   `json:"condition"`
	Saw         []string `json:"saw"` // shortened and masked; empty if the field is missing
}

// sdkNames are openstacksdk's names for a node's fields, which ironic-inspector's node:// had.
var sdkNames = map[string]string{
	"id":                         "uuid",
	"instance_id":                "instance_uuid",
	"chassis_id":                 "chassis_uuid",
	"allocation_id":              "allocation_uuid",
	"is_maintenance":             "maintenance",
	"is_protected":               "protected",
	"is_retired":                 "retired",
	"is_console_enabled":         "console_enabled",
	"is_secure_boot":             "secure_boot",
	"is_automated_clean_enabled": "automated_clean",
}

// Evaluate returns what the rules ask for: all cleanups, then the actions of each
// rule that matches. A rule that cannot be evaluated gives a request to fail the node.
func (p *Program) Evaluate(ctx context.Context, data, node jsondoc.Object) ([]effect.Request, []Miss, error) {
	node = maps.Clone(node)
	for alias, field := range sdkNames {
		node[alias] = node[field]
	}
	evaluation, err := p.rego.Begin(ctx, jsondoc.Object{"data": data, "node": node})
	if err != nil {
		return nil, nil, err
	}
	defer evaluation.Close(ctx)
	evaluation.Unindexed = true
	ctx = withPathCache(ctx)

	var cleanups, requests []effect.Request
	var misses []Miss
	for _, r := range p.rules {
		effect.Starting(ctx, r.origin)
		requested, miss, err := r.evaluate(ctx, evaluation)
		switch {
		case err != nil:
			requests = append(requests, effect.Request{Kind: effect.Fail, Key: r.describeError(err), Origin: r.origin})
		case miss != nil:
			cleanups = append(cleanups, requested...)
			misses = append(misses, *miss)
		default:
			requests = append(requests, requested...)
		}
		if errors.Is(err, sandbox.ErrDeadline) {
			break
		}
	}
	return append(cleanups, requests...), misses, nil
}

func (r compiledRule) evaluate(ctx context.Context, evaluation *sandbox.Evaluation) ([]effect.Request, *Miss, error) {
	term, err := evaluation.Value(ctx, r.outcome)
	if err != nil {
		return nil, nil, err
	}
	if term == nil {
		return nil, nil, errors.New("the rule has no outcome")
	}
	value, err := sandbox.JSON(term)
	if err != nil {
		return nil, nil, err
	}
	outcome, _ := value.(jsondoc.Object)
	requested, _ := outcome["requests"].([]any)
	requests := make([]effect.Request, len(requested))
	for i, item := range requested {
		fields, _ := item.(jsondoc.Object)
		requests[i] = r.request(fields)
	}
	return requests, r.miss(outcome), nil
}

// request reads back what literal wrote, without the cost of a trip through JSON.
func (r compiledRule) request(fields jsondoc.Object) effect.Request {
	kind, _ := fields["kind"].(string)
	key, _ := fields["key"].(string)
	request := effect.Request{
		Origin:         r.origin,
		Keep:           !r.Revert,
		Kind:           effect.Kind(kind),
		Key:            key,
		Value:          fields["value"],
		Remove:         fields["remove"] == true,
		Unique:         fields["unique"] == true,
		NeedsParent:    fields["needs_parent"] == true,
		KeepInterfaces: fields["keep_interfaces"] == true,
	}
	if request.Kind == effect.Capability && !request.Remove {
		request.Value = python.Text(request.Value)
	}
	return request
}

// miss returns why the rule did not match, or nil if it did.
func (r compiledRule) miss(outcome jsondoc.Object) *Miss {
	if outcome["unmet"] == nil {
		return nil
	}
	miss := &Miss{Rule: r.UUID, Description: r.origin.Description, Saw: []string{}}
	miss.Number, _ = strconv.Atoi(fmt.Sprint(outcome["unmet"])) // writeOutcome wrote a number
	if miss.Number == 0 {
		miss.Condition = "node://properties.inspection_scope eq " + literal(*r.Scope)
	} else {
		miss.Condition = r.conditions[miss.Number-1].summary
	}
	saw, _ := outcome["saw"].([]any)
	for _, value := range saw {
		miss.Saw = append(miss.Saw, fmt.Sprint(value))
	}
	return miss
}

// describeError names the condition or action rather than the line of Rego.
func (r compiledRule) describeError(err error) string {
	if part, cause := r.partOf(err); part != "" {
		return part + ": " + cause
	}
	return err.Error()
}

// partOf returns the condition or action at which an evaluation failed, or "" if the error names none.
func (m *module) partOf(err error) (part, cause string) {
	var failed *sandbox.EvalError
	if !errors.As(err, &failed) || failed.Place == nil {
		return "", ""
	}
	line := failed.Place.Row
	if line < 1 || line > len(m.parts) {
		return "", ""
	}
	return m.parts[line-1], failed.Message
}
