// Package cableplan reads cabling plans, and looks their cables up by node and by switch port.
package cableplan

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/identifier"
	"muster/internal/node"
)

// MaxCables is the most rows that all plans together may have.
const MaxCables = 200_000

// maxAlike bounds the work of a look-up. It counts the ports whose names differ only in their kind or their switch's domain.
const maxAlike = 256

// Cable is one row of a plan.
type Cable struct {
	Node   string
	NIC    string // a name, a MAC or a slot
	MAC    string // if the plan has a column of them
	Switch string
	Port   string
	File   string
	Line   int

	// EitherWay says that the plan does not tell which end is the server's, so that it has the cable in both directions.
	EitherWay bool
	// Untraceable says why LLDP cannot confirm the cable, or is "".
	Untraceable string

	port Port
}

// Place names the switch and its port.
func (c *Cable) Place() string { return c.Switch + " " + c.Port }

// ParsedPort is Port in comparable form.
func (c *Cable) ParsedPort() Port { return c.port }

// Plan is the cables of all files. The zero value has none.
type Plan struct {
	cables []*Cable
	rows   int
	byNode map[string][]*Cable // by hostKey
	byPort map[portKey][]*Cable
	byNIC  map[nicKey]*Cable
}

type portKey struct{ host, number string }

type nicKey struct{ node, nic string }

// hostKey is the same for a device's name with and without its domain.
func hostKey(name string) string {
	if _, rest, _ := strings.Cut(name, "."); rest != "" && rest[0] <= '9' && !IsAddress(name) {
		name = strings.ReplaceAll(name, ".", " ")
	}
	return identifier.SwitchKey(name)
}

// Cables returns them all, in the order of the files.
func (p *Plan) Cables() []*Cable { return p.cables }

// Of returns the cables of a node.
func (p *Plan) Of(name, uuid string) (cables []*Cable) {
	for _, label := range slices.Compact([]string{name, uuid}) {
		for _, c := range p.byNode[hostKey(label)] {
			if SameHost(c.Node, label) {
				cables = append(cables, c)
			}
		}
	}
	return cables
}

// At returns the cable that belongs in a switch port, or nil.
func (p *Plan) At(switchName string, port Port) *Cable {
	for _, c := range p.byPort[portKey{hostKey(switchName), port.number}] {
		if c.port.Is(port) && SameHost(c.Switch, switchName) {
			return c
		}
	}
	return nil
}

// Add refuses a cable that is malformed, or whose port or NIC has one already.
func (p *Plan) Add(c *Cable) error {
	if err := c.checkCells(); err != nil {
		return err
	}
	if p.byNode == nil {
		p.byNode = map[string][]*Cable{}
		p.byPort = map[portKey][]*Cable{}
		p.byNIC = map[nicKey]*Cable{}
	}
	c.port = ParsePort(c.Port)
	if c.Untraceable == "" {
		if err := p.claimEnds(c); err != nil {
			return err
		}
	}
	p.cables = append(p.cables, c)
	key := hostKey(c.Node)
	p.byNode[key] = append(p.byNode[key], c)
	return nil
}

// claimEnds refuses a cable whose port or NIC has one already.
func (p *Plan) claimEnds(c *Cable) error {
	if other := p.At(c.Switch, c.port); other != nil {
		if !c.EitherWay || !other.EitherWay || c.port.form != Number {
			return fmt.Errorf("%s is planned twice: %s:%d gives it to %s %s", c.Place(), other.File, other.Line, other.Node, other.NIC)
		}
		// NetBox exports the front and the rear of a patch panel under one name.
		c.Untraceable = endsAtPanel
		other.Untraceable = endsAtPanel
		return nil
	}
	key := portKey{hostKey(c.Switch), c.port.number}
	if len(p.byPort[key]) == maxAlike {
		return fmt.Errorf("more than the limit of %d ports are named like %s", maxAlike, c.Place())
	}
	p.byPort[key] = append(p.byPort[key], c)
	if c.EitherWay {
		return nil // Its NIC is the port of the other direction.
	}
	nic := nicKey{node: strings.ToLower(c.Node), nic: strings.ToLower(c.NIC)}
	if mac, isMAC := node.ParseMAC(c.NIC); isMAC {
		nic = nicKey{nic: mac}
	}
	for _, key := range []nicKey{nic, {nic: c.MAC}} {
		if other := p.byNIC[key]; other != nil && other != c {
			return fmt.Errorf("%s %s is planned twice: %s:%d puts it in %s", c.Node, c.NIC, other.File, other.Line, other.Place())
		}
		if key.nic != "" {
			p.byNIC[key] = c
		}
	}
	return nil
}
