package inspection

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

// discover begins a run for an unknown machine. The run, with the UUID that the node
// will have, is committed first, so that two reports cannot make two nodes.
func (s *Service) discover(ctx context.Context, a arrival) (run.Run, error) {
	if err := s.checkDiscoverable(ctx, a); err != nil {
		return run.Run{}, err
	}
	n := DiscoveredNode(uuid.NewString(), s.Config.AutoDiscovery.Driver, a.report)
	wanted := newRun(n, run.Discovery, run.Enrolling)
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(a.clues.macs)), ",")))
	wanted.DiscoveryKey = hex.EncodeToString(sum[:])
	if err := s.forgetIfDeleted(ctx, wanted.DiscoveryKey); err != nil {
		return run.Run{}, err
	}

	ports := make([]node.Port, len(a.clues.macs))
	for i, mac := range a.clues.macs {
		ports[i] = node.Port{Address: mac, PXEEnabled: mac == a.report.PXEMAC()}
	}
	r, err := s.addReported(ctx, wanted, portKeys(ports), a.event(), func(tx *store.Store, r *run.Run) error {
		first, err := tx.RunThatDiscovered(ctx, r.DiscoveryKey)
		if err == nil {
			return refuse([]suspect{{uuid: first.NodeUUID}}, "this machine was already discovered, as node %s", first.NodeUUID)
		}
		if !errors.Is(err, fault.NotFound) {
			return err
		}
		return tx.AddReport(ctx, r, a.stored)
	})
	if err != nil {
		return r, err
	}
	s.Log.Info("machine discovered", "node", n.UUID, "run", r.ID)
	// The workflow enrols it too. This lets the caller read the node as soon as it has the UUID.
	if s.ownsNodes() {
		if err := s.Registry.Enroll(ctx, n); err != nil {
			s.Log.Warn("enrolment is left to the workflow", "node", n.UUID, "run", r.ID, "error", err)
		}
	}
	return r, nil
}

func (s *Service) checkDiscoverable(ctx context.Context, a arrival) error {
	limits := s.Config.AutoDiscovery
	switch {
	case !limits.Enabled:
		return refuse(nil, "no node has its MACs or BMC address, and auto_discovery.enabled is false")
	case a.report.Error != "":
		return refuse(nil, "the machine is unknown, and its ramdisk failed: %s", a.report.Error)
	case !slices.ContainsFunc(a.report.Inventory.Interfaces, func(nic inventory.Interface) bool { return nic.MAC() != "" && strings.TrimSpace(nic.Name) != "" }):
		return refuse(nil, "the machine is unknown, and its inventory has no NIC with a name and a valid MAC")
	}
	total, err := s.Store.CountDiscovered(ctx)
	switch {
	case err != nil:
		return err
	case total.Nodes >= int64(limits.MaxNodes):
		return refuse(nil, "the machine is unknown, and auto_discovery.max_nodes (%d) is reached", limits.MaxNodes)
	case total.Bytes>>20 >= int64(limits.MaxMiB):
		return refuse(nil, "the machine is unknown, and auto_discovery.max_mib (%d) is reached", limits.MaxMiB)
	}
	return nil
}

// forgetIfDeleted lets a machine be discovered again if its node is gone from Ironic, or never got there.
func (s *Service) forgetIfDeleted(ctx context.Context, discoveryKey string) error {
	first, err := s.Store.RunThatDiscovered(ctx, discoveryKey)
	if errors.Is(err, fault.NotFound) || err == nil && first.Open() {
		return nil
	}
	if err != nil {
		return err
	}
	if _, err = s.Registry.Node(ctx, first.NodeUUID); errors.Is(err, fault.NotFound) {
		return s.Store.Forget(ctx, first.NodeUUID)
	}
	return err
}

// DiscoveredNode is the node that a report from an unknown machine becomes.
func DiscoveredNode(uuid, driver string, report *inventory.Report) node.Node {
	n := node.Node{UUID: uuid, Driver: driver, AutoDiscovered: true, DriverInfo: jsondoc.Object{}}
	addresses := report.BMCAddresses()
	switch {
	case len(addresses) == 0:
	case driver != "redfish":
		n.DriverInfo["ipmi_address"] = addresses[0]
	case netip.MustParseAddr(addresses[0]).Is6():
		n.DriverInfo["redfish_address"] = "https://[" + addresses[0] + "]"
	default:
		n.DriverInfo["redfish_address"] = "https://" + addresses[0]
	}
	return n
}
