// Package ironic makes an existing Ironic the registry of nodes and ports.
package ironic

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Store holds what Muster knows of Ironic's nodes: their runs.
type Store interface {
	LatestRun(ctx context.Context, nodeUUID string) (run.Run, error)
	CheckApplying(ctx context.Context, runID string) (due bool, err error)
	Record(ctx context.Context, runID string, events ...run.Event) error
	DiscoveredAmong(ctx context.Context, nodeUUIDs []string) ([]string, error)
	Summaries(ctx context.Context, columns []string, onlyLocal bool) ([]summary.Row, error)

	AddPendingStart(ctx context.Context, nodeUUID string, at run.Time) error
	RemovePendingStart(ctx context.Context, nodeUUID string, at, staleBefore run.Time) error
	PendingStart(ctx context.Context, nodeUUID string, since run.Time) (run.Time, error)
}

// Registry reads and changes nodes through Ironic's API.
type Registry struct {
	api   *client
	store Store
}

// New returns a Registry. It connects to nothing.
func New(settings config.Ironic, db Store) (*Registry, error) {
	api, err := newClient(settings)
	return &Registry{api: api, store: db}, err
}

// nodeName is what Ironic allows as a name. Anything else would be another path.
var nodeName = regexp.MustCompile(`^[\w.~-]{1,255}$`)

// Node finds a node by UUID or name.
func (r *Registry) Node(ctx context.Context, ident string) (node.Node, error) {
	absent := fault.NotFound.Errorf("node %.255s was not found in Ironic", ident)
	if !nodeName.MatchString(ident) || slices.Contains([]string{".", "..", "detail"}, ident) {
		return node.Node{}, absent
	}
	var doc jsondoc.Object
	err := r.api.read(ctx, request{path: "nodes/" + ident, into: &doc})
	if errors.Is(err, fault.NotFound) {
		return node.Node{}, absent
	}
	if err != nil {
		return node.Node{}, err
	}
	nodes, err := r.readNodes(ctx, doc)
	if err != nil {
		return node.Node{}, err
	}
	return nodes[0], nil
}

// Nodes returns a page of nodes, after the one with the marker's UUID.
func (r *Registry) Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error) {
	docs, err := r.api.list(ctx, listing{path: "nodes/detail", marker: marker, limit: limit, bulk: true})
	if err != nil {
		return nil, err
	}
	return r.readNodes(ctx, docs...)
}

// readNodes adds auto_discovered, which Ironic does not keep.
func (r *Registry) readNodes(ctx context.Context, docs ...jsondoc.Object) (nodes []node.Node, err error) {
	nodes = make([]node.Node, len(docs))
	uuids := make([]string, len(docs))
	for i, doc := range docs {
		nodes[i], err = nodeFrom(doc)
		if err != nil {
			return nil, err
		}
		uuids[i] = nodes[i].UUID
	}
	discovered, err := r.store.DiscoveredAmong(ctx, uuids)
	for i := range nodes {
		nodes[i].AutoDiscovered = slices.Contains(discovered, uuids[i])
	}
	return nodes, err
}

func nodeFrom(doc jsondoc.Object) (node.Node, error) {
	for _, link := range []string{"links", "ports", "portgroups", "states", "volume"} {
		delete(doc, link)
	}
	n, err := node.FromDocument(doc)
	if err != nil {
		return n, fault.Invalid.Errorf("cannot read node %v from Ironic: %w", doc["uuid"], err)
	}
	if n.UUID == "" {
		return n, errNotIronic
	}
	return n, nil
}

// NotInspectable returns the UUIDs of the nodes that may not be rebooted, for the PXE filter.
func (r *Registry) NotInspectable(ctx context.Context) (uuids []string, err error) {
	docs, err := r.api.list(ctx, listing{path: "nodes", query: url.Values{"fields": {"provision_state,uuid"}}, bulk: true})
	for _, doc := range docs {
		uuid, _ := doc["uuid"].(string)
		state, _ := doc["provision_state"].(string)
		if !node.ProvisionState(state).Inspectable() {
			uuids = append(uuids, uuid)
		}
	}
	return uuids, err
}

// Enroll adds a discovered node, unless one with its UUID exists.
func (r *Registry) Enroll(ctx context.Context, n node.Node) error {
	body := jsondoc.Object{"uuid": n.UUID, "driver": n.Driver, "driver_info": jsondoc.CloneObject(n.DriverInfo)}
	err := briefRetries.Do(ctx, func() error { return r.api.write(ctx, http.MethodPost, "nodes", body) }, isBusy)
	if errors.Is(err, fault.Conflict) { // it has no name, so only its UUID can be taken
		return nil
	}
	return err
}

func isBusy(err error) bool { return errors.Is(err, errBusy) }

// Ports returns a node's ports.
func (r *Registry) Ports(ctx context.Context, nodeUUID string) ([]node.Port, error) {
	return r.listPorts(ctx, listing{path: "ports/detail", query: url.Values{"node": {nodeUUID}}})
}

// PortsByAddress returns the ports that have one of these MACs. It asks for each, as the fleet may be large.
func (r *Registry) PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error) {
	found := make([][]node.Port, len(macs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // so that one report of many MACs leaves room for other calls
	for i, mac := range macs {
		group.Go(func() (err error) {
			found[i], err = r.listPorts(ctx, listing{path: "ports/detail", query: url.Values{"address": {mac}}, bulk: true})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// AllPorts returns every port, with only the fields that the PXE filter reads.
func (r *Registry) AllPorts(ctx context.Context) ([]node.Port, error) {
	return r.listPorts(ctx, listing{path: "ports", query: url.Values{"fields": {"uuid,address,extra"}}, bulk: true})
}

func (r *Registry) listPorts(ctx context.Context, which listing) ([]node.Port, error) {
	docs, err := r.api.list(ctx, which)
	if err != nil {
		return nil, err
	}
	ports := make([]node.Port, len(docs))
	for i, doc := range docs {
		ports[i], err = node.PortFromDocument(doc)
		if err != nil {
			return nil, fault.Invalid.Errorf("cannot read port %v from Ironic: %w", doc["uuid"], err)
		}
	}
	return ports, nil
}
