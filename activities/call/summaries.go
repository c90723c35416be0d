package call

import "muster/activities"

// summaries stand beside the activities' names in the Temporal UI. A replay does not compare them, so they may change.
var summaries = map[string]string{
	activities.Begin:        "See where the inspection stands",
	activities.Check:        "See whether the report or an abort has come",
	activities.Decide:       "Record the abort or the failure",
	activities.TimeOut:      "Record that no report came in time",
	activities.TimeOutTests: "Record that the tests have gone silent",
	activities.CheckClear:   "See whether earlier work on the node has ended",
	activities.TakeTurn:     "Queue to power on",
	activities.MarkWaiting:  "Leave the boot to the caller",
	activities.TryProcess:   "Run the hooks and policies, and update the node, if that is quick",
	activities.Warn:         "Add a warning to the timeline",
	activities.Finish:       "Record the result",
	activities.EndOperation: "Record the result, and unlock the node",
	activities.BeginNetwork: "See whether the node's networks must change",
	activities.EndNetwork:   "Record the network change, and unlock the node",

	activities.Boot:          "Set the boot device, and power on",
	activities.Enroll:        "Enrol the discovered machine",
	activities.Process:       "Run the hooks and policies, and update the node",
	activities.PowerOff:      "Power off",
	activities.EjectMedia:    "Eject the ISO",
	activities.Operate:       "Send the request to the BMC",
	activities.ReadBMC:       "Read the hardware from the BMC, and update the node",
	activities.OpenFilter:    "Let the machine get DHCP",
	activities.CloseFilter:   "Stop answering the machine's DHCP",
	activities.Repair:        "Take up work whose workflow has gone",
	activities.Prune:         "Remove old inspections",
	activities.ForgetDeleted: "Forget the nodes that Ironic has deleted",
	activities.FollowIronic:  "Take in the inspections that Ironic ran by itself",

	activities.AdvanceBatch:   "Count the inspections that have ended, and start more",
	activities.AbortBatch:     "Abort the batch",
	activities.StartScheduled: "Start the batch that is due",

	activities.AdvanceNetwork: "Ask Neutron to change the node's ports",
	activities.UndoNetwork:    "Remove the ports of the failed change",
	activities.RepairNetworks: "Remove the ports that were left in Neutron",
}

// Summary says what an activity does, in an operator's words.
func Summary(activity string) string { return summaries[activity] }
