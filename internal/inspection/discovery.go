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
	"muster/internal/inspection/lookup"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

// discoveryStore knows which machines have been discovered.
type discoveryStore interface {
	RunThatDiscovered(ctx context.Context, key string) (run.Run, error)
	CountDiscovered(ctx context.Context) (store.Discovered, error)
	ReleaseDiscoveryKey(ctx context.Context, runID string) error
}

// discover begins a run for an unknown machine. The run, with the UUID that the node
// will have, is committed first, so that two reports cannot make two nodes.
func (s *Service) discover(ctx context.Context, in incoming) (run.Run, error) {
	if err := s.checkDiscoverable(ctx, in.parsed); err != nil {
		return run.Run{}, err
	}
	n := DiscoveredNode(uuid.NewString(), s.Config.AutoDiscovery.Driver, in.parsed)
	ports := make([]node.Port, len(in.ids.MACs))
	for i, mac := range in.ids.MACs {
		ports[i] = node.Port{Address: mac, PXEEnabled: mac == in.parsed.PXEMAC()}
	}
	wanted, err := s.runOn(ctx, n, run.Discovery, run.Enrolling)
	if err != nil {
		return run.Run{}, err
	}
	wanted.keys = lookup.PortKeys(ports)
	wanted.events = []run.Event{in.event()}
	wanted.DiscoveryKey = discoveryKey(in.ids.MACs)
	if err := s.releaseIfDeleted(ctx, wanted.DiscoveryKey); err != nil {
		return run.Run{}, err
	}
	added, err := s.addWithReport(ctx, wanted, func(tx *store.Store, r *run.Run) error {
		first, err := tx.RunThatDiscovered(ctx, r.DiscoveryKey)
		if err == nil {
			return lookup.Refuse([]string{first.NodeUUID}, "this machine was already discovered, as node %s", first.NodeUUID)
		}
		if !errors.Is(err, fault.NotFound) {
			return err
		}
		return attachNew(ctx, in.stored)(tx, r)
	})
	if err != nil {
		return added, err
	}
	s.Log.Info("machine discovered", "node", n.UUID, "run", added.ID)
	// The workflow enrols it too. This lets the caller read the node as soon as it has the UUID.
	if err := s.Registry.EnrollLocally(ctx, n); err != nil {
		s.Log.Warn("enrolment is left to the workflow", "node", n.UUID, "run", added.ID, "error", err)
	}
	return added, nil
}

// discoveryKey is the same for each report of one machine.
func discoveryKey(macs []string) string {
	sorted := slices.Sorted(slices.Values(macs))
	sum := sha256.Sum256([]byte(strings.Join(sorted, ",")))
	return hex.EncodeToString(sum[:])
}

func (s *Service) checkDiscoverable(ctx context.Context, report *inventory.Report) error {
	limits := s.Config.AutoDiscovery
	hasName := func(nic inventory.NIC) bool { return strings.TrimSpace(nic.Name) != "" }
	switch {
	case !limits.Enabled:
		return lookup.Refuse(nil, "no node has its MACs or BMC address, and auto_discovery.enabled is false")
	case report.Error != "":
		return lookup.Refuse(nil, "the machine is unknown, and its ramdisk failed: %s", report.Error)
	case !slices.ContainsFunc(report.NICs(), hasName):
		return lookup.Refuse(nil, "the machine is unknown, and its inventory has no NIC with a name and a valid MAC")
	}
	total, err := s.Store.CountDiscovered(ctx)
	switch {
	case err != nil:
		return err
	case total.Nodes >= int64(limits.MaxNodes):
		return lookup.Refuse(nil, "the machine is unknown, and auto_discovery.max_nodes (%d) is reached", limits.MaxNodes)
	case total.Bytes>>20 >= int64(limits.MaxMiB):
		return lookup.Refuse(nil, "the machine is unknown, and auto_discovery.max_mib (%d) is reached", limits.MaxMiB)
	}
	return nil
}

// releaseIfDeleted lets a machine be discovered again if its node is gone from Ironic, or never got there.
// It removes nothing, as Ironic also denies a node that our login may not see.
func (s *Service) releaseIfDeleted(ctx context.Context, discoveryKey string) error {
	first, err := s.Store.RunThatDiscovered(ctx, discoveryKey)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if first.Open() {
		return nil // Its workflow may have yet to enrol the node.
	}
	_, err = s.Registry.Node(ctx, first.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return s.Store.ReleaseDiscoveryKey(ctx, first.ID)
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
