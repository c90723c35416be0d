package node

import (
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// BeginInspection is the node's side of the provision verb inspect.
func (n *Node) BeginInspection(now time.Time) error {
	if n.ProvisionState != Manageable && n.ProvisionState != InspectFailed {
		return fault.Invalid.Errorf("node %s is %q; inspect needs it manageable or inspect failed", n.Label(), n.ProvisionState)
	}
	n.MoveTo(Inspecting, Manageable, now)
	n.InspectionStartedAt = now
	n.InspectionFinishedAt = time.Time{}
	n.LastError = ""
	return nil
}

// FollowInspection moves the provision state along with a run that the verb inspect began.
func (n *Node) FollowInspection(r run.Run, now time.Time) {
	if n.ProvisionState != Inspecting && n.ProvisionState != InspectWait {
		return
	}
	switch r.State {
	case run.Waiting:
		n.MoveTo(InspectWait, Manageable, now)
	case run.Finished:
		n.MoveTo(Manageable, "", now)
		n.InspectionStartedAt = time.Time{}
		n.InspectionFinishedAt = now
	case run.Errored:
		n.MoveTo(InspectFailed, Manageable, now)
		n.InspectionStartedAt = time.Time{}
		n.LastError = r.Error
	default:
		n.MoveTo(Inspecting, Manageable, now)
	}
}

// CheckInspectable returns the error for a node that has left the inspectable states during a run.
func (n Node) CheckInspectable() error {
	if n.ProvisionState.Inspectable() {
		return nil
	}
	return fault.Conflict.Errorf("node %s is now %q, %s", n.Label(), n.ProvisionState, run.LeftAloneText)
}

// CheckProcessable returns an error unless a run's report may change the node in its present state.
// PermitActive is the setting inspection.permit_active.
func (n Node) CheckProcessable(r run.Run, permitActive bool) error {
	if r.Kind == run.Reapply || r.Kind == run.OutOfBand || r.HasFollowedReport() {
		return nil
	}
	if permitActive && n.ProvisionState.InService() {
		return nil
	}
	return n.CheckInspectable()
}

// IsOnlyObservedBy reports whether a run must leave the node's ports and properties alone.
// That is so for a machine that may be in service, when its BMC is read or its report is Ironic's.
func (n Node) IsOnlyObservedBy(r run.Run) bool {
	return (r.Source() == run.FromBMC || r.HasFollowedReport()) && !n.ProvisionState.Inspectable()
}

// StaysOn reports whether the node has disable_power_off. Its machine is restarted, and never switched off.
func (n Node) StaysOn() bool {
	return n.Other["disable_power_off"] == true
}

// NeutronInterface is the network_interface of a node whose switch ports Neutron sets.
const NeutronInterface = "neutron"
