package ironic

import (
	"context"
	"errors"
	"net/url"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// ForgetDeleted removes what we hold of nodes that Ironic no longer has, and returns how
// many. It removes nothing unless Ironic has given its whole list and denied each of them.
func (r *Registry) ForgetDeleted(ctx context.Context) (forgotten int, err error) {
	held, err := r.store.InspectedNodes(ctx, run.Now())
	if err != nil || len(held) == 0 {
		return 0, err
	}
	deleted, err := r.deletedAmong(ctx, held)
	if err != nil {
		return 0, err
	}
	for _, uuid := range deleted {
		if err := r.store.Forget(ctx, uuid); err == nil {
			forgotten++
		} else if !errors.Is(err, fault.Locked) { // a new run, so the UUID is in use again
			return forgotten, err
		}
	}
	return forgotten, nil
}

func (r *Registry) deletedAmong(ctx context.Context, uuids []string) (deleted []string, err error) {
	docs, err := r.api.list(ctx, listing{path: "nodes", query: url.Values{"fields": {"uuid"}}, bulk: true})
	if err != nil {
		return nil, err
	}
	listed := make(map[string]bool, len(docs))
	for _, doc := range docs {
		uuid, _ := doc["uuid"].(string)
		listed[uuid] = true
	}
	for _, uuid := range uuids {
		if listed[uuid] {
			continue
		}
		// A list can end early and look whole.
		if _, err := r.Node(ctx, uuid); errors.Is(err, fault.NotFound) {
			deleted = append(deleted, uuid)
		} else if err != nil {
			return nil, err
		}
	}
	return deleted, nil
}
