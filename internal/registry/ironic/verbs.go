package ironic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
)

// EditNode sends Ironic what edit changes, key by key, so the passwords that Ironic hides stay as they are.
func (r *Registry) EditNode(ctx context.Context, ident string, edit func(*node.Node) error) (edited node.Node, err error) {
	err = r.withCurrent(ctx, ident, func(n node.Node) error {
		edited = n.Clone()
		if err := edit(&edited); err != nil {
			return err
		}
		if err := edited.Validate(); err != nil {
			return err
		}
		return r.writeEdit(ctx, n, edited)
	})
	return edited, err
}

// writeEdit takes two calls. As for a plan, the traits go first because they can be put back.
func (r *Registry) writeEdit(ctx context.Context, before, after node.Node) error {
	changesTraits := !slices.Equal(before.Traits, after.Traits)
	if changesTraits {
		if err := r.putTraits(ctx, after); err != nil {
			return err
		}
	}
	changes := changesBetween(before, after)
	if len(changes) == 0 {
		return nil
	}
	err := r.api.write(ctx, http.MethodPatch, "nodes/"+before.UUID, patchOf(changes))
	if err == nil || !changesTraits {
		return err
	}
	if undoErr := r.putTraits(ctx, before); undoErr != nil {
		return fmt.Errorf("only the traits were changed: %w", err)
	}
	return err
}

// patchablePath is what Ironic takes as the path of a patch.
var patchablePath = regexp.MustCompile(`^(/[\w-]+)+$`)

// changesBetween replaces all of extra if it must, which is for a key such as "rack unit".
func changesBetween(before, after node.Node) []plan.Change {
	machine := plan.Machine{Node: before}
	changes := plan.Make(machine, machine, after).Node
	if !slices.ContainsFunc(changes, func(c plan.Change) bool { return !patchablePath.MatchString(c.Path) }) {
		return changes
	}
	changes = slices.DeleteFunc(changes, func(c plan.Change) bool { return strings.HasPrefix(c.Path, "/extra/") })
	return append(changes, plan.Change{Path: "/extra", Value: after.Extra})
}

func (r *Registry) putTraits(ctx context.Context, n node.Node) error {
	return r.put(ctx, n, "traits", jsondoc.Object{"traits": append([]string{}, n.Traits...)})
}

// SetMaintenance puts a node in maintenance, or takes it out.
func (r *Registry) SetMaintenance(ctx context.Context, ident string, on bool, reason string) error {
	return r.withCurrent(ctx, ident, func(n node.Node) error {
		if on {
			return r.put(ctx, n, "maintenance", jsondoc.Object{"reason": reason})
		}
		return r.api.write(ctx, http.MethodDelete, "nodes/"+n.UUID+"/maintenance", nil)
	})
}

// RequestPowerIf asks Ironic for a change of power, if the node passes the check.
func (r *Registry) RequestPowerIf(ctx context.Context, ident string, target node.PowerState, check func(node.Node) error) error {
	return r.requestState(ctx, ident, "states/power", string(target), check)
}

// ProvisionIf gives Ironic a provision verb, if the node passes the check.
func (r *Registry) ProvisionIf(ctx context.Context, ident, verb string, check func(node.Node) error) error {
	return r.requestState(ctx, ident, "states/provision", verb, check)
}

func (r *Registry) requestState(ctx context.Context, ident, path, target string, check func(node.Node) error) error {
	return r.withCurrent(ctx, ident, func(n node.Node) error {
		if err := check(n); err != nil {
			return err
		}
		return r.put(ctx, n, path, jsondoc.Object{"target": target})
	})
}

// withCurrent repeats an operator's change for a short while if Ironic is busy. Each attempt reads the node first.
func (r *Registry) withCurrent(ctx context.Context, ident string, change func(node.Node) error) error {
	err := briefRetries.Do(ctx, func() error {
		n, err := r.Node(ctx, ident)
		if err != nil {
			return err
		}
		return change(n)
	}, isBusy)
	if errors.Is(err, errBusy) {
		return fmt.Errorf("the node is busy in Ironic, so try again shortly: %w", err)
	}
	return err
}
