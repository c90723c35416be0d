package node

import "fmt"

// WhySpared says why a selection must not reboot, switch or delete a node in this condition. It is "" if it may.
// A node that is named by itself is not spared.
func WhySpared(state ProvisionState, maintenance bool) string {
	switch {
	case state.InService():
		return "it is in service"
	case maintenance:
		return "it is in maintenance"
	case state != Available && !state.Inspectable():
		return fmt.Sprintf("it may be in service: its provision state is %q", state)
	}
	return ""
}

// WhyNotBooted is WhySpared for an inspection that boots the machine.
func WhyNotBooted(state ProvisionState, maintenance bool) string {
	reason := WhySpared(state, maintenance)
	if reason == "" && !state.Startable() {
		return fmt.Sprintf("its provision state is %q", state)
	}
	return reason
}

// MaxReason is the longest reason for maintenance, in bytes, as for the other free texts of a node.
const MaxReason = 4096
