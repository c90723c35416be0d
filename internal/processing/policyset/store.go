package policyset

import (
	"context"
	"encoding/json"

	"muster/internal/run"
	"muster/internal/store"
)

// Store is what an Engine needs of the database.
type Store interface {
	UpgradeComplete(ctx context.Context) (bool, error)

	RevisionStore
	RuleStore
	IronicRuleStore
	ResultStore
}

// RevisionStore holds the revision in force, and the last known state of its source.
type RevisionStore interface {
	PolicyState(ctx context.Context) (store.PolicyState, error)
	UpdatePolicyState(ctx context.Context, files map[string]string, change func(*store.PolicyState)) error
	PolicyFiles(ctx context.Context) (revision string, files map[string]string, err error)
}

// RuleStore holds the JSON rules.
type RuleStore interface {
	AddRule(ctx context.Context, uuid string, rule any) error
	ReplaceRule(ctx context.Context, uuid string, rule any) error
	Rule(ctx context.Context, uuid string, into any) error
	Rules(ctx context.Context) ([]json.RawMessage, error)
	DeleteRule(ctx context.Context, uuid string) error
	DeleteRules(ctx context.Context) error
}

// IronicRuleStore holds the rules of Ironic's dialect.
type IronicRuleStore interface {
	AddInspectionRule(ctx context.Context, uuid string, rule any) error
	ReplaceInspectionRule(ctx context.Context, uuid string, asRead, rule any) error
	InspectionRule(ctx context.Context, uuid string, into any) error
	InspectionRules(ctx context.Context) ([]json.RawMessage, error)
	DeleteInspectionRule(ctx context.Context, uuid string) error
}

// ResultStore reads the results that Explain shows.
type ResultStore interface {
	LastProcessed(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error)
	Result(ctx context.Context, runID string) (store.Result, error)
}
