package roles

import (
	"muster/activities"
	"muster/api/native"
	"muster/internal/inspection/outofband"
	"muster/internal/run"
	"muster/worker"
)

// readingsAtOnce is how many BMCs one worker reads at a time. More wait in Temporal's queue.
const readingsAtOnce = 500

// outOfBandFeature is all that only reads BMCs: the bmc method, and the check of a node.
func outOfBandFeature(p *Parts, roles Set) (feature, error) {
	reader := outofband.Reader{
		Settings:      p.Config.BMC,
		Limit:         p.Config.Inspection.BMCTimeout,
		SecretsDir:    p.Config.Policies.SecretsDir,
		ServesMedia:   p.choice.insertsMedia && !p.Service.Media.IsOff(),
		SignedNetboot: p.Config.SignedNetboot(),
	}
	built := feature{introspection: native.OutOfBand{Service: p.Service, Nodes: p.Registry, Checker: reader}.Routes()}
	if roles.Worker {
		catalog := worker.OutOfBand(&activities.OutOfBand{Store: p.Store, Nodes: p.Registry, Reader: reader, Process: p.reports().Process})
		w := worker.Worker{Temporal: p.Temporal, Queue: run.BMCQueue, Catalog: catalog, Store: p.Store, Log: p.Log, Drain: drainLimit, Slots: readingsAtOnce}
		built.background = w.Run
	}
	return built, nil
}
