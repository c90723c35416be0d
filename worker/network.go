package worker

import (
	"time"

	"muster/activities"
	"muster/internal/network"
)

// Networks is the catalog of changes to a node's network. A repair period of zero leaves out the repair.
func Networks(networks *network.Service, repairPeriod time.Duration) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.BeginNetwork: networks.BeginForRun, activities.AdvanceNetwork: networks.Advance,
			activities.UndoNetwork: networks.Undo, activities.EndNetwork: networks.End, activities.RepairNetworks: networks.Repair,
		},
		Schedules: map[string]time.Duration{activities.RepairNetworks: repairPeriod},
	}
}
