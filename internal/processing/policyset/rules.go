package policyset

import (
	"context"
	"encoding/json"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/isolated"
	"muster/policies/rules"
)

// CreateRule checks a rule and puts it in force.
func (e *Engine) CreateRule(ctx context.Context, body []byte) (rules.Rule, error) {
	rule, err := isolated.ParseRule(ctx, body, rules.Rule{Revert: e.defaultRevert}, e.options())
	if err != nil {
		return rule, err
	}
	return rule, e.store.AddRule(ctx, rule.UUID, rule)
}

// ReplaceRule gives a rule a new body. Its UUID, revert and place in the order stay.
func (e *Engine) ReplaceRule(ctx context.Context, uuid string, body []byte) (rules.Rule, error) {
	old, err := e.Rule(ctx, uuid)
	if err != nil {
		return old, err
	}
	rule, err := isolated.ParseRule(ctx, body, old, e.options())
	switch {
	case err != nil:
		return rule, err
	case rule.UUID != old.UUID:
		return rule, fault.Invalid.Errorf("the body has the UUID %s, but this is rule %s", rule.UUID, old.UUID)
	case rule.Revert != old.Revert:
		return rule, fault.Invalid.Errorf("revert is fixed when a rule is created; delete the rule and create it anew")
	}
	return rule, e.store.ReplaceRule(ctx, rule.UUID, rule)
}

// Rule returns one rule.
func (e *Engine) Rule(ctx context.Context, uuid string) (rule rules.Rule, err error) {
	err = e.store.Rule(ctx, strings.ToLower(uuid), &rule)
	return rule, err
}

// Rules returns every rule, oldest first.
func (e *Engine) Rules(ctx context.Context) ([]rules.Rule, error) {
	return decodeAll[rules.Rule](e.store.Rules(ctx))
}

func decodeAll[Rule any](stored []json.RawMessage, err error) ([]Rule, error) {
	if err != nil {
		return nil, err
	}
	all := make([]Rule, len(stored))
	for i := range stored {
		if err := jsondoc.Decode(stored[i], &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// DeleteRule removes one rule. If it reverts, each node's next run undoes its effects.
func (e *Engine) DeleteRule(ctx context.Context, uuid string) error {
	return e.store.DeleteRule(ctx, strings.ToLower(uuid))
}

// DeleteRules removes every rule.
func (e *Engine) DeleteRules(ctx context.Context) error { return e.store.DeleteRules(ctx) }
