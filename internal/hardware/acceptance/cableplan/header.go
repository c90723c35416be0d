package cableplan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// role is what a column holds.
type role int

const (
	nodeRole role = iota
	nicRole
	macRole
	switchRole
	portRole
	slotRole   // the NIC, if nothing else names it; otherwise it may be the server's place in its rack
	eitherRole // "port" or "interface", which may be the server's or the switch's

	// NetBox's columns, in which either side may be the server.
	deviceARole
	portARole
	typeARole
	deviceBRole
	portBRole
	typeBRole
	typeRole
	statusRole
)

// headings lists each role's headings without case, spaces and punctuation. Of two in one header, the earlier here counts.
var headings = map[role][]string{
	nodeRole: {"node", "nodename", "server", "servername", "host", "hostname", "machine", "device", "devicename", "name", "nodeuuid", "uuid"},
	nicRole: {
		"nic", "nicname", "nicport", "nodenic", "servernic", "hostnic", "nodeport", "serverport", "hostport", "deviceport", "localport",
		"nodeinterface", "serverinterface", "hostinterface", "deviceinterface", "localinterface", "networkinterface", "adapter", "nicslot",
	},
	macRole:    {"mac", "macaddress", "nicmac", "nicmacaddress", "servermac", "hostmac"},
	switchRole: {"switch", "switchname", "switchhostname", "tor", "torswitch", "leaf", "leafswitch", "remotedevice", "peerdevice", "peer", "neighbour", "neighbor", "switchid"},
	portRole: {
		"switchport", "switchportname", "switchportid", "switchinterface", "torport", "leafport",
		"remoteport", "remoteinterface", "peerport", "peerinterface", "neighbourport", "neighborport",
	},
	slotRole:   {"slot"},
	eitherRole: {"interface", "interfacename", "iface", "ifname", "port", "portname", "portid", "portnumber", "portno"},

	deviceARole: {"devicea", "sideadevice", "sidea", "adevice", "sourcedevice", "fromdevice"},
	portARole:   {"terminationa", "sideaname", "interfacea", "porta", "aport", "sourceport", "fromport"},
	typeARole:   {"sideatype", "terminationatype"},
	deviceBRole: {"deviceb", "sidebdevice", "sideb", "bdevice", "destinationdevice", "todevice"},
	portBRole:   {"terminationb", "sidebname", "interfaceb", "portb", "bport", "destinationport", "toport"},
	typeBRole:   {"sidebtype", "terminationbtype"},
	typeRole:    {"type"},
	statusRole:  {"status"},
}

// remark matches what people add to a heading, as in "NIC (name or MAC)".
var remark = regexp.MustCompile(`\(.*\)|\[.*\]`)

func plainHeading(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, remark.ReplaceAllString(heading, ""))
}

func roleOf(heading string) (r role, rank int, known bool) {
	plain := plainHeading(heading)
	for r, names := range headings {
		if rank := slices.Index(names, plain); rank >= 0 {
			return r, rank, true
		}
	}
	return 0, 0, false
}

func countKnown(cells []string) (known int) {
	for _, cell := range cells[:min(len(cells), maxColumns)] {
		if _, _, isKnown := roleOf(cell); isKnown {
			known++
		}
	}
	return known
}

const maxColumns = 1000

// columns has the index of each role's column.
type columns map[role]int

func (c columns) has(roles ...role) bool {
	return !slices.ContainsFunc(roles, func(r role) bool { _, has := c[r]; return !has })
}

func (c columns) isTwoSided() bool { return c.has(deviceARole, portARole, deviceBRole, portBRole) }

func readHeader(cells []string) (columns, error) {
	if len(cells) > maxColumns {
		return nil, fmt.Errorf("the header has more than the limit of %d columns", maxColumns)
	}
	c := columns{}
	ranks := map[role]int{}
	var either []int
	for i, cell := range cells {
		r, rank, known := roleOf(cell)
		switch {
		case !known:
		case r == eitherRole:
			either = append(either, i)
		case c.has(r) && rank == ranks[r] && r <= portRole:
			return nil, fmt.Errorf("two columns are headed %.60q; give each cable a row of its own", cell)
		case !c.has(r) || rank < ranks[r]:
			c[r] = i
			ranks[r] = rank
		}
	}
	if c.isTwoSided() {
		return c, nil
	}
	if c.has(portARole, portBRole) || c.has(typeARole, typeBRole) {
		return nil, errors.New("this export from NetBox does not name the devices; export All Data, or add the columns Device A and Device B to the table")
	}
	if c.has(deviceARole, deviceBRole) {
		return nil, errors.New("the header names two devices, but not the port of each; it needs Termination A and Termination B")
	}
	if err := c.assignEither(either, cells); err != nil {
		return nil, err
	}
	return c, c.checkComplete()
}

// assignEither decides whose port each column with a heading such as "port" holds.
func (c columns) assignEither(either []int, cells []string) error {
	isPort := func(i int) bool { return strings.HasPrefix(plainHeading(cells[i]), "port") }
	var open []role
	for _, r := range []role{nicRole, portRole} {
		if !c.has(r) {
			open = append(open, r)
		}
	}
	switch {
	case len(open) == 0 || len(either) == 0:
	case len(either) > len(open):
		return fmt.Errorf("it is not clear what the columns %.60q and %.60q hold; head them nic and port", cells[either[0]], cells[either[1]])
	case len(either) == 1:
		c[open[len(open)-1]] = either[0]
	default:
		nic, port := either[0], either[1]
		// In "server, port, switch, interface" each follows its device. Elsewhere the words tell.
		followDevices := nic < max(c[nodeRole], c[switchRole]) && port > max(c[nodeRole], c[switchRole])
		if followDevices && c[switchRole] < c[nodeRole] || !followDevices && isPort(nic) && !isPort(port) {
			nic, port = port, nic
		}
		c[nicRole] = nic
		c[portRole] = port
	}
	return nil
}

func (c columns) checkComplete() error {
	if !c.has(nicRole) && !c.has(macRole) && c.has(slotRole) {
		c[nicRole] = c[slotRole]
	}
	missing := ""
	switch {
	case !c.has(nodeRole):
		missing = "node"
	case !c.has(nicRole) && !c.has(macRole):
		missing = "nic"
	case !c.has(switchRole):
		missing = "switch"
	case !c.has(portRole):
		missing = "port"
	default:
		return nil
	}
	return fmt.Errorf("the header has no column %s; it needs node, nic, switch and port", missing)
}
