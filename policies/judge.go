package policies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/policies/effect"
	"muster/policies/rules"
	"muster/policies/sandbox"
)

// Effect is one thing that a policy or rule did. It holds no secrets.
type Effect = effect.Effect

// Judgement is the result of evaluating the policies and rules for one node.
type Judgement struct {
	// Node has the old effects undone and the new ones applied. If there are
	// failures, only its maintenance may differ from the input.
	Node     node.Node
	Failures []string
	Warnings []string
	Owned    []Effect // the effects that may be undone later; pass them to the node's next run
	// Ports and PluginData are nil unless rules have edited them.
	Ports      []node.Port
	PluginData jsondoc.Object
	// KeepInterfaces says that a change of driver is not to reset the node's interfaces.
	KeepInterfaces bool
	// Findings are what the checks made of this run's measurements, if HealthJudged.
	Findings     []finding.Finding
	HealthJudged bool
	Trace        Trace
	Revision     string
}

// Trace explains a judgement. It holds no secrets.
type Trace struct {
	Revision  string       `json:"revision,omitempty"`
	Steps     []Step       `json:"effects,omitempty"`
	Undone    []Effect     `json:"undone,omitempty"`
	Unmatched []rules.Miss `json:"unmatched,omitempty"`
	sandbox.Output
}

// Step is a request and what came of it.
type Step struct {
	Effect
	Result Result `json:"result"`
}

// Result is what came of a request.
type Result string

// The results of a request.
const (
	Changed    Result = "changed"    // the request changed the node
	Unchanged  Result = "unchanged"  // the node already had that value
	Overridden Result = "overridden" // a later rule or a policy set the same key
	Withheld   Result = "withheld"   // not applied, because the node failed, or is in service
	Reported   Result = "reported"   // a failure, a warning, or plugin data
)

// Judge evaluates the rules and policies. It changes nothing, the input included.
// A policy that goes wrong fails the node; an error means that the evaluation could not be done.
func (s *Set) Judge(ctx context.Context, in Input) (Judgement, error) {
	secrets, err := listSecrets(s.options.SecretsDir)
	if err != nil {
		return Judgement{}, err
	}
	draft := in.draft()
	maskedNode := draft.Masked()
	j := unchanged(in, s.Revision())

	in.Findings = s.addHealth(ctx, in, &j)

	var requests []effect.Request
	if s.options.Rules.Len() > 0 {
		requests, j.Trace.Unmatched, err = s.options.Rules.Evaluate(ctx, in.Legacy(), maskedNode)
		if err != nil {
			return Judgement{}, err
		}
	}
	requests = s.runIronicRules(ctx, in, requests, &j)
	// The policies' requests come last, and so win.
	if len(s.outputs) > 0 {
		input, err := in.document(maskedNode, secrets)
		if err != nil {
			return Judgement{}, err
		}
		input, extremes := jsondoc.WithoutExtremeNumbers(input)
		for _, path := range extremes {
			message := fmt.Sprintf("input.%s was read as null: it is %s", path, jsondoc.ExtremeNumber)
			requests = append(requests, effect.Request{Kind: effect.Warn, Key: message, Origin: effect.Origin{Policy: "muster"}})
		}
		policyRequests, err := s.evaluatePolicies(ctx, input, &j.Trace.Output)
		if err != nil {
			return Judgement{}, err
		}
		policyRequests = withFullPaths(policyRequests)
		sortRequests(policyRequests)
		requests = append(requests, findConflicts(policyRequests)...)
		requests = append(requests, policyRequests...)
	}
	if ctx.Err() != nil {
		return Judgement{}, ctx.Err()
	}

	if !slices.ContainsFunc(requests, isFailure) {
		failures := j.apply(draft, requests, secrets, in.KeepProperties)
		requests = append(requests, failures...)
	}
	j.record(draft, requests, in.KeepProperties)
	if j.Failures != nil {
		j.Ports = nil
		j.PluginData = nil
	}
	return j, nil
}

// addHealth judges the node's health into j, and returns the input's findings with those.
func (s *Set) addHealth(ctx context.Context, in Input, j *Judgement) []finding.Finding {
	var err error
	j.Findings, err = s.judgeHealth(ctx, in.Health, &j.Trace.Output)
	j.HealthJudged = err == nil
	if err != nil {
		j.Warnings = append(j.Warnings, "health was not judged: "+err.Error())
	}
	return finding.Mark(slices.Concat(in.Findings, health.Record{}.With(j.Findings).Findings), in.Accepted)
}

// Input returns what Judge gives the policies as input. It evaluates none of them.
func (s *Set) Input(ctx context.Context, in Input) (jsondoc.Object, error) {
	secrets, err := listSecrets(s.options.SecretsDir)
	if err != nil {
		return nil, err
	}
	in.Findings = s.addHealth(ctx, in, &Judgement{})
	input, err := in.document(in.draft().Masked(), secrets)
	if err != nil {
		return nil, err
	}
	input, _ = jsondoc.WithoutExtremeNumbers(input)
	// The others are masked already, or hold only the names of secrets.
	for _, key := range []string{"ports", "plugin_data"} {
		input[key] = secret.Mask(input[key])
	}
	return input, nil
}

// Failed is the judgement of a node whose evaluation could not be finished, through the fault of origin.
func Failed(in Input, revision string, origin effect.Origin, reason error) Judgement {
	j := unchanged(in, revision)
	j.record(in.draft(), []effect.Request{failureRequest(origin, reason)}, in.KeepProperties)
	return j
}

func unchanged(in Input, revision string) Judgement {
	return Judgement{Node: in.Node.Clone(), Owned: in.Owned, Revision: revision, Trace: Trace{Revision: revision}}
}

func isFailure(r effect.Request) bool { return r.Kind == effect.Fail }

// withFullPaths gives each path one spelling, so that equal paths have equal keys.
func withFullPaths(requests []effect.Request) []effect.Request {
	for i, r := range requests {
		if r.Kind == effect.Attribute || r.Kind == effect.Append {
			requests[i].Key = jsondoc.ParsePointer(r.Key).String()
		}
	}
	return requests
}

// apply makes all the requested changes and returns nil. If one cannot be made, it makes
// none and returns the failure that says why.
func (j *Judgement) apply(draft *effect.Draft, requests []effect.Request, secrets secrets, keepProperties bool) []effect.Request {
	keepInterfaces := false
	lastOrigin := effect.Origin{Policy: "muster"} // is blamed if the finished node is not valid
	if keepProperties {
		requests = slices.DeleteFunc(slices.Clone(requests), effect.Request.ChangesProperties)
	}
	draft.Restore(requests, keepProperties)
	for _, r := range requests {
		if !r.Kind.ChangesNode() {
			continue
		}
		var err error
		r.Value, err = secrets.resolve(r)
		if err == nil {
			err = draft.Apply(r)
		}
		if err != nil {
			if r.Origin.File != "" {
				err = fmt.Errorf("%s:%d: %w", r.Origin.File, r.Origin.Line, err)
			}
			return []effect.Request{failureRequest(r.Origin, err)}
		}
		lastOrigin = r.Origin
		if r.Key == "/driver" {
			keepInterfaces = r.KeepInterfaces
		}
	}
	n, owned, err := draft.Finish()
	if err != nil {
		return []effect.Request{failureRequest(lastOrigin, err)}
	}
	j.Node = n
	j.Owned = owned
	j.KeepInterfaces = keepInterfaces
	j.Trace.Undone = draft.Undone(requests)
	return nil
}

// record collects the failures, warnings and maintenance reasons, and adds each request to the trace.
func (j *Judgement) record(draft *effect.Draft, requests []effect.Request, keepProperties bool) {
	failed := slices.ContainsFunc(requests, isFailure)
	var reasons []string
	for i, r := range requests {
		step := Step{Effect: r.Shown(), Result: Unchanged}
		message := fmt.Sprintf("%s: %s", r.Origin, step.Key)
		switch {
		case r.Kind == effect.Fail && slices.Contains(j.Failures, message):
			continue // several outputs depend on the same broken rule
		case r.Kind == effect.Fail:
			step.Result = Reported
			j.Failures = append(j.Failures, message)
		case r.Kind == effect.Warn:
			step.Result = Reported
			j.Warnings = append(j.Warnings, message)
		case r.Kind == effect.Maintenance:
			// An operator's own reason is not overwritten.
			if !j.Node.Maintenance {
				step.Result = Changed
				reasons = append(reasons, message)
			}
		case failed, keepProperties && r.ChangesProperties():
			step.Result = Withheld
		case isOverridden(r, requests[i+1:]):
			step.Result = Overridden
		case r.Kind == effect.PluginData:
			step.Result = Reported // Each run makes it anew, so it is no change to the node.
		case r.Differs, r.Kind.ChangesNode() && draft.Changed(r):
			step.Result = Changed
		}
		j.Trace.Steps = append(j.Trace.Steps, step)
	}
	if reasons != nil {
		j.Node.Maintenance = true
		j.Node.MaintenanceReason = strings.Join(reasons, "; ")
	}
}

// isOverridden reports whether a later request gives the same key another value.
func isOverridden(r effect.Request, later []effect.Request) bool {
	if r.Kind == effect.Append {
		return false
	}
	return slices.ContainsFunc(later, func(other effect.Request) bool {
		if other.Kind != r.Kind || other.Key != r.Key {
			return false
		}
		return other.Remove != r.Remove || !jsondoc.Equal(other.Value, r.Value)
	})
}
