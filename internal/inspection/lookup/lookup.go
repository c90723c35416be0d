// Package lookup finds the node that a ramdisk's report is from.
//
// When a run starts, it records its node's lookup keys: the MACs of its ports and the
// addresses of its BMC. A report's identifiers are compared with those. Each node that
// shares one is a candidate, and the strongest evidence chooses among the candidates.
package lookup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the lookup keys of open runs.
type Store interface {
	KeysMatching(ctx context.Context, values []string) ([]store.NodeKey, error)
}

// Registry is where nodes and ports live.
type Registry interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)
}

// Finder makes lookup keys, and finds nodes by them.
type Finder struct {
	Store    Store
	Registry Registry
	Resolver Resolver
	// Discovery says that an unknown machine becomes a new node.
	Discovery bool
}

// Identifiers are what a report says about its sender. A serial number is not one, as vendors repeat them.
type Identifiers struct {
	NodeUUID     string // if the ramdisk was told which node it is
	MACs         []string
	BMCAddresses []string

	// These weigh the MACs.
	internalMACs map[string]bool // of links to the machine's own BMC; they count neither for a node nor against it
	pciMACs      map[string]bool // of NICs that the report shows to be PCI functions
	pxeMAC       string
}

// maxMACs keeps a hostile report from making a huge query.
const maxMACs = 1024

// IdentifiersOf reads a report's identifiers.
func IdentifiersOf(report *inventory.Report, nodeUUID string) Identifiers {
	macs := report.MACs()
	if len(macs) == 0 && report.PXEMAC() != "" {
		macs = []string{report.PXEMAC()} // a ramdisk that failed may know no more
	}
	pciMACs := map[string]bool{}
	for _, nic := range report.Inventory.Interfaces {
		if nic.IsPCI() {
			pciMACs[nic.MAC()] = true
		}
	}
	return Identifiers{
		NodeUUID:     nodeUUID,
		MACs:         macs[:min(len(macs), maxMACs)],
		BMCAddresses: report.BMCAddresses(),
		internalMACs: report.InternalLinks(),
		pciMACs:      pciMACs,
		pxeMAC:       report.PXEMAC(),
	}
}

// Empty reports whether there is nothing to find a node by.
func (ids Identifiers) Empty() bool {
	return ids.NodeUUID == "" && len(ids.MACs) == 0 && len(ids.BMCAddresses) == 0
}

// Match is the node that a report is from. The zero Match is an unknown machine.
type Match struct{ UUID, Label string }

// Refusal says why no run takes a report. It is for the operator; the sender is never told.
type Refusal struct {
	Reason string
	Nodes  []string // the UUIDs of those that the report came close to
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal that concerns these nodes.
func Refuse(nodeUUIDs []string, format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...), Nodes: nodeUUIDs}
}

// Find returns the node that the identifiers agree on. If they disagree, the error is a *Refusal.
func (f Finder) Find(ctx context.Context, ids Identifiers) (Match, error) {
	all, err := f.beingInspected(ctx, ids)
	if err != nil {
		return Match{}, err
	}
	// The registry is asked only when no open run is certain, so a burst costs Ironic nothing.
	if !slices.ContainsFunc(all, func(c candidate) bool { return c.provenByMACs }) {
		all, err = f.withPortOwners(ctx, ids, all)
		if err != nil {
			return Match{}, err
		}
	}
	if f.Discovery {
		all = all.where(func(c candidate) bool { return !c.isOtherMachine() })
	}
	return all.choose(ids.NodeUUID)
}

// beingInspected returns the candidates among the nodes that have an open run.
func (f Finder) beingInspected(ctx context.Context, ids Identifiers) (candidates, error) {
	keys, err := f.Store.KeysMatching(ctx, slices.Concat(ids.MACs, ids.BMCAddresses))
	if err != nil {
		return nil, err
	}
	keysByNode := map[string][]run.LookupKey{}
	labels := map[string]string{}
	for _, key := range keys {
		keysByNode[key.NodeUUID] = append(keysByNode[key.NodeUUID], key.LookupKey)
		labels[key.NodeUUID] = cmp.Or(key.NodeName, key.NodeUUID)
	}
	var all candidates
	for _, uuid := range slices.Sorted(maps.Keys(keysByNode)) {
		all = append(all, compare(ids, Match{UUID: uuid, Label: labels[uuid]}, keysByNode[uuid]))
	}
	return all, nil
}

// withPortOwners adds the nodes that have the report's MACs now: idle ones, and ones given a port since their start.
func (f Finder) withPortOwners(ctx context.Context, ids Identifiers, all candidates) (candidates, error) {
	ports, err := f.Registry.PortsByAddress(ctx, ids.MACs)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, port := range ports {
		if seen[port.NodeUUID] {
			continue
		}
		seen[port.NodeUUID] = true
		owner, err := f.Registry.Node(ctx, port.NodeUUID)
		if err != nil {
			return nil, err
		}
		ownersPorts, err := f.Registry.Ports(ctx, owner.UUID)
		if err != nil {
			return nil, err
		}
		match := Match{UUID: owner.UUID, Label: owner.Label()}
		fresh := compare(ids, match, PortKeys(ownersPorts))
		i := all.index(owner.UUID)
		if i < 0 {
			fresh.otherBMC = compare(ids, match, literalBMCKeys(owner)).otherBMC
			all = append(all, fresh)
			continue
		}
		// Its run's keys know the BMC's resolved addresses, which the ports do not.
		fresh.sameBMC = all[i].sameBMC
		fresh.otherBMC = all[i].otherBMC
		all[i] = fresh
	}
	return all, nil
}
