// Package isolated runs package policies in child processes, called evaluators, that are
// ended when they use too much CPU time or memory.
//
// Go can neither stop a goroutine nor limit its memory, and much of OPA heeds no deadline: the
// compiler, comparisons and most built-ins. So the service never compiles or evaluates a user's Rego or rules itself.
package isolated

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"muster/internal/hardware/acceptance"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/effect"
	"muster/policies/rules"
	"muster/policies/sandbox"
)

// Source is what a Set is made from.
type Source struct {
	Files       policies.Files
	Rules       []rules.Rule       // oldest first
	IronicRules []rules.IronicRule // the stored ones, oldest first
	Revision    string             // defaults to the files' digest
}

// Options may each be left out.
type Options struct {
	SecretsDir string
	Timeout    time.Duration // CPU time of one evaluation
	MemoryMiB  int           // of one evaluation, beside the compiled policies and their data
}

// Summary describes compiled policies. See policies.Set.
type Summary struct {
	Policies    []string
	Notices     []string
	TestsPassed int
	IronicRules int // the stored ones and those of the files
}

// Set is a policies.Set that lives in evaluators. It is safe for concurrent use.
type Set struct {
	Summary
	// ExpectationFiles names the orders and cabling plans.
	ExpectationFiles []string

	expectations *acceptance.Expectations
	source       Source // without the expectations
	options      Options
	key          string          // by which evaluators know it
	reads        map[string]bool // the keys of the input that the policies may read
	// memoryForSource is what the compiled set may take beside Options.MemoryMiB.
	memoryForSource uint64
	large           atomic.Bool   // it does not fit in an evaluator of the quick pool
	empty           *policies.Set // set if there are no policies and no rules, and so nothing to isolate
}

func newSet(source Source, options Options) *Set {
	options.Timeout = cmp.Or(options.Timeout, 10*time.Second)
	options.MemoryMiB = cmp.Or(options.MemoryMiB, 192)
	source.Revision = cmp.Or(source.Revision, source.Files.Digest())
	source.Files = source.Files.WithoutExpectations()
	return &Set{source: source, options: options, key: uuid.NewString(), memoryForSource: memoryFor(source)}
}

// What a source takes while it is compiled, as measured with room to spare. It grows the
// allowance, so that a revision of any size that may be loaded also fits.
const (
	memoryPerFileByte = 64
	memoryPerRule     = 256 << 10
)

func memoryFor(source Source) uint64 {
	total := (len(source.Rules) + len(source.IronicRules)) * memoryPerRule
	for _, text := range source.Files {
		total += len(text) * memoryPerFileByte
	}
	return uint64(total)
}

// Check compiles a source and runs its tests. What is wrong with it comes back as fault.Invalid.
func Check(ctx context.Context, source Source, options Options) (*Set, error) {
	if err := source.Files.WithoutExpectations().CheckEncoding(); err != nil {
		return nil, err // Sending the files as JSON would hide this.
	}
	return load(ctx, check, source, options)
}

// Compile is Check without the tests, for files that have passed them before.
func Compile(ctx context.Context, source Source, options Options) (*Set, error) {
	return load(ctx, compile, source, options)
}

func load(ctx context.Context, op operation, source Source, options Options) (_ *Set, err error) {
	s := newSet(source, options)
	s.expectations, err = acceptance.Parse(source.Files)
	if err != nil {
		return nil, err
	}
	s.ExpectationFiles = source.Files.Expectations()
	if len(s.source.Files) == 0 && len(source.Rules)+len(source.IronicRules) == 0 {
		s.Policies = []string{}
		s.empty, err = policies.Compile(ctx, nil)
		return s, err
	}
	r, err := s.run(ctx, task{Operation: op, Source: &s.source}, loadCPU)
	if errors.Is(err, ErrDeadline) {
		return nil, fault.Invalid.Errorf("compiling the policies and running their tests ran past its deadline (%s of CPU time)", loadCPU)
	}
	if err != nil {
		return nil, err
	}
	s.Summary = r.Summary
	s.reads = r.Reads
	return s, nil
}

// Revision names the version of the policies. It is empty when there are none.
func (s *Set) Revision() string { return s.source.Revision }

// Expectations returns the orders and cabling plans.
func (s *Set) Expectations() *acceptance.Expectations { return s.expectations }

// Rules counts the JSON rules.
func (s *Set) Rules() int { return len(s.source.Rules) }

// Judge is policies.Set.Judge. An evaluation that passes a limit or crashes fails the node.
// One that load keeps from finishing is an error, marked with fault.ErrOurs.
func (s *Set) Judge(ctx context.Context, in policies.Input) (policies.Judgement, error) {
	if s.empty != nil {
		return s.empty.With(policies.Options{Revision: s.Revision(), SecretsDir: s.options.SecretsDir}).Judge(ctx, in)
	}
	t := task{Operation: judge, Input: in.Only(s.reads), SecretsDir: s.options.SecretsDir}
	if s.Rules() > 0 {
		t.Legacy = in.Legacy()
	}
	if s.IronicRules > 0 {
		t.Input.Inventory = in.Inventory
		t.Input.PluginData = in.PluginData
	}
	r, err := s.run(ctx, t, s.options.Timeout)
	if fault.KindOf(err) == fault.Invalid {
		origin := cmp.Or(r.Origin, effect.Origin{Policy: "muster"})
		return policies.Failed(in, s.Revision(), origin, err), nil
	}
	if err != nil {
		return policies.Judgement{}, err
	}
	r.Judgement.Node = r.Judgement.Node.Clone() // JSON drops empty objects, which must be writable
	return r.Judgement, nil
}

// Input is policies.Set.Input.
func (s *Set) Input(ctx context.Context, in policies.Input) (jsondoc.Object, error) {
	r, err := s.run(ctx, task{Operation: showInput, Input: in, SecretsDir: s.options.SecretsDir}, s.options.Timeout)
	return r.Input, err
}

// InputPaths is policies.Set.InputPaths.
func (s *Set) InputPaths(ctx context.Context) ([]sandbox.InputPath, error) {
	if s.empty != nil {
		return nil, nil
	}
	r, err := s.run(ctx, task{Operation: listPaths}, loadCPU)
	return r.Paths, err
}

// Search is a policies.Search that lives in evaluators.
type Search struct {
	set        *Set
	expression string
	reads      map[string]bool
}

// Search compiles an expression.
func (s *Set) Search(ctx context.Context, expression string) (Search, error) {
	r, err := s.run(ctx, task{Operation: prepare, Expression: expression}, s.options.Timeout)
	return Search{set: s, expression: expression, reads: r.Reads}, err
}

// Reads reports whether the expression may read a key of the input. The others need not be loaded.
func (s Search) Reads(key string) bool { return s.reads[key] }

// Match is policies.Search.Match.
func (s Search) Match(ctx context.Context, in policies.Input) ([]jsondoc.Object, error) {
	t := task{Operation: match, Expression: s.expression, Input: in.Only(s.reads)}
	r, err := s.set.run(ctx, t, s.set.options.Timeout)
	return r.Solutions, err
}

// ParseRule is rules.Parse.
func ParseRule(ctx context.Context, body []byte, defaults rules.Rule, options Options) (rules.Rule, error) {
	s := newSet(Source{}, options)
	r, err := s.run(ctx, task{Operation: parseRule, RuleBody: body, RuleDefaults: defaults}, s.options.Timeout)
	return r.Rule, err
}

// ParseIronicRule is rules.ParseIronic.
func ParseIronicRule(ctx context.Context, body []byte, options Options) (rules.IronicRule, error) {
	s := newSet(Source{}, options)
	r, err := s.run(ctx, task{Operation: parseIronicRule, RuleBody: body}, s.options.Timeout)
	return r.IronicRule, err
}
