package policyset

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

// givenNames maps each name that a plan has given out to the node that would get it.
type givenNames map[string]string

// claim fails the plan of a node whose new name is not free, as the registry would fail its run.
func (given givenNames) claim(ctx context.Context, registry Registry, n node.Node, p *NodePlan) error {
	i := slices.IndexFunc(p.Set, func(e policies.Effect) bool { return e.Kind == effect.Attribute && e.Key == "/name" })
	if i < 0 {
		return nil
	}
	var name string
	if _ = json.Unmarshal(p.Set[i].Value, &name); name == "" { // a null takes the name away
		return nil
	}
	holder, taken := given[name]
	if !taken {
		other, err := registry.Node(ctx, name)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		holder, taken = other.UUID, err == nil && other.UUID != n.UUID
	}
	if !taken {
		given[name] = n.Label()
		return nil
	}
	refusal := policies.Effect{Kind: effect.Fail, Key: fmt.Sprintf("the name %q is taken by node %s", name, holder), Origin: p.Set[i].Origin}
	p.Set, p.Undone, p.Failed = nil, nil, []policies.Effect{refusal}
	return nil
}
