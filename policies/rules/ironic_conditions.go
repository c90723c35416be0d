package rules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/python"
)

// ironicCondition is one op of Ironic's conditions. It has either holds or compile.
type ironicCondition struct {
	signature
	holds func(args jsondoc.Object) (bool, error)
	// compile makes a test of the argument value from the argument regex.
	compile func(regex any) (test, error)
}

var (
	ofValue    = signature{required: []string{"value"}, formatted: []string{"value"}}
	ofValues   = signature{required: []string{"values"}, optional: []string{"force_strings"}, formatted: []string{"values"}}
	ofPattern  = signature{required: []string{"value", "regex"}, formatted: []string{"value"}}
	ofChoices  = signature{required: []string{"value", "values"}, formatted: []string{"value"}}
	ofAddress  = signature{required: []string{"address", "subnet"}, formatted: []string{"address", "subnet"}}
	emptyTexts = []string{"", "None", "[]", "{}"}
)

var ironicConditions = map[string]ironicCondition{
	"eq":       {signature: ofValues, holds: pairwise(func(a, b any) (bool, error) { return python.Equal(a, b), nil })},
	"lt":       {signature: ofValues, holds: pairwise(isLess)},
	"gt":       {signature: ofValues, holds: pairwise(func(a, b any) (bool, error) { return isLess(b, a) })},
	"is-empty": {signature: ofValue, holds: valueIs(func(v any) bool { return slices.Contains(emptyTexts, python.Text(v)) })},
	"is-none":  {signature: ofValue, holds: valueIs(func(v any) bool { return v == nil })},
	"is-true":  {signature: ofValue, holds: valueIs(func(v any) bool { return means(v, true, "yes", "true") })},
	"is-false": {signature: ofValue, holds: valueIs(func(v any) bool { return means(v, false, "no", "false") })},
	"one-of":   {signature: ofChoices, holds: isOneOf},
	"in-net":   {signature: ofAddress, holds: isInSubnet},
	"matches":  {signature: ofPattern, compile: pattern(matchWhole)},
	"contains": {signature: ofPattern, compile: pattern(python.Search)},
}

func pairwise(holds func(a, b any) (bool, error)) func(jsondoc.Object) (bool, error) {
	return func(args jsondoc.Object) (bool, error) {
		values, isList := args["values"].([]any)
		if !isList {
			return false, errors.New(`values must be a list; write {"values": [a, b]} or [[a, b]]`)
		}
		for i := 1; i < len(values); i++ {
			a, b := values[i-1], values[i]
			if python.IsTrue(args["force_strings"]) {
				a, b = python.Text(a), python.Text(b)
			}
			if ok, err := holds(a, b); !ok || err != nil {
				return false, err
			}
		}
		return true, nil
	}
}

func isLess(a, b any) (bool, error) {
	order, err := python.Compare(a, b)
	return order < 0, err
}

func valueIs(holds func(any) bool) func(jsondoc.Object) (bool, error) {
	return func(args jsondoc.Object) (bool, error) { return holds(args["value"]), nil }
}

// means reports whether a value stands for a truth. Other text, lists and objects stand for neither.
func means(value any, truth bool, words ...string) bool {
	switch v := value.(type) {
	case string:
		return slices.Contains(words, strings.ToLower(v))
	case nil, bool, json.Number:
		return python.IsTrue(v) == truth
	}
	return false
}

func isOneOf(args jsondoc.Object) (bool, error) {
	choices, isList := args["values"].([]any)
	if !isList {
		return false, fmt.Errorf("values must be a list, not %s", python.TypeName(args["values"]))
	}
	return slices.ContainsFunc(choices, func(choice any) bool { return python.Equal(choice, args["value"]) }), nil
}

func isInSubnet(args jsondoc.Object) (bool, error) {
	isIn, err := inNetwork(args["subnet"])
	if err != nil {
		return false, fmt.Errorf("subnet is %w", err)
	}
	return isIn(args["address"])
}

// ironicQuantifiers combine a condition's results for the items of its loop.
var ironicQuantifiers = map[string]func(items []any, check test) (bool, error){
	"any":   quantifiers["any"],
	"all":   quantifiers["all"],
	"first": quantifiers["any"], // as Ironic has it, whatever the name says
	"last":  func(items []any, check test) (bool, error) { return check(items[len(items)-1]) },
}

// conditionOf also reports whether the op is negated.
func conditionOf(op string) (c ironicCondition, negated bool) {
	name, negated := strings.CutPrefix(op, "!")
	return ironicConditions[name], negated
}

func readIronicCondition(p *params, step *IronicStep) {
	c, _ := conditionOf(step.Op)
	if c.required == nil {
		p.failf("op %.64q is not one of %s, with or without ! before it", step.Op, strings.Join(slices.Sorted(maps.Keys(ironicConditions)), ", "))
		return
	}
	multiple := "any"
	if p.given["multiple"] != nil {
		_, multiple = choose(p, "multiple", ironicQuantifiers)
	}
	if step.Loop != nil {
		step.Multiple = multiple
	}
	args, err := c.named(step.Args)
	if err == nil {
		err = patterns{}.add(*step, args)
	}
	if err != nil {
		p.failf("%w", err)
	}
}

// patterns holds the regular expressions that are the same at every run, compiled, by op and text.
type patterns map[[2]string]test

func (compiled patterns) add(step IronicStep, args jsondoc.Object) (err error) {
	c, _ := conditionOf(step.Op)
	regex, isText := args["regex"].(string)
	if isText && step.isFixed(regex) {
		compiled[[2]string{step.Op, regex}], err = c.compile(regex)
	}
	return err
}

// holds tests a condition once, with its loop's item among the variables if it has one.
func (compiled patterns) holds(op string, args, variables jsondoc.Object) (holds bool, err error) {
	c, negated := conditionOf(op)
	args = c.fill(args, variables, strings.HasSuffix(op, "is-empty"))
	if c.compile == nil {
		holds, err = c.holds(args)
		return holds != negated, err
	}
	regex, _ := args["regex"].(string)
	matches := compiled[[2]string{op, regex}]
	if matches == nil {
		if matches, err = c.compile(args["regex"]); err != nil {
			return false, err
		}
	}
	holds, err = matches(args["value"])
	return holds != negated, err
}

// holdsBuiltin is ironic.holds(op, args, variables).
func (compiled patterns) holdsBuiltin(_ context.Context, in []any) (any, error) {
	return compiled.holds(in[0].(string), in[1].(jsondoc.Object), in[2].(jsondoc.Object))
}

// loopBuiltin is ironic.holds_for(multiple, items, op, args, variables).
func (compiled patterns) loopBuiltin(_ context.Context, in []any) (any, error) {
	return ironicQuantifiers[in[0].(string)](in[1].([]any), func(item any) (bool, error) {
		return compiled.holds(in[2].(string), in[3].(jsondoc.Object), withItem(in[4].(jsondoc.Object), item))
	})
}

// showFields is ironic.show(args, variables): what became of each format string, for a Miss.
func showFields(_ context.Context, in []any) (any, error) {
	shown := []any{}
	args := in[0].(jsondoc.Object)
	for _, name := range slices.Sorted(maps.Keys(args)) {
		_, _ = mapText(args[name], func(text string) (string, error) { // The function returns no error.
			if filled := interpolate(text, in[1].(jsondoc.Object), false); filled != text && len(shown) < maxShownItems {
				shown = append(shown, summarize(text, filled))
			}
			return text, nil
		})
	}
	return shown, nil
}
