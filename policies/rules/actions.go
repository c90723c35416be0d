package rules

import (
	"strings"

	"muster/internal/node"
	"muster/policies/effect"
)

// action is what one entry of a rule's actions asks for.
type action struct {
	matched   []effect.Request
	unmatched []effect.Request // its cleanup, requested when the rule does not match
}

func onMatch(requests ...effect.Request) action { return action{matched: requests} }

// actions maps each action's name to the function that reads and checks its parameters.
// Format strings in the values are filled in later, when the rule is evaluated.
var actions = map[string]func(*params) action{
	"fail":             fail,
	"set-attribute":    setAttribute,
	"extend-attribute": extendAttribute,
	"append-attribute": extendAttribute,
	"set-capability":   setCapability,
	"add-trait":        addTrait,
	"remove-trait":     removeTrait,
}

func fail(p *params) action {
	message := required[string](p, "message")
	a := onMatch(effect.Request{Kind: effect.Fail, Key: message})
	if optional(p, "maintenance", false) {
		a.matched = append(a.matched, effect.Request{Kind: effect.Maintenance, Key: message})
	}
	return a
}

func setAttribute(p *params) action {
	r := effect.Request{
		Kind:        effect.Attribute,
		Key:         attributePath(p),
		Value:       optional[any](p, "value", nil),
		NeedsParent: true,
	}
	if _, given := p.given["value"]; !given {
		p.failf("value is missing")
	}
	r.KeepInterfaces = !optional(p, "reset_interfaces", true)
	// JSON Patch's name for the end of a list.
	if list, atEnd := strings.CutSuffix(r.Key, "/-"); atEnd {
		r.Kind = effect.Append
		r.Key = list
	}
	a := onMatch(r)
	r.Value = optional[any](p, "cleanup", nil)
	if r.Value != nil {
		a.unmatched = []effect.Request{r}
	}
	return a
}

func extendAttribute(p *params) action {
	return onMatch(effect.Request{
		Kind:        effect.Append,
		Key:         attributePath(p),
		Value:       required[any](p, "value"),
		Unique:      optional(p, "unique", false),
		NeedsParent: true,
	})
}

// attributePath reads the parameter path, or key, which is its name in the original rules blueprint.
func attributePath(p *params) string {
	name := "path"
	if p.given["path"] == nil && p.given["key"] != nil {
		name = "key"
	}
	path, err := effect.ParsePath(required[string](p, name))
	if err != nil {
		p.failf("%w", err)
	}
	return path.String()
}

func setCapability(p *params) action {
	name := required[string](p, "name")
	value := optional[any](p, "value", nil)
	var scratch node.Node // only to check the name
	if err := scratch.SetCapability(name, ""); err != nil {
		p.failf("name %q is not a capability's: it needs some text, and no colon or comma", name)
	}
	return onMatch(effect.Request{Kind: effect.Capability, Key: name, Value: value, Remove: value == nil})
}

func addTrait(p *params) action {
	name := required[string](p, "name")
	if err := node.ValidateTrait(name); err != nil {
		p.failf("%w", err)
	}
	return onMatch(effect.Request{Kind: effect.Trait, Key: name})
}

func removeTrait(p *params) action {
	return onMatch(effect.Request{Kind: effect.Trait, Key: required[string](p, "name"), Remove: true})
}
