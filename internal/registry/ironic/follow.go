package ironic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
)

// inventoryVersion is the minor version of the Bare Metal API that brought stored inventories.
const inventoryVersion = 81

// EndedInspections returns when each node's last inspection ended, by the node's UUID. It makes one paged listing.
func (r *Registry) EndedInspections(ctx context.Context) (map[string]run.Time, error) {
	fields := url.Values{"fields": {"uuid,provision_state,provision_updated_at,inspection_finished_at,reservation"}}
	docs, err := r.api.list(ctx, listing{path: "nodes", query: fields, bulk: true})
	if err != nil {
		return nil, err
	}
	if version := r.api.version.Load(); version < inventoryVersion {
		return nil, fault.Invalid.Errorf("Ironic stores no inventories: its API ends at 1.%d, and they came with 1.%d (2023.1); "+
			"upgrade Ironic, or turn ironic.follow off", version, inventoryVersion)
	}
	ended := map[string]run.Time{}
	for _, doc := range docs {
		n, err := nodeFrom(doc)
		if err != nil {
			return nil, err
		}
		// Ironic shows the end before it stores the inventory, and holds the node's lock in between.
		isLocked := n.Text("reservation") != ""
		if at := endOfInspection(n); at != 0 && !isLocked {
			ended[n.UUID] = at
		}
	}
	return ended, nil
}

// endOfInspection is 0 for a node that has never been inspected, or is being inspected.
func endOfInspection(n node.Node) run.Time {
	if n.ProvisionState == node.InspectFailed { // A failure leaves inspection_finished_at empty.
		return run.At(n.ProvisionUpdatedAt)
	}
	return run.At(n.InspectionFinishedAt)
}

// LastInspection returns a node and how its last inspection ended. That is the zero Ending while one is under way.
func (r *Registry) LastInspection(ctx context.Context, uuid string) (node.Node, run.Ending, error) {
	var stored storedInventory
	inventoryErr := r.api.read(ctx, request{path: "nodes/" + uuid + "/inventory", into: &stored, bulk: true})
	// The node is read second, so that it shows whether another inspection has replaced the inventory.
	n, err := r.Node(ctx, uuid)
	if err != nil {
		return n, run.Ending{}, err
	}
	ending := run.Ending{At: endOfInspection(n), Outcome: run.Failed, Source: stored.source(n)}
	switch {
	case ending.At == 0:
		return n, run.Ending{}, nil
	case n.ProvisionState == node.InspectFailed:
		ending.Outcome = outcomeOf(n.LastError)
		ending.Reason = "Ironic's inspection failed: " + cmp.Or(secret.MaskText(n.LastError), "it no longer shows the reason")
	case errors.Is(inventoryErr, fault.NotFound):
		ending.Reason = "Ironic stores no inventory of this inspection: set [inventory] data_backend to database or swift in ironic.conf, " +
			"and use an inspect_interface that collects one"
	case inventoryErr != nil && strings.Contains(inventoryErr.Error(), "Multiple rows were found"):
		ending.Reason = "Ironic cannot show the inventory of a node that it has inspected twice, which is a fault of its release 21.4: " +
			"upgrade Ironic, or delete the node's rows from its table node_inventory before each inspection"
	case inventoryErr != nil:
		return n, run.Ending{}, inventoryErr
	case stored.size() > run.MaxReport:
		ending.Reason = fmt.Sprintf("the inventory that Ironic stores is over the limit of %d MiB", run.MaxReport>>20)
	default:
		ending.Outcome = run.Reported
		ending.Report, err = stored.report()
	}
	return n, ending, err
}

// outcomeOf tells Ironic's failures apart, which only their texts do.
func outcomeOf(lastError string) run.Outcome {
	says := func(text string) bool { return strings.Contains(lastError, text) }
	switch {
	case says("Inspection was aborted"), says(run.AbortedText):
		return run.Aborted
	case says("timeout reached while inspecting"), says(run.TimeoutText):
		return run.TimedOut
	default:
		return run.Failed
	}
}

// storedInventory is a report that Ironic has split in two.
type storedInventory struct {
	Inventory  json.RawMessage            `json:"inventory"`
	PluginData map[string]json.RawMessage `json:"plugin_data"`
}

func (s storedInventory) size() int {
	size := len(s.Inventory)
	for _, value := range s.PluginData {
		size += len(value)
	}
	return size
}

func (s storedInventory) report() ([]byte, error) {
	whole := map[string]json.RawMessage{}
	maps.Copy(whole, s.PluginData)
	whole["inventory"] = s.Inventory
	return json.Marshal(whole)
}

// source looks at the data too, as the node may have got another interface since its inspection.
func (s storedInventory) source(n node.Node) run.Source {
	_, namesBootNIC := s.PluginData["boot_interface"]
	by := n.Text("inspect_interface")
	if namesBootNIC || by == "agent" || by == "inspector" {
		return run.FromRamdisk
	}
	return run.FromBMC
}
