package policyset

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/isolated"
	"muster/policies/rules"
)

// IgnoreStoredIronicRules is for a process that does not serve /v1/inspection_rules, where nobody could
// see or delete a rule that was stored earlier. Call it before anything else.
func (e *Engine) IgnoreStoredIronicRules() { e.ignoresStoredIronicRules = true }

// CreateIronicRule checks a rule of Ironic's dialect and puts it in force.
func (e *Engine) CreateIronicRule(ctx context.Context, body []byte) (rules.IronicRule, error) {
	rule, err := isolated.ParseIronicRule(ctx, body, e.options())
	if err != nil {
		return rule, err
	}
	rule.CreatedAt = time.Now().UTC().Truncate(time.Second)
	return rule, e.store.AddInspectionRule(ctx, rule.UUID, rule)
}

// EditIronicRule lets edit change a rule's document, and checks the result as it would a new rule.
func (e *Engine) EditIronicRule(ctx context.Context, uuid string, edit func(jsondoc.Object) error) (rules.IronicRule, error) {
	old, err := e.IronicRule(ctx, uuid)
	if err != nil {
		return old, err
	}
	body, err := editedBody(old, edit)
	if err != nil {
		return old, err
	}
	rule, err := isolated.ParseIronicRule(ctx, body, e.options())
	if err != nil {
		return old, err
	}
	if old.Sensitive && !rule.Sensitive {
		return old, fault.Invalid.Errorf("a sensitive rule stays so, as its conditions and actions would show otherwise")
	}
	rule.CreatedAt = old.CreatedAt
	rule.UpdatedAt = old.UpdatedAt
	if reflect.DeepEqual(rule, old) {
		return old, nil // The audit trail must not claim a change.
	}
	rule.UpdatedAt = new(time.Now().UTC().Truncate(time.Second))
	return rule, e.store.ReplaceInspectionRule(ctx, uuid, old, rule)
}

func editedBody(rule rules.IronicRule, edit func(jsondoc.Object) error) ([]byte, error) {
	var doc jsondoc.Object
	if err := jsondoc.Convert(rule, &doc); err != nil {
		return nil, err
	}
	if err := edit(doc); err != nil {
		return nil, err
	}
	delete(doc, "created_at")
	delete(doc, "updated_at")
	return json.Marshal(doc)
}

// IronicRule returns one stored rule.
func (e *Engine) IronicRule(ctx context.Context, uuid string) (rule rules.IronicRule, err error) {
	err = e.store.InspectionRule(ctx, uuid, &rule)
	return rule, err
}

// IronicRules returns the stored rules, oldest first. Those of the policy source are not among them.
func (e *Engine) IronicRules(ctx context.Context) ([]rules.IronicRule, error) {
	if e.ignoresStoredIronicRules {
		return nil, nil
	}
	return decodeAll[rules.IronicRule](e.store.InspectionRules(ctx))
}

// DeleteIronicRule removes one. What it has set stays.
func (e *Engine) DeleteIronicRule(ctx context.Context, uuid string) error {
	return e.store.DeleteInspectionRule(ctx, uuid)
}
