package dryrun

import (
	"context"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/policies"
	"muster/policies/isolated"
)

// Input returns what the policies would get as input if a node's last processed report were applied again.
func (f Fleet) Input(ctx context.Context, set *isolated.Set, ident string) (jsondoc.Object, error) {
	n, err := f.Registry.Node(ctx, ident)
	if err != nil {
		return nil, err
	}
	r, err := f.Store.LastProcessed(ctx, n.UUID, f.Source)
	if err != nil {
		return nil, err
	}
	return evaluateNode(ctx, f.Store, n, r, func(ctx context.Context, n node.Node, r run.Run) (jsondoc.Object, error) {
		recorder := &inputRecorder{Set: set}
		result, err := f.process(ctx, recorder, n, r)
		if err != nil {
			return nil, err
		}
		if !result.HooksPassed() {
			return nil, fault.Conflict.Errorf("no policy would be evaluated, as the hooks now fail node %s: %s", n.Label(), result.Failure)
		}
		return recorder.input, nil
	})
}

// inputRecorder stops where the policies would begin, so that it also works for a node on which they pass a limit.
type inputRecorder struct {
	*isolated.Set
	input jsondoc.Object
}

func (r *inputRecorder) Judge(ctx context.Context, in policies.Input) (_ policies.Judgement, err error) {
	r.input, err = r.Input(ctx, in)
	return policies.Judgement{Node: in.Node}, err
}

// pathObserver shows each node's input to a check of paths before it is judged.
type pathObserver struct {
	Candidate
	check *policies.PathCheck
}

func (o pathObserver) Judge(ctx context.Context, in policies.Input) (policies.Judgement, error) {
	if err := o.check.Observe(in); err != nil {
		return policies.Judgement{}, err
	}
	return o.Candidate.Judge(ctx, in)
}
