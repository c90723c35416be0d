package worker

import (
	"maps"
	"time"

	"muster/activities"
	"muster/internal/network"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/workflows"
)

// Catalog is what a worker can run, by name.
type Catalog struct {
	Workflows  map[string]any
	Activities map[string]any
	// Schedules gives the period of each activity that runs on its own. Zero removes its schedule.
	Schedules map[string]time.Duration
}

// With returns both catalogs as one.
func (c Catalog) With(more Catalog) Catalog {
	return Catalog{
		Workflows:  merged(c.Workflows, more.Workflows),
		Activities: merged(c.Activities, more.Activities),
		Schedules:  merged(c.Schedules, more.Schedules),
	}
}

func merged[T any](a, b map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// Workflows are all the workflows, by name.
var Workflows = map[string]any{
	run.InspectWorkflow:        workflows.Inspect,
	run.PowerWorkflow:          workflows.Operate,
	run.VerifyWorkflow:         workflows.Operate,
	run.NetworkWorkflow:        workflows.ChangeNetwork,
	run.UpkeepWorkflow:         workflows.Upkeep,
	run.BatchWorkflow:          workflows.Batch,
	run.ScheduledBatchWorkflow: workflows.ScheduledBatch,
}

// Inspections is the catalog of the workflows and of an inspection's steps.
func Inspections(runs *activities.Runs, power *activities.Power, reports *activities.Reports) Catalog {
	return Catalog{
		Workflows: Workflows,
		Activities: map[string]any{
			activities.Begin:        runs.Begin,
			activities.Check:        runs.Check,
			activities.Decide:       runs.Decide,
			activities.TimeOut:      runs.TimeOut,
			activities.TimeOutTests: runs.TimeOutTests,
			activities.CheckClear:   runs.CheckClear,
			activities.TakeTurn:     runs.TakeTurn,
			activities.MarkWaiting:  runs.MarkWaiting,
			activities.Warn:         runs.Warn,
			activities.Finish:       runs.Finish,
			activities.Boot:         power.Boot,
			activities.PowerOff:     power.PowerOff,
			activities.EjectMedia:   power.EjectMedia,
			activities.Enroll:       reports.Enroll,
			activities.TryProcess:   reports.TryProcess,
			activities.Process:      reports.Process,
		},
	}
}

// Batches is the catalog of batches and their schedules.
func Batches(batches *activities.Batches) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.AdvanceBatch:   batches.Advance,
			activities.AbortBatch:     batches.Abort,
			activities.StartScheduled: batches.StartScheduled,
		},
	}
}

// Operations is the catalog of the built-in registry's background work.
func Operations(nodes *builtin.Registry) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.Operate:      nodes.Operate,
			activities.EndOperation: nodes.EndOperation,
		},
	}
}

// Upkeep is the catalog of the repair pass and of retention.
func Upkeep(upkeep *activities.Upkeep, repairPeriod time.Duration) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.Repair: upkeep.Repair,
			activities.Prune:  upkeep.Prune,
		},
		Schedules: map[string]time.Duration{
			activities.Repair: repairPeriod,
			activities.Prune:  upkeep.Retention.Period,
		},
	}
}

// Networks is the catalog of changes to a node's network. A repair period of zero leaves out the repair.
func Networks(networks *network.Service, repairPeriod time.Duration) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.BeginNetwork:   networks.BeginForRun,
			activities.AdvanceNetwork: networks.Advance,
			activities.UndoNetwork:    networks.Undo,
			activities.EndNetwork:     networks.End,
			activities.RepairNetworks: networks.Repair,
		},
		Schedules: map[string]time.Duration{activities.RepairNetworks: repairPeriod},
	}
}

// OutOfBand is the catalog of the bmc method, which has a task queue of its own.
func OutOfBand(outOfBand *activities.OutOfBand) Catalog {
	return Catalog{Activities: map[string]any{activities.ReadBMC: outOfBand.ReadBMC}}
}

// Filter is the catalog of the host that serves DHCP, which has a task queue of its own.
func Filter(filter *activities.Filter) Catalog {
	return Catalog{
		Activities: map[string]any{
			activities.OpenFilter:  filter.Open,
			activities.CloseFilter: filter.Close,
		},
	}
}

// Scheduled is the catalog of one periodic activity.
func Scheduled(name string, period time.Duration, activity Periodic) Catalog {
	return Catalog{Activities: map[string]any{name: activity}, Schedules: map[string]time.Duration{name: period}}
}

// Unscheduled removes the Schedule that other settings may have left.
func Unscheduled(name string) Catalog { return Catalog{Schedules: map[string]time.Duration{name: 0}} }
