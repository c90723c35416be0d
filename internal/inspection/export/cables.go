package export

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/acceptance/cableplan"
)

type cableRow struct {
	Node      string `json:"node"`
	NIC       string `json:"nic"`
	MAC       string `json:"mac,omitempty"`
	Switch    string `json:"switch"`
	Port      string `json:"port"`
	ChassisID string `json:"chassis_id,omitempty"`
	SpeedMbps int    `json:"speed_mbps,omitempty"`
}

// cableSet holds the cables that have been written, as the plan that they make.
type cableSet struct {
	plan    cableplan.Plan
	chassis map[*cableplan.Cable]string
}

// add refuses a cable that a cabling plan could not hold beside the others.
func (set *cableSet) add(row cableRow) error {
	cable := &cableplan.Cable{Node: row.Node, NIC: row.NIC, MAC: row.MAC, Switch: row.Switch, Port: row.Port}
	if other := set.plan.At(row.Switch, cableplan.ParsePort(row.Port)); other != nil {
		return fmt.Errorf("%s %s is in %s too", other.Node, other.NIC, other.Place())
	}
	if err := set.plan.Add(cable); err != nil {
		return err
	}
	if set.chassis == nil {
		set.chassis = map[*cableplan.Cable]string{}
	}
	set.chassis[cable] = row.ChassisID
	return nil
}

// isOnNamesake reports whether another switch of the same name has a cable in the same port.
func (set *cableSet) isOnNamesake(row cableRow) bool {
	other := set.plan.At(row.Switch, cableplan.ParsePort(row.Port))
	return other != nil && row.ChassisID != "" && set.chassis[other] != row.ChassisID
}

func (w *writer) ownCables(s server) (rows []cableRow) {
	if !w.isMeasured(s) {
		return nil
	}
	for _, n := range itemsOf(w, s, "NICs", s.hardware.NICs) {
		row, isHeard := w.cableOf(s, n, cmp.Or(n.Name, n.MAC))
		if !isHeard {
			continue
		}
		if w.cables.isOnNamesake(row) {
			row.Switch = row.ChassisID
		}
		if w.claim(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (w *writer) cableOf(s server, n acceptance.NIC, name string) (row cableRow, isHeard bool) {
	heard := n.Neighbour
	if heard.Switch == "" || heard.Port == "" || name == "" {
		if n.Link == acceptance.Up {
			w.warn("links whose switch port is not known are left out", s.Label()+" "+name)
		}
		return row, false
	}
	row = cableRow{Node: s.Label(), NIC: name, MAC: n.MAC, Switch: heard.Switch, Port: heard.Port, ChassisID: heard.SwitchID, SpeedMbps: linkSpeed(n)}
	return row, true
}

// claim reports whether a cable may be written. Neither a plan nor NetBox takes two in one port.
func (w *writer) claim(row cableRow) bool {
	err := w.cables.add(row)
	if err != nil {
		w.warn("cables that would spoil the file are left out", fmt.Sprintf("%s %s (%s)", row.Node, row.NIC, err))
	}
	return err == nil
}

type netBoxCableRow struct {
	DeviceA string `json:"side_a_device"`
	TypeA   string `json:"side_a_type"`
	NameA   string `json:"side_a_name"`
	DeviceB string `json:"side_b_device"`
	TypeB   string `json:"side_b_type"`
	NameB   string `json:"side_b_name"`
	Status  string `json:"status"`
}

func (w *writer) netBoxCables(s server) (rows []netBoxCableRow) {
	const kind = "dcim.interface"
	for _, port := range w.portsOf(s) {
		c, isHeard := w.cableOf(s, port.NIC, port.name)
		if !isHeard {
			continue
		}
		if c.Switch == c.ChassisID && cableplan.IsAddress(c.Switch) {
			w.warn("cables to a switch that tells no name are left out", c.Node+" "+c.NIC)
			continue
		}
		if w.netBox.ShortSwitchNames && !cableplan.IsAddress(c.Switch) {
			c.Switch, _, _ = strings.Cut(c.Switch, ".")
		}
		if w.claim(c) {
			rows = append(rows, netBoxCableRow{DeviceA: c.Node, TypeA: kind, NameA: c.NIC, DeviceB: c.Switch, TypeB: kind, NameB: c.Port, Status: "connected"})
		}
	}
	return rows
}
