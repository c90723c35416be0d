package client

import (
	"context"
	"encoding/json"
	"net/http"

	"muster/internal/node"
)

// NodeEdit asks for some of a node's values to be changed. What is empty stays as it is.
type NodeEdit struct {
	Name         string            `json:"name,omitempty"`
	SetExtra     map[string]string `json:"set_extra,omitempty"`
	RemoveExtra  []string          `json:"remove_extra,omitempty"`
	AddTraits    []string          `json:"add_traits,omitempty"`
	RemoveTraits []string          `json:"remove_traits,omitempty"`
	BMC          BMCEdit           `json:"bmc,omitzero"`
	Boot         BootEdit          `json:"boot,omitzero"`
}

// The values of BootEdit.By, and the BootEdit.IP that removes a static address.
const (
	BootByPXE   = "pxe"
	BootByMedia = "virtual-media"
	DHCP        = "dhcp"
)

// BootEdit changes how a node boots the ramdisk. BootByPXE also removes a static address.
type BootEdit struct {
	By      string `json:"by,omitempty"`
	IP      string `json:"ip,omitempty"` // with its prefix length
	Gateway string `json:"gateway,omitempty"`
	DNS     string `json:"dns,omitempty"` // separated by commas
}

// BMCEdit changes how a node's BMC is reached.
type BMCEdit struct {
	// Protocol begins the keys of driver_info, such as redfish. Only a node with several needs it.
	Protocol string `json:"protocol,omitempty"`
	Address  string `json:"address,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

// MaintenanceRequest puts a node in maintenance, or takes it out.
type MaintenanceRequest struct {
	Maintenance *bool  `json:"maintenance"`
	Reason      string `json:"reason,omitempty"`
}

// StateRequest asks for a change of power, or for a provision verb.
type StateRequest struct {
	Target string `json:"target"`
	// BySelection has the service refuse a node that a selection leaves out, as it may have changed since it was picked.
	BySelection bool `json:"by_selection,omitempty"`
}

// NodeStates shows how far a change of power or a provision verb is. A target is empty when none is under way.
type NodeStates struct {
	PowerState           node.PowerState     `json:"power_state"`
	TargetPowerState     node.PowerState     `json:"target_power_state"`
	ProvisionState       node.ProvisionState `json:"provision_state"`
	TargetProvisionState node.ProvisionState `json:"target_provision_state"`
	LastError            string              `json:"last_error"`
}

// EditNode changes a node's name, extra, traits or BMC settings.
func (c *Client) EditNode(ctx context.Context, ident string, edit NodeEdit) error {
	return c.changeNode(ctx, http.MethodPatch, nodePath(ident), edit)
}

// SetMaintenance puts a node in maintenance, or takes it out.
func (c *Client) SetMaintenance(ctx context.Context, ident string, on bool, reason string) error {
	return c.changeNode(ctx, http.MethodPut, nodePath(ident)+"/maintenance", MaintenanceRequest{Maintenance: &on, Reason: reason})
}

// RequestPower starts a change of power.
func (c *Client) RequestPower(ctx context.Context, ident string, request StateRequest) error {
	return c.changeNode(ctx, http.MethodPut, nodePath(ident)+"/power", request)
}

// Provision starts a provision verb.
func (c *Client) Provision(ctx context.Context, ident string, request StateRequest) error {
	return c.changeNode(ctx, http.MethodPut, nodePath(ident)+"/provision", request)
}

// NodeStates returns a node's power and provision states.
func (c *Client) NodeStates(ctx context.Context, ident string) (NodeStates, error) {
	return get[NodeStates](ctx, c, nodePath(ident)+"/states")
}

// changeNode sends request as JSON, and ignores the body of the reply.
func (c *Client) changeNode(ctx context.Context, method, path string, request any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, method, path, body)
	return err
}
