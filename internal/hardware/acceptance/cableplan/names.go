package cableplan

import (
	"net/netip"
	"regexp"
	"strings"

	"muster/internal/hardware/identifier"
	"muster/internal/node"
)

// SameHost reports whether two names are one device's. One may have a domain that the other lacks.
func SameHost(a, b string) bool {
	if a == b {
		return true
	}
	if identifier.SwitchKey(a) != identifier.SwitchKey(b) {
		return false
	}
	if IsAddress(a) {
		return true
	}
	a, b = strings.ToLower(a), strings.ToLower(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	// What follows the dot in r1.01 is no domain.
	domain, hasDomain := strings.CutPrefix(b, a+".")
	return a == b || hasDomain && (domain == "" || domain[0] > '9')
}

// IsAddress reports whether a device is given by a MAC or an IP address, and not by a name.
func IsAddress(device string) bool {
	if _, isMAC := node.ParseMAC(device); isMAC {
		return true
	}
	_, err := netip.ParseAddr(device)
	return err == nil
}

// Port is the name of a switch port, in a form that is the same for its usual spellings.
type Port struct {
	kind   string // such as et for Eth and Ethernet; "" if there is only a number
	number string // such as 1/7; the whole name if it has no such form
	form   Form
}

// Form is the way in which a port is named.
type Form int

// The forms.
const (
	Text   Form = iota // anything else
	Named              // Ethernet1/7
	Number             // 1/7, or the switch's own index of the port
	MAC
)

var (
	wordHyphen   = regexp.MustCompile(`([a-z])-([a-z])`)
	kindAndPlace = regexp.MustCompile(`^([a-z]*) ?(\d[\d/:.]*(?:s\d+)?)$`)
	leadingZeros = regexp.MustCompile(`\b0+(\d)`)
)

// ParsePort reads a port's name. The lanes of a breakout port stay apart: 1/7:2 is 1/7/2, and not 1/7.
func ParsePort(name string) Port {
	if mac, isMAC := node.ParseMAC(name); isMAC {
		return Port{number: mac, form: MAC}
	}
	key := identifier.PortKey(wordHyphen.ReplaceAllString(strings.ToLower(name), "$1$2"))
	match := kindAndPlace.FindStringSubmatch(key)
	if match == nil {
		return Port{number: strings.ReplaceAll(key, " ", "")}
	}
	number := strings.TrimSuffix(match[2], ".0") // Juniper's first logical unit
	number = leadingZeros.ReplaceAllString(strings.ReplaceAll(number, ":", "/"), "$1")
	kind := match[1][:min(len(match[1]), 2)]
	if kind == "" || strings.HasPrefix(strings.ToLower(name), "port") && !strings.Contains(strings.ToLower(name), "channel") {
		return Port{number: number, form: Number}
	}
	return Port{kind: kind, number: number, form: Named}
}

// Form says how the port is named.
func (p Port) Form() Form { return p.form }

// Is reports whether two names may be one port's. A number alone stands for a port of any kind.
func (p Port) Is(other Port) bool {
	return p.number != "" && p.number == other.number && (strings.HasPrefix(p.kind, other.kind) || strings.HasPrefix(other.kind, p.kind))
}

// IsPlainNumber reports whether the port is named by one number, as 7 is and 1/7 is not.
func (p Port) IsPlainNumber() bool { return p.form == Number && !strings.Contains(p.number, "/") }
