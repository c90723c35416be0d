// Package node describes nodes and their ports, in the Bare Metal API's words.
// Both registries speak in these types.
package node

import (
	"slices"
	"time"

	"muster/internal/platform/jsondoc"
)

// ProvisionState is the stage of a node's life cycle, as Ironic names it.
type ProvisionState string

// The provision states that Muster tells apart. Ironic has more.
const (
	Enroll        ProvisionState = "enroll"
	Verifying     ProvisionState = "verifying"
	Manageable    ProvisionState = "manageable"
	Inspecting    ProvisionState = "inspecting"
	InspectWait   ProvisionState = "inspect wait"
	InspectFailed ProvisionState = "inspect failed"
	Available     ProvisionState = "available"
	Active        ProvisionState = "active"
	Rescue        ProvisionState = "rescue"
	DeleteWait    ProvisionState = "delete wait"
)

// Inspectable reports whether a node in this state may be rebooted and rewritten.
func (s ProvisionState) Inspectable() bool {
	return s == Enroll || s == Verifying || s == Manageable || s == Inspecting || s == InspectWait || s == InspectFailed
}

// Startable reports whether an inspection may begin. While its BMC is being verified, a node's run may only go on.
func (s ProvisionState) Startable() bool { return s.Inspectable() && s != Verifying }

// InService reports whether the machine runs somebody's workload.
func (s ProvisionState) InService() bool { return s == Active || s == Rescue }

// PowerState is a machine's power, or a change to it. Empty means unknown.
type PowerState string

// A machine is in one of the first two states. The others can only be requested.
const (
	PowerOn  PowerState = "power on"
	PowerOff PowerState = "power off"

	Reboot       PowerState = "rebooting"
	SoftPowerOff PowerState = "soft power off"
	SoftReboot   PowerState = "soft rebooting"
)

// Node is one server. Unset text is empty, and an unset time is zero.
type Node struct {
	UUID             string `json:"uuid"`
	Name             string `json:"name,omitempty"`
	Driver           string `json:"driver"`
	NetworkInterface string `json:"network_interface,omitempty"`
	InstanceUUID     string `json:"instance_uuid,omitempty"`
	AutoDiscovered   bool   `json:"auto_discovered"`

	DriverInfo         jsondoc.Object `json:"driver_info,omitempty"`
	DriverInternalInfo jsondoc.Object `json:"driver_internal_info,omitempty"`
	Properties         jsondoc.Object `json:"properties,omitempty"`
	Extra              jsondoc.Object `json:"extra,omitempty"`
	Traits             []string       `json:"traits,omitempty"`

	ProvisionState       ProvisionState `json:"provision_state,omitempty"`
	TargetProvisionState ProvisionState `json:"target_provision_state,omitempty"`
	PowerState           PowerState     `json:"power_state,omitempty"`
	TargetPowerState     PowerState     `json:"target_power_state,omitempty"`
	LastError            string         `json:"last_error,omitempty"`
	Maintenance          bool           `json:"maintenance"`
	MaintenanceReason    string         `json:"maintenance_reason,omitempty"`

	CreatedAt            time.Time `json:"created_at,omitzero"`
	UpdatedAt            time.Time `json:"updated_at,omitzero"`
	ProvisionUpdatedAt   time.Time `json:"provision_updated_at,omitzero"`
	InspectionStartedAt  time.Time `json:"inspection_started_at,omitzero"`
	InspectionFinishedAt time.Time `json:"inspection_finished_at,omitzero"`

	// Other holds the fields that Muster keeps but does not act on, such as owner.
	Other jsondoc.Object `json:"other,omitempty"`
}

// Label is what an operator calls the node: its name, or else its UUID.
func (n Node) Label() string {
	if n.Name != "" {
		return n.Name
	}
	return n.UUID
}

// Text returns one of the Other fields, or "" if it holds no text.
func (n Node) Text(field string) string {
	text, _ := n.Other[field].(string)
	return text
}

// Clone returns a copy that shares nothing with n, and whose objects are all writable.
func (n Node) Clone() Node {
	n.DriverInfo = jsondoc.CloneObject(n.DriverInfo)
	n.DriverInternalInfo = jsondoc.CloneObject(n.DriverInternalInfo)
	n.Properties = jsondoc.CloneObject(n.Properties)
	n.Extra = jsondoc.CloneObject(n.Extra)
	n.Other = jsondoc.CloneObject(n.Other)
	n.Traits = slices.Clone(n.Traits)
	return n
}

// MoveTo changes the provision state and its target.
func (n *Node) MoveTo(state, target ProvisionState, now time.Time) {
	n.ProvisionState = state
	n.TargetProvisionState = target
	n.ProvisionUpdatedAt = now
}
