package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing"
	"muster/internal/run"
	"muster/policies"
	"muster/policies/isolated"
)

// Match is a node for which an expression holds, or on which it could not be evaluated.
type Match struct {
	UUID   string           `json:"uuid"`
	Name   string           `json:"name"`
	Values []jsondoc.Object `json:"values,omitempty"` // the expression's variables, for each way in which it holds
	Error  string           `json:"error,omitempty"`
}

// Found counts the nodes of a search.
type Found struct {
	Searched    int `json:"searched"`
	Matched     int `json:"matched"`
	Errors      int `json:"errors"`
	Uninspected int `json:"uninspected"`
}

// maxOutOfMemory is on how many nodes a search may run out of memory before the expression is blamed, and not their data.
const maxOutOfMemory = 3

// Find tries a search on each node's last processed report. It calls each for every match and every error.
func (f Fleet) Find(ctx context.Context, search isolated.Search, each func(Match) error) (found Found, err error) {
	var outOfMemory atomic.Int32
	evaluate := func(ctx context.Context, n node.Node, r run.Run) ([]jsondoc.Object, error) {
		in, err := f.input(ctx, search, n, r)
		if err != nil {
			return nil, err
		}
		solutions, err := search.Match(ctx, in)
		keepsRunningOut := errors.Is(err, isolated.ErrMemory) && outOfMemory.Add(1) == maxOutOfMemory
		if keepsRunningOut || errors.Is(err, isolated.ErrDeadline) {
			// It would take as much on every other node.
			return nil, fault.TooLarge.Errorf("node %s: %s", n.Label(), err.Error())
		}
		return solutions, err
	}
	handle := func(result nodeResult[[]jsondoc.Object]) error {
		found.Searched++
		match := Match{UUID: result.node.UUID, Name: result.node.Name}
		switch {
		case result.problem != nil:
			found.Errors++
			match.Error = result.problem.Error()
		case result.value != nil:
			found.Matched++
			match.Values = result.value
		default:
			return nil
		}
		return each(match)
	}
	found.Uninspected, err = forEachNode(ctx, f, evaluate, handle)
	return found, err
}

// input loads only what the search reads: with Ironic, a node's ports cost a request.
func (f Fleet) input(ctx context.Context, search isolated.Search, n node.Node, r run.Run) (in policies.Input, err error) {
	in.Node = n
	in.Source = r.Source()
	if search.Reads("ports") {
		in.Ports, err = f.Registry.Ports(ctx, n.UUID)
		if err != nil {
			return in, err
		}
	}
	if search.Reads("plugin_data") {
		result, err := f.Store.Result(ctx, r.ID)
		if err != nil {
			return in, err
		}
		in.PluginData = result.PluginData
	}
	if search.Reads("findings") {
		judged, _, err := f.Store.JudgedNode(ctx, n.UUID)
		if err != nil {
			return in, err
		}
		in.Findings = processing.WithoutPolicies(judged.Record)
	}
	switch {
	case search.Reads("previous") || search.Reads("changes") || search.Reads("health"):
		err = f.loadReports(ctx, &in, r)
	case search.Reads("inventory"):
		in.Inventory, err = f.inventory(ctx, r)
	}
	return in, err
}

// inventory decodes only the inventory, which is much cheaper than parsing the whole report.
func (f Fleet) inventory(ctx context.Context, r run.Run) (jsondoc.Object, error) {
	body, err := f.Store.ReportBody(ctx, r.ReportID)
	if err != nil {
		return nil, err
	}
	var parts map[string]json.RawMessage
	err = json.Unmarshal(body, &parts)
	return inventory.Document(parts["inventory"]), fault.Invalid.Wrap(err)
}

// loadReports fills in the inventory, the previous one, the changes between them, and the health.
func (f Fleet) loadReports(ctx context.Context, in *policies.Input, r run.Run) error {
	report, previous, err := processing.Reports(ctx, f.Store, r)
	if err != nil {
		return err
	}
	in.SetReports(report, previous)
	in.Health, err = processing.Measured(ctx, f.Store, r, report)
	return err
}
