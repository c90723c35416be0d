package inspection

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/run"
)

// clues are what a report says about its sender. A serial number is none: vendors repeat them.
type clues struct {
	nodeUUID string
	macs     []string
	bmcs     []string
}

// maxClues keeps a hostile report from making a huge query.
const maxClues = 1024

func cluesOf(report *inventory.Report, nodeUUID string) clues {
	macs := report.MACs()
	if pxe := report.PXEMAC(); len(macs) == 0 && pxe != "" {
		macs = []string{pxe} // a ramdisk that failed may know no more
	}
	return clues{nodeUUID: nodeUUID, macs: macs[:min(len(macs), maxClues)], bmcs: report.BMCAddresses()}
}

// suspect is a node that shares something with a report.
type suspect struct {
	uuid, label string
	macs        []string // those it shares
	sure        bool     // its MACs alone identify it
	likely      bool     // it shares a MAC that should be unique, though it does not boot from it
	sameBMC     bool
	otherBMC    bool // both have a BMC address, and they differ
}

// weigh compares a node's keys with a report. A BMC's USB NIC has the same MAC on many
// machines, and gets a port like any NIC, so only a port that may boot, or the whole
// set of ports, is proof.
func (c clues) weigh(uuid, label string, keys []run.LookupKey) suspect {
	s := suspect{uuid: uuid, label: label}
	missing, hasBMC := 0, false
	for _, key := range keys {
		switch {
		case key.Kind == run.BMC:
			hasBMC = true
			s.sameBMC = s.sameBMC || slices.Contains(c.bmcs, key.Value)
		case slices.Contains(c.macs, key.Value):
			s.macs = append(s.macs, key.Value)
			s.sure = s.sure || key.Kind == run.PXEMAC
			s.likely = s.likely || isVendorAssigned(key.Value)
		default:
			missing++
		}
	}
	s.sure = s.sure || len(s.macs) > 0 && missing == 0
	s.otherBMC = hasBMC && len(c.bmcs) > 0 && !s.sameBMC
	return s
}

// isVendorAssigned tests the "locally administered" bit.
func isVendorAssigned(mac string) bool { return !strings.ContainsAny(mac[1:2], "2367abef") }

// refusal says why no run takes a report. The sender is never told.
type refusal struct {
	reason string
	nodes  []string
}

func (r *refusal) Error() string { return r.reason }

func refuse(near []suspect, format string, args ...any) *refusal {
	r := &refusal{reason: fmt.Sprintf(format, args...)}
	for _, s := range near {
		r.nodes = append(r.nodes, s.uuid)
	}
	return r
}

// lookup returns the node that the clues agree on, or a zero suspect for an unknown machine.
func (s *Service) lookup(ctx context.Context, c clues) (suspect, error) {
	suspects, err := s.beingInspected(ctx, c)
	if err != nil {
		return suspect{}, err
	}
	// The registry is asked only when no run is sure, so a burst costs Ironic nothing.
	if !slices.ContainsFunc(suspects, func(s suspect) bool { return s.sure }) {
		if suspects, err = s.withPortOwners(ctx, c, suspects); err != nil {
			return suspect{}, err
		}
	}
	if s.Config.AutoDiscovery.Enabled {
		// Another BMC and no boot port in common is another machine, with the same USB NIC.
		suspects = those(suspects, func(s suspect) bool { return s.sure || !s.otherBMC })
	}
	return c.choose(suspects)
}

func (s *Service) beingInspected(ctx context.Context, c clues) ([]suspect, error) {
	keys, err := s.Store.KeysMatching(ctx, slices.Concat(c.macs, c.bmcs))
	if err != nil {
		return nil, err
	}
	byNode := map[string][]run.LookupKey{}
	labels := map[string]string{}
	for _, key := range keys {
		byNode[key.NodeUUID] = append(byNode[key.NodeUUID], key.LookupKey)
		labels[key.NodeUUID] = run.Run{NodeUUID: key.NodeUUID, NodeName: key.NodeName}.Label()
	}
	var suspects []suspect
	for _, uuid := range slices.Sorted(maps.Keys(byNode)) {
		suspects = append(suspects, c.weigh(uuid, labels[uuid], byNode[uuid]))
	}
	return suspects, nil
}

// withPortOwners adds the nodes that have the report's MACs now: idle ones, and ones given a port since their start.
func (s *Service) withPortOwners(ctx context.Context, c clues, suspects []suspect) ([]suspect, error) {
	ports, err := s.Registry.PortsByAddress(ctx, c.macs)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, port := range ports {
		if seen[port.NodeUUID] {
			continue
		}
		seen[port.NodeUUID] = true
		owner, err := s.Registry.Node(ctx, port.NodeUUID)
		if err != nil {
			return nil, err
		}
		all, err := s.Registry.Ports(ctx, owner.UUID)
		if err != nil {
			return nil, err
		}
		live := c.weigh(owner.UUID, owner.Label(), portKeys(all))
		if i := slices.IndexFunc(suspects, func(s suspect) bool { return s.uuid == owner.UUID }); i >= 0 {
			live.sameBMC, live.otherBMC = suspects[i].sameBMC, suspects[i].otherBMC
			suspects[i] = live
		} else {
			live.otherBMC = c.weigh(owner.UUID, "", literalBMCKeys(owner)).otherBMC
			suspects = append(suspects, live)
		}
	}
	return suspects, nil
}

// choose takes the strongest evidence, and refuses if other evidence points elsewhere.
func (c clues) choose(suspects []suspect) (suspect, error) {
	sure := those(suspects, func(s suspect) bool { return s.sure })
	byBMC := those(suspects, func(s suspect) bool { return s.sameBMC })
	likely := those(suspects, func(s suspect) bool { return s.likely })

	var found suspect
	switch {
	case len(sure) > 1:
		return found, refuse(sure, "its MACs are on several nodes: %s; delete the port that is on the wrong node", withMACs(sure))
	case len(sure) == 1 && c.nodeUUID != "" && sure[0].uuid != c.nodeUUID:
		return found, refuse(append(sure, suspect{uuid: c.nodeUUID}), "it names node %s, but its MACs are on %s", c.nodeUUID, withMACs(sure))
	case len(sure) == 1:
		found = sure[0]
	case c.nodeUUID != "":
		found = suspect{uuid: c.nodeUUID, label: c.nodeUUID}
	case len(byBMC) == 1:
		found = byBMC[0]
	case len(likely) == 1 && !likely[0].otherBMC:
		found = likely[0]
	case len(byBMC) > 1:
		return found, refuse(byBMC, "its BMC address is shared by %s, and no MAC tells them apart; add a port to each", labels(byBMC))
	case len(likely) > 0:
		return found, refuse(likely, "it has some MACs of %s, but neither a boot port nor the BMC address agrees", withMACs(likely))
	default:
		return found, nil
	}
	if len(byBMC) > 0 && !slices.ContainsFunc(byBMC, func(s suspect) bool { return s.uuid == found.uuid }) {
		return suspect{}, refuse(append(byBMC, found), "it matches node %s, but its BMC address is that of %s", found.label, labels(byBMC))
	}
	return found, nil
}

func those(suspects []suspect, wanted func(suspect) bool) []suspect {
	return slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool { return !wanted(s) })
}

func labels(suspects []suspect) string {
	names := make([]string, len(suspects))
	for i, s := range suspects {
		names[i] = s.label
	}
	return abridge(names)
}

func withMACs(suspects []suspect) string {
	names := make([]string, len(suspects))
	for i, s := range suspects {
		names[i] = fmt.Sprintf("%s (%s)", s.label, abridge(s.macs))
	}
	return abridge(names)
}
