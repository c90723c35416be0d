package client

import (
	"context"
	"net/http"
	"net/url"

	"muster/internal/platform/fault"
	"muster/policies/rules"
)

// Rule is a whole rule.
type Rule struct {
	rules.Rule
	Links []Link `json:"links"`
}

// RuleRego returns the Rego that a rule compiles to.
func (c *Client) RuleRego(ctx context.Context, uuid string) (CompiledRule, error) {
	return get[CompiledRule](ctx, c, rulePath(uuid)+"/rego")
}

// DeleteRule deletes one rule.
func (c *Client) DeleteRule(ctx context.Context, uuid string) error {
	if uuid == "" {
		// The path would be the one that deletes every rule.
		return fault.Invalid.Errorf("the rule's UUID is empty")
	}
	return c.do(ctx, http.MethodDelete, rulePath(uuid))
}

// DeleteAllRules deletes every rule.
func (c *Client) DeleteAllRules(ctx context.Context) error {
	return c.do(ctx, http.MethodDelete, "/v1/rules")
}

// Summary leaves out the conditions and actions.
func (r Rule) Summary() RuleSummary {
	return RuleSummary{UUID: r.UUID, Description: r.Description, Scope: r.Scope, Revert: r.Revert, Links: r.Links}
}

// RuleSummary is a rule in a list.
type RuleSummary struct {
	UUID        string  `json:"uuid"`
	Description *string `json:"description"`
	Scope       *string `json:"scope"`
	Revert      bool    `json:"revert"`
	Links       []Link  `json:"links"`
}

// RuleList is every rule, oldest first.
type RuleList struct {
	Rules []RuleSummary `json:"rules"`
}

// CompiledRule is the Rego that a rule runs as.
type CompiledRule struct {
	UUID string `json:"uuid"`
	Rego string `json:"rego"`
}

func rulePath(uuid string) string {
	return "/v1/rules/" + url.PathEscape(uuid)
}

// CreateRule creates a rule from any value whose JSON form is one.
func (c *Client) CreateRule(ctx context.Context, rule any) (Rule, error) {
	return post[Rule](ctx, c, "/v1/rules", rule)
}

// Rules lists the rules, in the order in which they apply.
func (c *Client) Rules(ctx context.Context) ([]RuleSummary, error) {
	list, err := get[RuleList](ctx, c, "/v1/rules")
	return list.Rules, err
}

// Rule returns one rule.
func (c *Client) Rule(ctx context.Context, uuid string) (Rule, error) {
	return get[Rule](ctx, c, rulePath(uuid))
}
