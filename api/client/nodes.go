package client

import (
	"context"
	"net/http"
	"net/url"

	"muster/internal/importers/inspector"
	"muster/internal/importers/nodefile"
	"muster/internal/inspection/outofband"
	"muster/internal/inspection/search"
	"muster/internal/network"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
)

// NodeSummary is a node with its latest inspection, and without its secrets.
type NodeSummary struct {
	UUID              string              `json:"uuid"`
	Name              string              `json:"name"`
	Driver            string              `json:"driver"`
	Redfish           bool                `json:"redfish"` // it names a Redfish BMC, which the bmc method can read
	ProvisionState    node.ProvisionState `json:"provision_state"`
	PowerState        node.PowerState     `json:"power_state"`
	Maintenance       bool                `json:"maintenance"`
	MaintenanceReason string              `json:"maintenance_reason"`
	AutoDiscovered    bool                `json:"auto_discovered"`
	Properties        jsondoc.Object      `json:"properties"`
	Traits            []string            `json:"traits"`
	Inspection        *Status             `json:"inspection"` // null if it was never inspected

	Extra   jsondoc.Object  `json:"extra"` // without the objects in it, which may be large
	Verdict summary.Verdict `json:"verdict"`
	Maker   string          `json:"maker"`
	Model   string          `json:"model"`
	Serial  string          `json:"serial"`
}

// AddSummary adds what the node's runs have found.
func (n *NodeSummary) AddSummary(row summary.Row) {
	n.Verdict = row.Verdict
	n.Maker = row.Maker
	n.Model = row.Model
	n.Serial = row.Serial
}

// Label is the node's name, or else its UUID.
func (n NodeSummary) Label() string { return node.Node{UUID: n.UUID, Name: n.Name}.Label() }

// NodeList is a page of nodes.
type NodeList struct {
	Nodes []NodeSummary `json:"nodes"`
}

// NewNode asks for a node and its ports to be enrolled.
type NewNode struct {
	Name       string         `json:"name"`
	Driver     string         `json:"driver"`
	DriverInfo jsondoc.Object `json:"driver_info"`
	MACs       []string       `json:"macs"`
	Boot       BootEdit       `json:"boot,omitzero"`
}

// Summarise joins a node and its latest run, which is the zero Run if there is none.
func Summarise(n node.Node, r run.Run, baseURL string) NodeSummary {
	extra := jsondoc.Object{}
	for key, value := range n.Extra {
		if _, isObject := value.(jsondoc.Object); !isObject {
			extra[key] = value
		}
	}
	shown := NodeSummary{
		Extra:             extra,
		Verdict:           summary.Unknown,
		UUID:              n.UUID,
		Name:              n.Name,
		Driver:            n.Driver,
		Redfish:           outofband.CheckReadable(n) == nil,
		ProvisionState:    n.ProvisionState,
		PowerState:        n.PowerState,
		Maintenance:       n.Maintenance,
		MaintenanceReason: n.MaintenanceReason,
		AutoDiscovered:    n.AutoDiscovered,
		Properties:        jsondoc.CloneObject(n.Properties),
		Traits:            append([]string{}, n.Traits...), // [] in JSON, never null
	}
	if r.ID != "" {
		shown.Inspection = new(StatusOf(r, baseURL))
	}
	return shown
}

// NodeFile asks for a file of nodes to be imported.
type NodeFile struct {
	Name    string `json:"name"`    // its extension tells the format
	Content []byte `json:"content"` // base64, as a spreadsheet may have saved it in any encoding
	builtin.ImportOptions
	nodefile.Options // An API of an earlier release refuses these keys, so it never imports without them.
}

// ImportResult says what became of each node of a file.
type ImportResult struct {
	Nodes []builtin.Imported `json:"nodes"`
}

func nodePath(ident string) string {
	return "/v1/fleet/nodes/" + url.PathEscape(ident)
}

// Node returns the node with a name or UUID.
func (c *Client) Node(ctx context.Context, ident string) (NodeSummary, error) {
	return get[NodeSummary](ctx, c, nodePath(ident))
}

// Nodes returns all nodes. It reads every page.
func (c *Client) Nodes(ctx context.Context) ([]NodeSummary, error) {
	all := []NodeSummary{}
	marker := ""
	for {
		page, err := get[NodeList](ctx, c, withQuery("/v1/fleet/nodes", map[string]string{"marker": marker}))
		if err != nil {
			return nil, err
		}
		all = append(all, page.Nodes...)
		if len(page.Nodes) < MaxPage {
			return all, nil
		}
		marker = all[len(all)-1].UUID
	}
}

// Select returns the selected nodes, in the order of their names. It has a route of its own,
// as an API of an earlier release would ignore a parameter, and return every node.
func (c *Client) Select(ctx context.Context, request selection.Request) ([]NodeSummary, error) {
	list, err := post[NodeList](ctx, c, "/v1/fleet/select", request)
	return list.Nodes, err
}

// Search finds nodes by a name, a MAC, a BMC address, a switch port or a serial.
func (c *Client) Search(ctx context.Context, text string) (search.Found, error) {
	return get[search.Found](ctx, c, withQuery("/v1/fleet/search", map[string]string{"text": text}))
}

// AddNode enrols a node and its ports.
func (c *Client) AddNode(ctx context.Context, n NewNode) (NodeSummary, error) {
	return post[NodeSummary](ctx, c, "/v1/fleet/nodes", n)
}

// DeleteNode aborts a node's inspection, then deletes it with its ports and data.
func (c *Client) DeleteNode(ctx context.Context, ident string) error {
	return c.do(ctx, http.MethodDelete, nodePath(ident))
}

// ImportNodes enrols all the nodes of a file, or none.
func (c *Client) ImportNodes(ctx context.Context, file NodeFile) (ImportResult, error) {
	return post[ImportResult](ctx, c, "/v1/fleet/import", file)
}

// ImportInspectorRecord stores the status and data that ironic-inspector has for one node.
func (c *Client) ImportInspectorRecord(ctx context.Context, record inspector.Record) (inspector.Outcome, error) {
	return post[inspector.Outcome](ctx, c, "/v1/import/ironic-inspector", record)
}

// Network returns the network that a node is on, and the recent changes.
func (c *Client) Network(ctx context.Context, ident string) (network.State, error) {
	return get[network.State](ctx, c, nodePath(ident)+"/network")
}

// ChangeNetwork starts to move a node to or from a network.
func (c *Client) ChangeNetwork(ctx context.Context, ident string, request network.Request) (network.Change, error) {
	return post[network.Change](ctx, c, nodePath(ident)+"/network", request)
}

// MaxNodeFile is the largest file of nodes, in bytes. Encoded as base64, it still fits in a request.
const MaxNodeFile = 10 << 20
