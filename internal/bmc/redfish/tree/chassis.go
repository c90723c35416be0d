package tree

import (
	"slices"

	"muster/internal/hardware/inventory"
)

// inChassis is what may be missing when it is not known which chassis a server has, or what is in one.
var inChassis = []string{inventory.ListPCIDevices, inventory.ListGPUs, listAdapters, listSupplies, listHealth}

// chassis is any physical container: the server's case, a backplane, a board.
type chassis struct {
	resource
	role chassisRole

	Manufacturer, Model, SerialNumber                text
	PCIeDevices, NetworkAdapters                     group
	Power, PowerSubsystem, Thermal, ThermalSubsystem link
	Links                                            struct {
		ComputerSystems, Contains, PCIeDevices group
		ContainedBy                            link
	}
}

type chassisRole int

const (
	ownChassis chassisRole = iota
	// outerChassis counts only for power, cooling and health. It is an enclosure whose cards may be another
	// server's, or part of a GPU board, whose cards the host lists too.
	outerChassis
)

// readChassis returns every chassis that belongs to the server.
func (w *walk) readChassis(system computerSystem, root serviceRoot, others otherSystems) []chassis {
	var all []chassis
	if others.mayBeServers || !root.Chassis.told() {
		all = w.readChassisOfBlade(system, root)
	} else {
		all = presentMembers[chassis](w, root.Chassis, leadingTo(inChassis...))
		for i, c := range all {
			onBoard := slices.ContainsFunc(others.boards, func(board computerSystem) bool { return w.holds(c, board) })
			if onBoard && !w.holds(c, system) {
				all[i].role = outerChassis
			}
		}
	}
	for _, c := range all {
		w.checkHealth("chassis", c.resource, c.id())
	}
	return all
}

func (w *walk) holds(c chassis, system computerSystem) bool {
	return slices.ContainsFunc(c.Links.ComputerSystems.items, func(l link) bool { return w.pathOf(l) == system.path })
}

// readChassisOfBlade is for a BMC with several servers. It returns the chassis that the system links to,
// all that those contain, and the enclosure around them.
func (w *walk) readChassisOfBlade(system computerSystem, root serviceRoot) []chassis {
	about := leadingTo(inChassis...)
	next := system.Links.Chassis.items
	if len(next) == 0 {
		// Cray's nodes have no link, but a chassis with the same ID.
		next = slices.DeleteFunc(w.links(root.Chassis, about.expanded(0)), func(l link) bool { return lastSegment(w.pathOf(l)) != system.id() })
	}
	seen := map[string]bool{}
	readNew := func(links []link) []chassis {
		var unseen []link
		for _, l := range links {
			if path := w.pathOf(l); l.told() && !seen[path] {
				seen[path] = true
				unseen = append(unseen, l)
			}
		}
		return presentMembers[chassis](w, groupOf(unseen...), about)
	}

	var all []chassis
	var enclosures []link
	for len(next) > 0 {
		found := readNew(next)
		next = nil
		for _, c := range found {
			systems := len(c.Links.ComputerSystems.items)
			switch {
			case systems > 0 && !w.holds(c, system):
				continue
			case systems > 1:
				c.role = outerChassis
			default:
				next = append(next, c.Links.Contains.items...)
				enclosures = append(enclosures, c.Links.ContainedBy)
			}
			all = append(all, c)
		}
	}
	for _, c := range readNew(enclosures) {
		c.role = outerChassis
		all = append(all, c)
	}
	return all
}

// ownOnly returns the chassis whose cards are the server's.
func ownOnly(all []chassis) []chassis {
	return slices.DeleteFunc(slices.Clone(all), func(c chassis) bool { return c.role != ownChassis })
}
