package ironic

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// errNotDue stops a late retry, which must not write over a later run.
var errNotDue = errors.New("the plan is no longer to be applied")

// Apply writes what differs between a node and a run's plan, so a repeat finishes what was left undone.
func (r *Registry) Apply(ctx context.Context, runID string, seen node.Node, p plan.Plan) (warnings []string, err error) {
	err = r.whenFree(ctx, seen, briefRetries, func(n node.Node) error {
		a := application{Registry: r, runID: runID, node: n, plan: p}
		if err := a.changeNode(ctx); err != nil {
			return err
		}
		warnings, err = a.changePorts(ctx)
		return err
	})
	if errors.Is(err, errNotDue) {
		return nil, nil
	}
	return warnings, err
}

// application is one attempt at a plan.
type application struct {
	*Registry

	runID string
	node  node.Node
	plan  plan.Plan
}

func (a application) write(ctx context.Context, method, path string, body any) error {
	due, err := a.store.CheckApplying(ctx, a.runID)
	if err != nil {
		return err
	}
	if !due {
		return errNotDue
	}
	return a.api.write(ctx, method, path, body)
}

// changeNode applies all that the policies ask for, or none of it. Traits go first because they
// can be put back. A patch cannot, as Ironic does not show the passwords that it replaces.
func (a application) changeNode(ctx context.Context) error {
	wanted, err := a.plan.Edit(a.node)
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	if err := a.setTraits(ctx, a.node.Traits, wanted.Traits); err != nil {
		return err
	}
	err = a.patchNode(ctx)
	if isRefusal(err) {
		if err := a.setTraits(ctx, wanted.Traits, a.node.Traits); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return a.setMaintenance(ctx, wanted)
}

func isRefusal(err error) bool {
	kind := fault.KindOf(err)
	return kind == fault.Invalid || kind == fault.Conflict || kind == fault.Denied
}

func (a application) setTraits(ctx context.Context, have, want []string) error {
	if slices.Equal(have, want) {
		return nil
	}
	return a.write(ctx, http.MethodPut, "nodes/"+a.node.UUID+"/traits", jsondoc.Object{"traits": append([]string{}, want...)})
}

func (a application) patchNode(ctx context.Context) error {
	changes := slices.DeleteFunc(plan.Rebase(a.node.Document(), a.plan.Node), func(c plan.Change) bool {
		return c.Path == "/maintenance" || c.Path == "/maintenance_reason"
	})
	if len(changes) == 0 {
		return nil
	}
	path := "nodes/" + a.node.UUID
	for _, change := range changes {
		if change.Path == "/driver" && !a.plan.KeepInterfaces {
			path += "?reset_interfaces=true"
		}
		if isMasked(change) {
			return fault.Invalid.Errorf("%s would become %s, which is how Ironic shows a secret; set the value itself", change.Path, secret.Masked)
		}
	}
	return a.write(ctx, http.MethodPatch, path, patchOf(changes))
}

// isMasked reports whether a change would replace a credential by the stars that stood for it.
func isMasked(change plan.Change) bool {
	holdsCredentials := strings.HasPrefix(change.Path, "/driver_info") || strings.HasPrefix(change.Path, "/instance_info")
	return holdsCredentials && slices.Contains(secretsIn(change.Value, true), secret.Masked)
}

func (a application) setMaintenance(ctx context.Context, wanted node.Node) error {
	path := "nodes/" + a.node.UUID + "/maintenance"
	switch {
	case !wanted.Maintenance && a.node.Maintenance:
		return a.write(ctx, http.MethodDelete, path, nil)
	case wanted.Maintenance && (!a.node.Maintenance || wanted.MaintenanceReason != a.node.MaintenanceReason):
		return a.write(ctx, http.MethodPut, path, jsondoc.Object{"reason": wanted.MaintenanceReason})
	}
	return nil
}

func patchOf(changes []plan.Change) []jsondoc.Object {
	patch := make([]jsondoc.Object, len(changes))
	for i, change := range changes {
		if change.Remove {
			patch[i] = jsondoc.Object{"op": "remove", "path": change.Path}
		} else {
			patch[i] = jsondoc.Object{"op": "add", "path": change.Path, "value": change.Value}
		}
	}
	return patch
}
