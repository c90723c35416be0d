package inspection

import (
	"context"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// NeutronInterface is the network_interface of a node whose switch ports Neutron sets.
const NeutronInterface = "neutron"

// Attaches reports whether an inspection puts a node of the built-in registry on the
// inspection network. One that only listens to a machine in service does not.
func Attaches(n node.Node, manageBoot bool) bool {
	return n.NetworkInterface == NeutronInterface && (manageBoot || !n.ProvisionState.InService())
}

func (s *Service) attaches(n node.Node, req Start) bool {
	return s.ownsNodes() && Attaches(n, req.ManageBoot)
}

// awaitAttached keeps a caller that boots the node itself waiting until the node's port is
// ACTIVE, and tells it not to boot if that never happens.
func (s *Service) awaitAttached(ctx context.Context, r run.Run) (run.Run, error) {
	id, limit := r.ID, s.Config.Neutron.Timeout+time.Minute
	ended, err := await(ctx, limit, func() (done bool, err error) {
		r, err = s.Store.Run(ctx, id)
		return r.State != run.Starting || r.Outcome != run.Undecided, err
	})
	if err == nil && !ended {
		r, err = s.Store.Decide(ctx, id, run.Failed, "the node was not on the inspection network after "+limit.String()+"; check that a worker is running")
		s.Courier.Send(id)
	}
	if err == nil && r.Error != "" {
		err = fault.Unavailable.Errorf("%s", r.Error)
	}
	return r, err
}
