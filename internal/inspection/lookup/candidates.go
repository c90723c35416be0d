package lookup

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/run"
)

// candidate is a node that shares an identifier with a report.
type candidate struct {
	Match
	sharedMACs   []string
	provenByMACs bool // its MACs alone identify it
	hasVendorMAC bool // it shares a MAC that should be unique, though it may not boot from it
	sameBMC      bool
	otherBMC     bool // both have a BMC address, and they differ
	mayBeTwin    bool // the one MAC that it shares may be a constant of the model, as the machine booted from another
}

// isOtherMachine reports whether the node only has the same USB NIC as the sender, or the like.
func (c candidate) isOtherMachine() bool {
	return !c.provenByMACs && !c.sameBMC && (c.otherBMC || c.mayBeTwin)
}

// compare sets a node's keys against a report. A BMC's USB NIC has the same MAC on many
// machines, and not every report gives it away, so only a port that may boot, or the
// whole set of ports, is proof.
func compare(ids Identifiers, node Match, keys []run.LookupKey) candidate {
	c := candidate{Match: node}
	var hasBMC, sharesBootMAC, lacksAMAC bool
	for _, key := range keys {
		switch {
		case key.Kind == run.BMC:
			hasBMC = true
			c.sameBMC = c.sameBMC || slices.Contains(ids.BMCAddresses, key.Value)
		case slices.Contains(ids.MACs, key.Value):
			c.sharedMACs = append(c.sharedMACs, key.Value)
			sharesBootMAC = sharesBootMAC || key.Kind == run.PXEMAC
		case !ids.internalMACs[key.Value]:
			lacksAMAC = true
		}
	}
	sharesAllMACs := len(c.sharedMACs) > 0 && !lacksAMAC
	c.provenByMACs = sharesBootMAC || sharesAllMACs
	c.hasVendorMAC = slices.ContainsFunc(c.sharedMACs, isVendorAssigned)
	c.otherBMC = hasBMC && len(ids.BMCAddresses) > 0 && !c.sameBMC
	if len(c.sharedMACs) == 1 && ids.pxeMAC != "" {
		c.mayBeTwin = c.sharedMACs[0] != ids.pxeMAC && !ids.pciMACs[c.sharedMACs[0]]
	}
	return c
}

// isVendorAssigned tests the "locally administered" bit, which is in a MAC's second digit.
func isVendorAssigned(mac string) bool { return !strings.ContainsAny(mac[1:2], "2367abef") }

type candidates []candidate

// choose takes the strongest evidence, and refuses if other evidence points elsewhere.
// NamedUUID is the node that the ramdisk says it is, if any.
func (all candidates) choose(namedUUID string) (Match, error) {
	proven := all.where(func(c candidate) bool { return c.provenByMACs })
	byBMC := all.where(func(c candidate) bool { return c.sameBMC })
	byVendorMAC := all.where(func(c candidate) bool { return c.hasVendorMAC })

	var found Match
	switch {
	case len(proven) > 1:
		return Match{}, Refuse(proven.uuids(), "its MACs are on several nodes: %s; delete the port that is on the wrong node", proven.labelsWithMACs())
	case len(proven) == 1 && namedUUID != "" && proven[0].UUID != namedUUID:
		return Match{}, Refuse(append(proven.uuids(), namedUUID), "it names node %s, but its MACs are on %s", namedUUID, proven.labelsWithMACs())
	case len(proven) == 1:
		found = proven[0].Match
	case namedUUID != "":
		found = Match{UUID: namedUUID, Label: namedUUID}
	case len(byBMC) == 1:
		found = byBMC[0].Match
	case len(byVendorMAC) == 1 && !byVendorMAC[0].isOtherMachine():
		found = byVendorMAC[0].Match
	case len(byBMC) > 1:
		return Match{}, Refuse(byBMC.uuids(), "its BMC address is shared by %s, and no MAC tells them apart; add a port to each", byBMC.labels())
	case len(byVendorMAC) > 0:
		return Match{}, Refuse(byVendorMAC.uuids(), "it has some MACs of %s, but neither a boot port nor the BMC address agrees", byVendorMAC.labelsWithMACs())
	default:
		return Match{}, nil
	}
	if len(byBMC) > 0 && byBMC.index(found.UUID) < 0 {
		return Match{}, Refuse(append(byBMC.uuids(), found.UUID), "it matches node %s, but its BMC address is that of %s", found.Label, byBMC.labels())
	}
	return found, nil
}

func (all candidates) where(wanted func(candidate) bool) candidates {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !wanted(c) })
}

func (all candidates) index(uuid string) int {
	return slices.IndexFunc(all, func(c candidate) bool { return c.UUID == uuid })
}

func (all candidates) uuids() (uuids []string) {
	for _, c := range all {
		uuids = append(uuids, c.UUID)
	}
	return uuids
}

func (all candidates) labels() string {
	var labels []string
	for _, c := range all {
		labels = append(labels, c.Label)
	}
	return shortList(labels)
}

func (all candidates) labelsWithMACs() string {
	var labels []string
	for _, c := range all {
		labels = append(labels, fmt.Sprintf("%s (%s)", c.Label, shortList(c.sharedMACs)))
	}
	return shortList(labels)
}

// shortList joins values for a message, and only counts those past the first few.
func shortList(values []string) string {
	const shown = 8
	if len(values) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(values[:shown], ", "), len(values)-shown)
	}
	return strings.Join(values, ", ")
}
