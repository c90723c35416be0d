// Package policyset keeps track of the policies and rules in force.
//
// Policies come from a source, which is a directory or a git repository. A revision is the
// source's files at one time, and the one "in force" is the newest that passed its checks.
// It is stored in the database, so every process uses the same one and a restart needs no source.
package policyset

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"muster/internal/config"
	"muster/internal/hardware/acceptance"
	"muster/internal/platform/fault"
	"muster/internal/processing/policyset/source"
	"muster/internal/store"
	"muster/policies"
	"muster/policies/isolated"
)

// Engine gives access to the policies and rules in force. It is safe for concurrent use.
type Engine struct {
	store         Store
	settings      config.Policies
	defaultRevert bool // for new rules that do not state revert
	log           *slog.Logger

	ignoresStoredIronicRules bool

	source        *source.Source
	firstPollDone chan struct{} // closed once Watch has stored the result of its first poll
	changed       chan struct{}

	// The compiled policies and rules, cached until the database shows newer ones.
	mu           sync.Mutex
	set          *isolated.Set
	rulesVersion int64
}

// New returns an engine that reads what is in force. Watch keeps that up to date.
// New rules that do not state revert get defaultRevert.
func New(db Store, settings config.Policies, defaultRevert bool, log *slog.Logger) *Engine {
	return &Engine{
		store:         db,
		settings:      settings,
		defaultRevert: defaultRevert,
		log:           log,
		source:        source.New(settings),
		firstPollDone: make(chan struct{}),
		changed:       make(chan struct{}, 1),
	}
}

// StandAlone says that no other process shares the database, so that an unset policies.source
// cannot be one worker's mistake, and means no policies. Call it before anything else.
func (e *Engine) StandAlone() {
	e.settings.Source = cmp.Or(e.settings.Source, config.NoPolicies)
}

// InForce returns what a run is judged by now. It is for a process that runs Watch.
func (e *Engine) InForce(ctx context.Context) (*isolated.Set, error) {
	state, err := e.freshState(ctx)
	if err != nil {
		return nil, err
	}
	// Going on without policies would pass the node unchecked, and undo every effect that it has.
	if state.Revision == "" && state.Source != "" {
		return nil, fault.Invalid.Errorf("no policies are in force, as none from %s has been accepted yet: %s", state.Source, state.Error)
	}
	return e.compiled(ctx, state)
}

// Expectations returns those of the revision in force.
func (e *Engine) Expectations(ctx context.Context) (expectations *acceptance.Expectations, revision string, err error) {
	set, err := e.Current(ctx)
	if err != nil {
		return nil, "", err
	}
	return set.Expectations(), set.Revision(), nil
}

// Changed delivers a value after Watch has put another revision in force. It is for one reader.
func (e *Engine) Changed() <-chan struct{} { return e.changed }

// freshState returns the stored state. That may predate this process and its settings,
// so it waits for Watch's first poll.
func (e *Engine) freshState(ctx context.Context) (store.PolicyState, error) {
	polled := e.hasPolled() // before reading, so that a poll which ends in between is not missed
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return state, err
	}
	if polled {
		return state, nil
	}
	// A git server may be slow to fail, so it is not waited for if one of its revisions is in force.
	if e.hasRevisionOfSource(state) && e.source.IsGit() {
		return state, nil
	}
	select {
	case <-e.firstPollDone:
		return e.store.PolicyState(ctx)
	case <-ctx.Done():
		return state, fault.Unavailable.Errorf("the policies of %s are still being read", e.source)
	}
}

// hasRevisionOfSource reports whether a revision is in force and the stored source is this process's.
func (e *Engine) hasRevisionOfSource(state store.PolicyState) bool {
	return state.Revision != "" && state.Source == e.source.String()
}

func (e *Engine) hasPolled() bool {
	select {
	case <-e.firstPollDone:
		return true
	default:
		return false
	}
}

// CheckUsable returns the source's problem if there is no earlier revision to fall back on. Call it before Watch.
func (e *Engine) CheckUsable(ctx context.Context) error {
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return err
	}
	if e.hasRevisionOfSource(state) {
		return nil
	}
	w := watcher{Engine: e}
	result, err := w.checkSource(ctx)
	if err != nil {
		return err
	}
	if result.problem != "" {
		return fault.Invalid.Errorf("policies.source: %s", strings.ReplaceAll(result.problem, "\n", "; "))
	}
	return nil
}

// Current returns the policies and rules in force.
func (e *Engine) Current(ctx context.Context) (*isolated.Set, error) {
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return nil, err
	}
	return e.compiled(ctx, state)
}

// Candidate checks other policies, and returns them with the rules in force.
func (e *Engine) Candidate(ctx context.Context, files policies.Files) (*isolated.Set, error) {
	if err := files.Validate(); err != nil {
		return nil, err
	}
	withRules, err := e.withStoredRules(ctx, isolated.Source{Files: files})
	if err != nil {
		return nil, err
	}
	return isolated.Check(ctx, withRules, e.options())
}

func (e *Engine) withStoredRules(ctx context.Context, s isolated.Source) (_ isolated.Source, err error) {
	s.Rules, err = e.Rules(ctx)
	if err != nil {
		return s, err
	}
	s.IronicRules, err = e.IronicRules(ctx)
	return s, err
}

// compiled returns the stored revision with the rules, compiling them only if either has changed.
func (e *Engine) compiled(ctx context.Context, state store.PolicyState) (*isolated.Set, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.set != nil && e.set.Revision() == state.Revision && e.rulesVersion >= state.RulesVersion {
		return e.set, nil
	}
	revision, files, err := e.store.PolicyFiles(ctx)
	if err != nil {
		return nil, err
	}
	withRules, err := e.withStoredRules(ctx, isolated.Source{Files: files, Revision: revision})
	if err != nil {
		return nil, err
	}
	set, err := isolated.Compile(ctx, withRules, e.options())
	if err != nil {
		return nil, fmt.Errorf("policy revision %s: %w", cmp.Or(revision, config.NoPolicies), err)
	}
	e.set = set
	e.rulesVersion = state.RulesVersion
	return set, nil
}

func (e *Engine) options() isolated.Options {
	return isolated.Options{SecretsDir: e.settings.SecretsDir, Timeout: e.settings.Timeout, MemoryMiB: e.settings.MemoryMiB}
}
