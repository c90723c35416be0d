package policies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/rules"
)

// Effect is one thing that a policy or rule did. It holds no secrets.
type Effect = effect.Effect

// Verdict is what the policies make of a node.
type Verdict struct {
	// Node has the old effects undone and the new ones applied. If there are
	// failures, only its maintenance may differ from the input.
	Node     node.Node
	Failures []string
	Warnings []string
	Owned    []Effect // to pass to the node's next run
	// KeepInterfaces says that a change of driver is not to reset the node's interfaces.
	KeepInterfaces bool
	Trace          Trace
	Revision       string
}

// Trace explains a verdict. It holds no secrets.
type Trace struct {
	Revision  string       `json:"revision,omitempty"`
	Steps     []Step       `json:"effects,omitempty"`
	Undone    []Effect     `json:"undone,omitempty"`
	Unmatched []rules.Miss `json:"unmatched,omitempty"`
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
	Changed    Result = "changed"    // the node differs for it
	Unchanged  Result = "unchanged"  // the node already was so
	Overridden Result = "overridden" // a later rule or a policy set the same key
	Withheld   Result = "withheld"   // the node failed
	Reported   Result = "reported"   // a failure or a warning
)

// Judge evaluates the rules and policies. It changes nothing, the input included.
// A policy that goes wrong fails the node; an error means that the question could not be put.
func (s *Set) Judge(ctx context.Context, in Input) (Verdict, error) {
	secrets, err := listSecrets(s.options.SecretsDir)
	if err != nil {
		return Verdict{}, err
	}
	draft := effect.NewDraft(in.Node, in.Owned)
	shown := draft.Masked()
	v := Verdict{Node: in.Node.Clone(), Owned: in.Owned, Revision: s.Revision(), Trace: Trace{Revision: s.Revision()}}

	limited, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	var requests []effect.Request
	if s.options.Rules.Len() > 0 {
		if requests, v.Trace.Unmatched, err = s.options.Rules.Evaluate(limited, in.Legacy(), shown); err != nil {
			return Verdict{}, err
		}
	}
	// The policies' requests come last, and so win.
	if len(s.outputs) > 0 {
		input, err := in.document(shown, secrets)
		if err != nil {
			return Verdict{}, err
		}
		asked, err := s.askPolicies(limited, input)
		if err != nil {
			return Verdict{}, err
		}
		requests = append(requests, reconcile(withFullPaths(asked))...)
	}
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}

	if !slices.ContainsFunc(requests, isFailure) {
		requests = append(requests, v.apply(draft, requests, secrets)...)
	}
	v.record(draft, requests)
	return v, nil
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

// apply makes all the changes, or none; then it returns the failure that says why.
func (v *Verdict) apply(draft *effect.Draft, requests []effect.Request, secrets secrets) []effect.Request {
	keepInterfaces, last := false, effect.Origin{Policy: "muster"}
	for _, r := range requests {
		if r.Kind.IsMessage() {
			continue
		}
		var err error
		if r.Value, err = secrets.resolve(r); err == nil {
			err = draft.Apply(r)
		}
		if err != nil {
			if r.Origin.File != "" {
				err = fmt.Errorf("%s:%d: %w", r.Origin.File, r.Origin.Line, err)
			}
			return []effect.Request{failure(r.Origin, err)}
		}
		if last = r.Origin; r.Key == "/driver" {
			keepInterfaces = r.KeepInterfaces
		}
	}
	n, owned, err := draft.Finish()
	if err != nil {
		return []effect.Request{failure(last, err)}
	}
	v.Node, v.Owned, v.KeepInterfaces, v.Trace.Undone = n, owned, keepInterfaces, draft.Undone(requests)
	return nil
}

// record passes on the messages, and notes what came of each request.
func (v *Verdict) record(draft *effect.Draft, requests []effect.Request) {
	failed := slices.ContainsFunc(requests, isFailure)
	var reasons []string
	for i, r := range requests {
		step := Step{r.Shown(), Unchanged}
		message := fmt.Sprintf("%s: %s", r.Origin, step.Key)
		switch {
		case r.Kind == effect.Fail && slices.Contains(v.Failures, message):
			continue // several outputs met one broken rule
		case r.Kind == effect.Fail:
			step.Result, v.Failures = Reported, append(v.Failures, message)
		case r.Kind == effect.Warn:
			step.Result, v.Warnings = Reported, append(v.Warnings, message)
		case r.Kind == effect.Maintenance:
			// An operator's own reason is not overwritten.
			if !v.Node.Maintenance {
				step.Result, reasons = Changed, append(reasons, message)
			}
		case failed:
			step.Result = Withheld
		case overridden(r, requests[i+1:]):
			step.Result = Overridden
		case draft.Changed(r):
			step.Result = Changed
		}
		v.Trace.Steps = append(v.Trace.Steps, step)
	}
	if reasons != nil {
		v.Node.Maintenance, v.Node.MaintenanceReason = true, strings.Join(reasons, "; ")
	}
}

func overridden(r effect.Request, later []effect.Request) bool {
	return r.Kind != effect.Append && slices.ContainsFunc(later, func(other effect.Request) bool {
		return other.Kind == r.Kind && other.Key == r.Key && (other.Remove != r.Remove || !jsondoc.Equal(other.Value, r.Value))
	})
}
