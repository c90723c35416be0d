package ironic

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/registry"
	"muster/internal/run"
	"muster/internal/store"
)

// MissingStore holds the marks of missing nodes.
type MissingStore interface {
	InspectedNodes(ctx context.Context, before run.Time) ([]string, error)
	FirstRunTimes(ctx context.Context) ([]run.Time, error)
	UpgradeComplete(ctx context.Context) (bool, error)

	MissingNodes(ctx context.Context) ([]store.MissingNode, error)
	MarkMissing(ctx context.Context, nodeUUID string, since run.Time) error
	UnmarkMissing(ctx context.Context, nodeUUID string) error
	DropStaleMarks(ctx context.Context) error
	RenewMarks(ctx context.Context) error
	ForgetMissing(ctx context.Context, n store.MissingNode) error
}

// MissingNodes looks after nodes that have runs here, and that Ironic does not show. Ironic answers
// alike for a deleted node and for one that our login may not see, so their data is kept for a while.
type MissingNodes struct {
	Registry *Registry
	Store    MissingStore
	Log      *slog.Logger
	// ForgetAfter is how long a missing node's data is kept. Zero keeps it until an operator forgets the node.
	ForgetAfter time.Duration
}

// List returns the nodes that are marked as missing. It does not call Ironic.
func (m MissingNodes) List(ctx context.Context) (registry.Missing, error) {
	nodes, err := m.Store.MissingNodes(ctx)
	if err != nil {
		return registry.Missing{}, err
	}
	if len(nodes) == 0 {
		return registry.Missing{}, nil
	}
	firstRuns, err := m.Store.FirstRunTimes(ctx)
	if err != nil {
		return registry.Missing{}, err
	}
	return registry.Missing{Nodes: nodes, Alarm: mostWentMissing(nodes, firstRuns)}, nil
}

// mostWentMissing reports whether the missing nodes were ever more than half of those that we held
// at the time. So nodes that are added afterwards do not end the alarm. Both lists are in order of time.
func mostWentMissing(nodes []store.MissingNode, firstRuns []run.Time) bool {
	for i, n := range nodes {
		missingThen := i + 1
		heldThen, _ := slices.BinarySearch(firstRuns, n.Since+1)
		if 2*missingThen > heldThen {
			return true
		}
	}
	return false
}

// ForgetAt returns when a missing node's data will be removed, or 0 if only an operator will remove it.
func (m MissingNodes) ForgetAt(missing registry.Missing, n store.MissingNode) run.Time {
	if missing.Alarm || m.ForgetAfter == 0 {
		return 0
	}
	return n.Since.Add(m.ForgetAfter)
}

// Sweep brings the marks up to date, and forgets the nodes whose time has come. It returns how many it forgot.
func (m MissingNodes) Sweep(ctx context.Context) (forgotten int, err error) {
	if err := m.Store.DropStaleMarks(ctx); err != nil {
		return 0, err
	}
	before, err := m.List(ctx)
	if err != nil {
		return 0, err
	}
	// A pass that fails half way may have changed marks too.
	updateErr := m.updateMarks(ctx, before.Nodes)
	missing, err := m.listAfterChange(ctx, before)
	if err != nil {
		return 0, err
	}
	if missing.Alarm {
		m.Log.Error("Ironic has stopped showing most of the inspected nodes, so none is forgotten; "+
			"check ironic.url and the scope of the login, and see `muster node missing`", "missing", len(missing.Nodes))
	}
	if updateErr != nil {
		return 0, updateErr
	}
	return m.forgetDue(ctx, missing)
}

// listAfterChange is List. If the change has ended an alarm, the nodes that are still missing get their whole time again.
func (m MissingNodes) listAfterChange(ctx context.Context, before registry.Missing) (registry.Missing, error) {
	after, err := m.List(ctx)
	if err != nil {
		return registry.Missing{}, err
	}
	alarmEnded := before.Alarm && !after.Alarm
	if !alarmEnded {
		return after, nil
	}
	if err := m.Store.RenewMarks(ctx); err != nil {
		return registry.Missing{}, err
	}
	return m.List(ctx)
}

func (m MissingNodes) updateMarks(ctx context.Context, marked []store.MissingNode) error {
	held, err := m.Store.InspectedNodes(ctx, run.Now())
	if err != nil {
		return err
	}
	if len(held) == 0 {
		return nil
	}
	listed, err := m.listedUUIDs(ctx)
	if err != nil {
		return err
	}
	isMarked := make(map[string]bool, len(marked))
	for _, n := range marked {
		isMarked[n.UUID] = true
	}
	for _, uuid := range held {
		switch {
		case listed[uuid] && isMarked[uuid]:
			err = m.unmark(ctx, uuid)
		case !listed[uuid] && !isMarked[uuid]:
			err = m.markIfDenied(ctx, uuid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m MissingNodes) listedUUIDs(ctx context.Context) (map[string]bool, error) {
	docs, err := m.Registry.api.list(ctx, listing{path: "nodes", query: url.Values{"fields": {"uuid"}}, bulk: true})
	if err != nil {
		return nil, err
	}
	listed := make(map[string]bool, len(docs))
	for _, doc := range docs {
		uuid, _ := doc["uuid"].(string)
		listed[uuid] = true
	}
	return listed, nil
}

// isDenied asks Ironic about one node, as a list can end early and look whole.
func (m MissingNodes) isDenied(ctx context.Context, uuid string) (bool, error) {
	_, err := m.Registry.Node(ctx, uuid)
	if errors.Is(err, fault.NotFound) {
		return true, nil
	}
	return false, err
}

func (m MissingNodes) markIfDenied(ctx context.Context, uuid string) error {
	denied, err := m.isDenied(ctx, uuid)
	if err != nil {
		return err
	}
	if !denied {
		return nil
	}
	m.Log.Warn("Ironic no longer shows a node, so it is marked as missing", "node", uuid, "forget_after", m.ForgetAfter.String())
	return m.Store.MarkMissing(ctx, uuid, run.Now())
}

func (m MissingNodes) unmark(ctx context.Context, uuid string) error {
	m.Log.Info("Ironic shows a missing node again", "node", uuid)
	return m.Store.UnmarkMissing(ctx, uuid)
}

func (m MissingNodes) forgetDue(ctx context.Context, missing registry.Missing) (forgotten int, err error) {
	complete, err := m.Store.UpgradeComplete(ctx)
	if err != nil {
		return 0, err
	}
	if !complete {
		return 0, nil // The operator cannot list the missing nodes yet.
	}
	for _, n := range missing.Nodes {
		at := m.ForgetAt(missing, n)
		if at == 0 || at > run.Now() {
			continue
		}
		switch err := m.forget(ctx, n); {
		case err == nil:
			forgotten++
		case errors.Is(err, fault.Conflict), errors.Is(err, fault.Locked): // The node is back.
		default:
			return forgotten, err
		}
	}
	return forgotten, nil
}

// forget removes a missing node's data, if Ironic still denies the node.
func (m MissingNodes) forget(ctx context.Context, n store.MissingNode) error {
	denied, err := m.isDenied(ctx, n.UUID)
	if err != nil {
		return err
	}
	if !denied {
		if err := m.unmark(ctx, n.UUID); err != nil {
			return err
		}
		return fault.Conflict.Errorf("Ironic shows node %s again, so its data is kept", n.UUID)
	}
	if err := m.Store.ForgetMissing(ctx, n); err != nil {
		return err
	}
	m.Log.Warn("removed the runs and reports of a missing node", "node", n.UUID, "name", n.Name, "missing_since", n.Since.Time())
	return nil
}

// Forget removes the data of one missing node now, even during an alarm. It takes a UUID, or the name that the node last had.
func (m MissingNodes) Forget(ctx context.Context, ident string) error {
	before, err := m.List(ctx)
	if err != nil {
		return err
	}
	var named []store.MissingNode
	for _, n := range before.Nodes {
		if strings.EqualFold(n.UUID, ident) || n.Name == ident {
			named = append(named, n)
		}
	}
	if len(named) == 0 {
		return fault.NotFound.Errorf("node %.255s is not marked as missing", ident)
	}
	if len(named) > 1 {
		return fault.Conflict.Errorf("%d missing nodes had the name %s; give the UUID of one", len(named), ident)
	}
	forgetErr := m.forget(ctx, named[0])
	_, err = m.listAfterChange(ctx, before)
	return errors.Join(forgetErr, err)
}
