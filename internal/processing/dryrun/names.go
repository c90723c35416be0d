package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/policies"
	"muster/policies/effect"
)

// plannedNames maps each name that a plan has assigned so far to the label of the node that would get it.
type plannedNames map[string]string

// claim reserves the new name that p gives a node, if any. If the name is taken it turns
// p into a failure, as the registry would fail a real run.
func (planned plannedNames) claim(ctx context.Context, registry Registry, n node.Node, p *NodePlan) error {
	i := slices.IndexFunc(p.Set, setsName)
	if i < 0 {
		return nil
	}
	rename := p.Set[i]
	var name string
	_ = json.Unmarshal(rename.Value, &name) // a value that is not text leaves it empty
	if name == "" {
		return nil // the name is being removed
	}
	holder, taken := planned[name]
	if !taken {
		other, err := registry.Node(ctx, name)
		switch {
		case errors.Is(err, fault.NotFound): // the name is free
		case err != nil:
			return err
		default:
			holder = other.UUID
			taken = other.UUID != n.UUID
		}
	}
	if !taken {
		planned[name] = n.Label()
		return nil
	}
	refusal := policies.Effect{
		Kind:   effect.Fail,
		Key:    fmt.Sprintf("the name %q is taken by node %s", name, holder),
		Origin: rename.Origin,
	}
	p.Set = nil
	p.Undone = nil
	p.Failed = []policies.Effect{refusal}
	return nil
}

func setsName(e policies.Effect) bool { return e.Kind == effect.Attribute && e.Key == "/name" }
