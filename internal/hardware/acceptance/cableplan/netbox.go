package cableplan

import (
	"fmt"
	"regexp"
	"strings"
)

// NetBox lists every cable of a site, with the server on either side. Which end is a node shows only when one is judged.

const (
	endsAtPanel    = "the planned cable ends at a patch panel, and LLDP shows only the switch behind it"
	hasSeveralEnds = "the planned cable has several ends on one side, and the export does not say which belong together"
	maxEnds        = 64
)

var (
	// notNetwork matches the usual names of power and console ports, for an export that has no types.
	notNetwork = regexp.MustCompile(`(?i)^(psu?|pwr|power( ?(port|supply|outlet))?|outlet|inlet|con(sole)?( ?port)?|com|serial|ttys?|usb|vga|kvm)[-_ ]?(\d+|[ab])?$`)
	panelPort  = regexp.MustCompile(`(?i)^(front|rear)`)
)

// end is one side of a cable.
type end struct{ device, port, kind string }

func (r row) end(device, port, kind role) end {
	return end{device: r.text(device), port: r.text(port), kind: plainHeading(r.text(kind))}
}

func (e end) isPanel() bool {
	return strings.HasSuffix(e.kind, "frontport") || strings.HasSuffix(e.kind, "rearport") || e.kind == "" && panelPort.MatchString(e.port)
}

// carriesNetwork is false for power, a console, a circuit and a loose end.
func (e end) carriesNetwork() bool {
	if e.device == "" || e.port == "" {
		return false
	}
	if e.kind == "" {
		return !notNetwork.MatchString(e.port)
	}
	return strings.HasSuffix(e.kind, "interface") || e.isPanel()
}

// bothDirections reads a row that has a side A and a side B.
func (r row) bothDirections() ([]*Cable, error) {
	a := r.end(deviceARole, portARole, typeARole)
	b := r.end(deviceBRole, portBRole, typeBRole)
	for _, e := range []end{a, b} {
		if e.port == "" && a.device != "" && b.device != "" {
			return nil, fmt.Errorf("the cable has no port on %.60s", e.device)
		}
	}
	isLeftOut := strings.EqualFold(r.text(typeRole), "power") || strings.EqualFold(r.text(statusRole), "decommissioning")
	if isLeftOut || !a.carriesNetwork() || !b.carriesNetwork() {
		return nil, nil
	}
	return append(cablesFrom(a, b), cablesFrom(b, a)...), nil
}

// cablesFrom takes one end for the server's.
func cablesFrom(near, far end) (cables []*Cable) {
	if near.isPanel() {
		return nil
	}
	untraceable := ""
	switch {
	case far.isPanel():
		untraceable = endsAtPanel
	case strings.Contains(near.device+near.port+far.device+far.port, ","):
		untraceable = hasSeveralEnds
	}
	for _, device := range strings.SplitN(near.device, ",", maxEnds) {
		cables = append(cables, &Cable{
			Node:        strings.TrimSpace(device),
			NIC:         near.port,
			Switch:      far.device,
			Port:        far.port,
			EitherWay:   true,
			Untraceable: untraceable,
		})
	}
	return cables
}
