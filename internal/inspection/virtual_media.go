package inspection

import (
	"context"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

var mediaIsOff = run.Event{
	Level: run.Warning, Step: "start",
	Message: "the node's boot_interface asks for virtual media, but neither boot.dir nor boot.media_url is set; it boots from the network",
}

// planMedia gives a new run its ISO, if Muster is to boot the machine from one.
func (s *Service) planMedia(ctx context.Context, n node.Node, wanted *newRun) error {
	if !wanted.ManageBoot {
		return nil
	}
	address, err := n.StaticAddress()
	if err != nil {
		return fault.Invalid.Errorf("node %s: %w", n.Label(), err)
	}
	if !s.Registry.BootsByMedia(n) {
		return nil
	}
	if s.Media.IsOff() && !address.IsSet() {
		wanted.events = append(wanted.events, mediaIsOff)
		return nil
	}
	if err := CheckMediaAllowed(ctx, s.Store); err != nil {
		return err
	}
	ports, err := s.Registry.Ports(ctx, n.UUID)
	if err != nil {
		return err
	}
	wanted.media, err = s.Media.Plan(n, ports)
	return err
}

// Upgrades tells whether a process of the previous release may still be running.
type Upgrades interface {
	UpgradeComplete(ctx context.Context) (bool, error)
}

// CheckMediaAllowed refuses virtual media during a rolling upgrade.
func CheckMediaAllowed(ctx context.Context, upgrades Upgrades) error {
	complete, err := upgrades.UpgradeComplete(ctx)
	if err != nil {
		return err
	}
	if !complete {
		return fault.Conflict.Errorf("virtual media must wait for `muster migrate --finalize`: a worker of the previous release would boot the machine from the network")
	}
	return nil
}
