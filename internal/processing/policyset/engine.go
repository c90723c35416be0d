// Package policyset keeps the policies and rules in force. The database says which those
// are, so every process judges alike, and a restart needs no source.
package policyset

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/processing/policyset/source"
	"muster/internal/store"
	"muster/policies"
	"muster/policies/rules"
)

// Engine is safe for concurrent use.
type Engine struct {
	store    *store.Store
	settings config.Policies
	revert   bool // the default of new rules
	log      *slog.Logger

	source *source.Source
	looked chan struct{} // closed once Watch has stored its first finding

	mu           sync.Mutex
	set          *policies.Set // of the stored revision
	rules        *rules.Program
	rulesVersion int64
}

// New returns an engine that reads what is in force. Watch keeps that up to date.
// Revert is the default of a new rule's field of that name.
func New(db *store.Store, settings config.Policies, revert bool, log *slog.Logger) *Engine {
	return &Engine{
		store: db, settings: settings, revert: revert, log: log,
		source: source.New(settings), looked: make(chan struct{}),
	}
}

// Judge judges by what is in force now. It is for a process that runs Watch.
func (e *Engine) Judge(ctx context.Context, in policies.Input) (policies.Verdict, error) {
	looked := e.hasLooked()
	state, err := e.store.PolicyState(ctx)
	// What is stored may predate this process, so wait for its first look. A git server
	// may be slow to fail, and is not waited for if one of its revisions is in force.
	if err == nil && !looked && (state.Source != e.source.String() || state.Revision == "" || !e.source.IsGit()) {
		select {
		case <-e.looked:
			state, err = e.store.PolicyState(ctx)
		case <-ctx.Done():
			err = fault.Unavailable.Errorf("the policies of %s are still being read", e.source)
		}
	}
	if err != nil {
		return policies.Verdict{}, err
	}
	// Retryable a node unjudged would also undo every effect that it has.
	if state.Revision == "" && state.Source != "" {
		return policies.Verdict{}, fault.Invalid.Errorf("no policies are in force, as none from %s has been accepted yet: %s", state.Source, state.Error)
	}
	set, err := e.compiled(ctx, state)
	if err != nil {
		return policies.Verdict{}, err
	}
	return set.Judge(ctx, in)
}

func (e *Engine) hasLooked() bool {
	select {
	case <-e.looked:
		return true
	default:
		return false
	}
}

// CheckUsable returns the source's problem if there is no earlier revision to fall back on. Call it before Watch.
func (e *Engine) CheckUsable(ctx context.Context) error {
	state, err := e.store.PolicyState(ctx)
	if err != nil || state.Revision != "" && state.Source == e.source.String() {
		return err
	}
	found, err := (&watcher{Engine: e}).find(ctx)
	if err == nil && found.problem != "" {
		return fault.Invalid.Errorf("policies.source: %s", strings.ReplaceAll(found.problem, "\n", "; "))
	}
	return err
}

// Current returns the policies and rules in force.
func (e *Engine) Current(ctx context.Context) (*policies.Set, error) {
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return nil, err
	}
	return e.compiled(ctx, state)
}

// Candidate checks other policies, and returns them with the rules in force.
func (e *Engine) Candidate(ctx context.Context, files policies.Files) (*policies.Set, error) {
	if err := files.Validate(); err != nil {
		return nil, err
	}
	set, err := policies.Check(ctx, files)
	if err != nil {
		return nil, err
	}
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.withRules(ctx, set, state)
}

func (e *Engine) compiled(ctx context.Context, state store.PolicyState) (*policies.Set, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.set == nil || e.set.Revision() != state.Revision {
		revision, files, err := e.store.PolicyFiles(ctx)
		if err != nil {
			return nil, err
		}
		set, err := policies.Compile(ctx, files)
		if err != nil {
			return nil, fmt.Errorf("policy revision %s: %w", revision, err)
		}
		e.set = set.With(policies.Options{Revision: revision})
	}
	return e.withRules(ctx, e.set, state)
}

// withRules needs e.mu.
func (e *Engine) withRules(ctx context.Context, set *policies.Set, state store.PolicyState) (*policies.Set, error) {
	if e.rules == nil || e.rulesVersion < state.RulesVersion {
		all, err := e.Rules(ctx)
		if err != nil {
			return nil, err
		}
		program, err := rules.Compile(ctx, all)
		if err != nil {
			return nil, err
		}
		e.rules, e.rulesVersion = program, state.RulesVersion
	}
	return set.With(policies.Options{Rules: e.rules, SecretsDir: e.settings.SecretsDir, Timeout: e.settings.Timeout}), nil
}

// Status is what is in force, and how the source stands to it.
type Status struct {
	Source     string    `json:"source"`
	Revision   string    `json:"revision"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	CheckedAt  time.Time `json:"checked_at,omitzero"`
	Policies   []string  `json:"policies"`
	Notices    []string  `json:"notices,omitempty"`
	Rules      int       `json:"rules"`

	RefusedRevision string `json:"refused_revision,omitempty"`
	Error           string `json:"error,omitempty"` // why it was refused, or why the source cannot be read
}

// Status reports on the policies.
func (e *Engine) Status(ctx context.Context) (Status, error) {
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Source: state.Source, Revision: state.Revision, Error: state.Error, Policies: []string{},
		AcceptedAt: state.AcceptedAt.Time(), CheckedAt: state.CheckedAt.Time(),
	}
	if state.Error != "" {
		status.RefusedRevision = state.Seen
	}
	set, err := e.compiled(ctx, state)
	if errors.Is(err, fault.Invalid) {
		status.Error = err.Error()
		return status, nil
	} else if err != nil {
		return Status{}, err
	}
	status.Policies, status.Notices, status.Rules = set.Policies(), set.Notices, set.Rules()
	return status, nil
}
