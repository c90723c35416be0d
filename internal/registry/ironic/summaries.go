package ironic

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Summaries lists Ironic's nodes each time. Ironic tells nobody of an edit, and a copy could select a machine that has gone into service.
func (r *Registry) Summaries(ctx context.Context, columns []string) ([]summary.Row, error) {
	fields := "uuid,name,provision_state,maintenance,traits,extra"
	if slices.Contains(columns, "bmc_hosts") {
		fields += ",driver_info"
	}
	docs, err := r.api.list(ctx, listing{path: "nodes", query: url.Values{"fields": {fields}}, bulk: true})
	if err != nil {
		return nil, err
	}
	stored, err := r.store.Summaries(ctx, columns, false)
	if err != nil {
		return nil, err
	}
	ofRuns := make(map[string]summary.Row, len(stored))
	for _, row := range stored {
		ofRuns[row.UUID] = row
	}
	rows := make([]summary.Row, len(docs))
	for i, doc := range docs {
		n, err := nodeFrom(doc)
		if err != nil {
			return nil, err
		}
		row, wasInspected := ofRuns[n.UUID]
		if !wasInspected {
			row = summary.New(n.UUID)
		}
		rows[i] = row.With(n)
	}
	return rows, nil
}

// mostAskedSingly is how many nodes cost less to read one by one than by listing a large fleet.
const mostAskedSingly = 20

// NodesOf implements registry.Records.
func (r *Registry) NodesOf(ctx context.Context, uuids []string) (nodes []node.Node, err error) {
	if len(uuids) > mostAskedSingly {
		return r.nodesFromListing(ctx, uuids)
	}
	for _, uuid := range uuids {
		n, err := r.Node(ctx, uuid)
		if errors.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func (r *Registry) nodesFromListing(ctx context.Context, uuids []string) ([]node.Node, error) {
	docs, err := r.api.list(ctx, listing{path: "nodes/detail", bulk: true})
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(uuids))
	for _, uuid := range uuids {
		wanted[uuid] = true
	}
	return r.readNodes(ctx, slices.DeleteFunc(docs, func(doc jsondoc.Object) bool {
		uuid, _ := doc["uuid"].(string)
		return !wanted[uuid]
	})...)
}
