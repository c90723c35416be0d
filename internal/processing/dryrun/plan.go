package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/processing"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// NodePlan is what candidate policies would do to one node.
type NodePlan struct {
	UUID   string            `json:"uuid"`
	Name   string            `json:"name"`
	Set    []policies.Effect `json:"set,omitempty"`
	Undone []policies.Effect `json:"undone,omitempty"`
	Failed []policies.Effect `json:"failed,omitempty"`
	Warned []policies.Effect `json:"warned,omitempty"`
	Error  string            `json:"error,omitempty"` // why the policies could not be evaluated
	// Verdict is set if the node's findings would change.
	Verdict *VerdictChange `json:"verdict,omitempty"`
	sandbox.Output
}

// Totals counts nodes. Each is in one of the first five counts.
type Totals struct {
	Changed     int `json:"changed"`
	Failed      int `json:"failed"`
	Unchanged   int `json:"unchanged"`
	Errors      int `json:"errors"`
	Uninspected int `json:"uninspected"`

	Effects []EffectTotal `json:"effects"`
	// Verdicts counts the nodes that would get another verdict.
	Verdicts []VerdictTotal `json:"verdicts"`
	// UnknownPaths are those that the policies read, and that none of the nodes has.
	UnknownPaths []policies.UnknownPath `json:"unknown_paths,omitempty"`
}

// EffectTotal counts the nodes on which a policy or rule would do one thing.
type EffectTotal struct {
	Action string      `json:"action"` // set, undone, failed or warned
	Kind   effect.Kind `json:"kind"`
	Key    string      `json:"key,omitempty"` // messages differ by node, so theirs is left out
	effect.Origin
	Nodes int `json:"nodes"`
}

// Candidate is policies that are not in force.
type Candidate interface {
	processing.Judge
	InputPaths(ctx context.Context) ([]sandbox.InputPath, error)
}

// Plan takes each node's last processed report through the code of a real run, with the
// candidate as its policies. It calls each for every node that would change, fail, get a warning or have other findings,
// and for every node that has an error or printed something.
func (f Fleet) Plan(ctx context.Context, candidate Candidate, each func(NodePlan) error) (Totals, error) {
	paths, err := candidate.InputPaths(ctx)
	if err != nil {
		return Totals{}, err
	}
	observer := pathObserver{Candidate: candidate, check: policies.NewPathCheck(paths)}
	evaluate := func(ctx context.Context, n node.Node, r run.Run) (NodePlan, error) {
		result, err := f.process(ctx, observer, n, r)
		if err != nil {
			return NodePlan{}, err
		}
		p, err := planOf(result)
		if err != nil || p.Error != "" {
			return p, err
		}
		judged, _, err := f.Store.JudgedNode(ctx, n.UUID)
		r.Kind = run.Reapply // It disproves nothing that the machine has done since.
		p.Verdict = verdictChange(judged.Record, result.RecordAfter(judged.Record, r))
		return p, err
	}
	totals := Totals{Verdicts: []VerdictTotal{}}
	counts := map[EffectTotal]int{}
	names := plannedNames{}
	handle := func(result nodeResult[NodePlan]) error {
		n := result.node
		p := result.value
		p.UUID = n.UUID
		p.Name = n.Name
		if result.problem != nil {
			p.Error = result.problem.Error()
		}
		if err := names.claim(ctx, f.Registry, n, &p); err != nil {
			return err
		}
		p.countEffects(counts)
		totals.Verdicts = countVerdict(totals.Verdicts, p.Verdict)
		switch {
		case p.Error != "":
			totals.Errors++
		case p.Failed != nil:
			totals.Failed++
		case p.Set != nil || p.Undone != nil:
			totals.Changed++
		default:
			totals.Unchanged++
			if p.Warned == nil && p.Verdict == nil && p.Printed == nil {
				return nil
			}
		}
		return each(p)
	}
	uninspected, err := forEachNode(ctx, f, evaluate, handle)
	totals.Uninspected = uninspected
	totals.UnknownPaths = observer.check.Unknown()
	totals.Effects = []EffectTotal{}
	for _, total := range slices.SortedFunc(maps.Keys(counts), compareTotals) {
		total.Nodes = counts[total]
		totals.Effects = append(totals.Effects, total)
	}
	return totals, err
}

// process takes a run's report through the code of a real run, and stores nothing.
func (f Fleet) process(ctx context.Context, judge processing.Judge, n node.Node, r run.Run) (store.Result, error) {
	ports, err := f.Registry.Ports(ctx, n.UUID)
	if err != nil {
		return store.Result{}, err
	}
	processor := processing.New(f.Store, f.Hooks, processing.Always(judge), f.SlowPercent)
	processor.FollowEffects = f.FollowEffects
	result, _, err := processor.Process(ctx, r, plan.Machine{Node: n, Ports: ports})
	return result, err
}

func planOf(result store.Result) (NodePlan, error) {
	if !result.HooksPassed() {
		return NodePlan{Error: result.Failure}, nil
	}
	var trace policies.Trace
	if err := json.Unmarshal(result.Trace, &trace); err != nil {
		return NodePlan{}, err
	}
	p := NodePlan{Undone: trace.Undone, Output: trace.Output}
	for _, step := range trace.Steps {
		switch {
		case step.Kind == effect.Fail:
			p.Failed = append(p.Failed, step.Effect)
		case step.Kind == effect.Warn:
			p.Warned = append(p.Warned, step.Effect)
		case step.Result == policies.Changed:
			p.Set = append(p.Set, step.Effect)
		}
	}
	return p, nil
}

// Actions yields each effect with what would become of it: failed, set, undone or warned.
func (p NodePlan) Actions(yield func(string, policies.Effect) bool) {
	groups := []struct {
		action  string
		effects []policies.Effect
	}{
		{action: "failed", effects: p.Failed},
		{action: "set", effects: p.Set},
		{action: "undone", effects: p.Undone},
		{action: "warned", effects: p.Warned},
	}
	for _, group := range groups {
		for _, e := range group.effects {
			if !yield(group.action, e) {
				return
			}
		}
	}
}

// countEffects adds one to the count of each distinct thing that p does.
func (p NodePlan) countEffects(counts map[EffectTotal]int) {
	counted := map[EffectTotal]bool{}
	for action, e := range p.Actions {
		total := EffectTotal{Action: action, Kind: e.Kind, Key: e.Key, Origin: e.Origin}
		if e.Kind.IsMessage() {
			total.Key = ""
		}
		if !counted[total] {
			counted[total] = true
			counts[total]++
		}
	}
}

func compareTotals(a, b EffectTotal) int {
	return cmp.Or(cmp.Compare(a.Action, b.Action), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Place(), b.Place()))
}
