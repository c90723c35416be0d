package rules

import (
	"strings"

	"muster/internal/node"
	"muster/policies/effect"
)

// action is what one entry of a rule's actions asks for.
type action struct {
	matched   []effect.Request
	unmatched []effect.Request // its cleanup
}

func asks(requests ...effect.Request) action { return action{matched: requests} }

// actions read their parameters, which checks them too. Values are formatted later.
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
	a := asks(effect.Request{Kind: effect.Fail, Key: message})
	if optional(p, "maintenance", false) {
		a.matched = append(a.matched, effect.Request{Kind: effect.Maintenance, Key: message})
	}
	return a
}

func setAttribute(p *params) action {
	r := effect.Request{Kind: effect.Attribute, Key: attributePath(p), Value: optional[any](p, "value", nil), NeedsParent: true}
	if _, given := p.given["value"]; !given {
		p.failf("value is missing")
	}
	r.KeepInterfaces = !optional(p, "reset_interfaces", true)
	// JSON Patch's name for the end of a list.
	if list, atEnd := strings.CutSuffix(r.Key, "/-"); atEnd {
		r.Kind, r.Key = effect.Append, list
	}
	a := asks(r)
	if r.Value = optional[any](p, "cleanup", nil); r.Value != nil {
		a.unmatched = []effect.Request{r}
	}
	return a
}

func extendAttribute(p *params) action {
	return asks(effect.Request{
		Kind: effect.Append, Key: attributePath(p), Value: required[any](p, "value"),
		Unique: optional(p, "unique", false), NeedsParent: true,
	})
}

// attributePath reads path, which the blueprint calls key.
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
	name, value := required[string](p, "name"), optional[any](p, "value", nil)
	if new(node.Node).SetCapability(name, "") != nil {
		p.failf("name %q is not a capability's: it needs some text, and no colon or comma", name)
	}
	return asks(effect.Request{Kind: effect.Capability, Key: name, Value: value, Remove: value == nil})
}

func addTrait(p *params) action {
	name := required[string](p, "name")
	if err := node.ValidateTrait(name); err != nil {
		p.failf("%w", err)
	}
	return asks(effect.Request{Kind: effect.Trait, Key: name})
}

func removeTrait(p *params) action {
	return asks(effect.Request{Kind: effect.Trait, Key: required[string](p, "name"), Remove: true})
}
