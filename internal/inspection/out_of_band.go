package inspection

import (
	"context"

	"muster/internal/inspection/outofband"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// StartOutOfBand begins an inspection that only reads the node's BMC, or joins one that is still reading.
// The node may be in service. It is fault.Conflict while the node has any other inspection.
func (s *Service) StartOutOfBand(ctx context.Context, ident string) (run.Run, error) {
	n, err := s.Registry.Node(ctx, ident)
	if err != nil {
		return run.Run{}, err
	}
	return s.StartOutOfBandOn(ctx, n, nil)
}

// StartOutOfBandOn is StartOutOfBand for a node that has just been read. The claim may be nil.
func (s *Service) StartOutOfBandOn(ctx context.Context, n node.Node, claim Claim) (run.Run, error) {
	// Ironic polls the status of a node in these states, and would take this run's end for that of its own.
	if n.ProvisionState == node.Inspecting || n.ProvisionState == node.InspectWait {
		return run.Run{}, fault.Conflict.Errorf("node %s is %q; try again when that inspection has ended", n.Label(), n.ProvisionState)
	}
	if err := outofband.CheckReadable(n); err != nil {
		return run.Run{}, err
	}
	wanted, err := s.runOn(ctx, n, run.OutOfBand, run.Starting)
	if err != nil {
		return run.Run{}, err
	}
	wanted.events = []run.Event{{Step: "start", Message: "inspection started; the BMC is read, and the machine is not touched"}}
	wanted.claim = claim
	return s.commitStart(ctx, wanted)
}
