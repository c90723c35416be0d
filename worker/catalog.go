package worker

import (
	"time"

	"muster/activities"
	"muster/internal/network"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/workflows"
)

// Workflows are all the workflows, by name.
var Workflows = map[string]any{
	run.InspectWorkflow:    workflows.Inspect,
	builtin.PowerWorkflow:  workflows.Operate,
	builtin.VerifyWorkflow: workflows.Operate,
	network.Workflow:       workflows.ChangeNetwork,
	workflows.UpkeepName:   workflows.Upkeep,
}

// Inspections is the catalog of the workflows and of an inspection's steps.
func Inspections(runs *activities.Runs, power *activities.Power, reports *activities.Reports) Catalog {
	return Catalog{
		Workflows: Workflows,
		Activities: map[string]any{
			activities.Begin: runs.Begin, activities.Check: runs.Check, activities.Decide: runs.Decide,
			activities.TimeOut: runs.TimeOut, activities.CheckClear: runs.CheckClear, activities.TakeTurn: runs.TakeTurn,
			activities.MarkWaiting: runs.MarkWaiting, activities.Warn: runs.Warn, activities.Finish: runs.Finish,
			activities.Boot: power.Boot, activities.PowerOff: power.PowerOff,
			activities.Enroll: reports.Enroll, activities.Process: reports.Process,
		},
	}
}

// Operations is the catalog of the built-in registry's background work.
func Operations(nodes *builtin.Registry) Catalog {
	return Catalog{
		Activities: map[string]any{activities.Operate: nodes.Operate, activities.EndOperation: nodes.EndOperation},
	}
}

// Upkeep is the catalog of the repair pass and of retention.
func Upkeep(upkeep *activities.Upkeep, repairPeriod time.Duration) Catalog {
	return Catalog{
		Activities: map[string]any{activities.Repair: upkeep.Repair, activities.Prune: upkeep.Prune},
		Schedules:  map[string]time.Duration{activities.Repair: repairPeriod, activities.Prune: upkeep.Retention.Period},
	}
}
