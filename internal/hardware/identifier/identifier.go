// Package identifier lists the texts by which people know a machine or one of its parts:
// serials, MACs, BMC addresses and switch ports.
package identifier

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// Kind says what an identifier is of.
type Kind string

// The kinds. The values are public.
const (
	Name         Kind = "name"
	UUID         Kind = "uuid"
	Hostname     Kind = "hostname"
	ServerSerial Kind = "serial"
	BMCAddress   Kind = "bmc_address"
	MAC          Kind = "mac"
	SwitchPort   Kind = "switch_port"
	Disk         Kind = "disk"
	Memory       Kind = "memory"
	GPU          Kind = "gpu"
	PowerSupply  Kind = "power_supply"
)

// IsPart reports whether the identifier goes with a part that is moved to another machine.
func (k Kind) IsPart() bool { return slices.Contains([]Kind{MAC, Disk, Memory, GPU, PowerSupply}, k) }

// Identifier is one way to look a machine up. One value may have several keys.
type Identifier struct {
	Kind  Kind
	Key   string // one of those that Keys returns
	Value string // as the machine gave it
	Part  string // the slot or the name of what has it
}

// Machine is what a report says of a machine's identity.
type Machine struct {
	Maker       string
	Model       string
	Serial      string
	Identifiers []Identifier
	// HasGaps says that some parts could not be read, so that one which is not listed may still be there.
	HasGaps bool
}

// Limits far above any real machine's.
const (
	maxIdentifiers = 2000
	maxText        = 200
)

// Of reads a report.
func Of(r *inventory.Report) Machine {
	vendor := r.Inventory.SystemVendor
	m := Machine{Maker: known(vendor.Manufacturer), Model: known(vendor.Model()), Serial: known(vendor.SerialNumber), HasGaps: r.HasGaps()}
	m.add(ServerSerial, m.Serial, "")
	if name := r.Inventory.Hostname; !strings.HasPrefix(name, "localhost") {
		m.add(Hostname, name, "")
	}
	for _, address := range r.BMCAddresses() {
		m.add(BMCAddress, address, "")
	}
	m.add(MAC, inventory.Interface{MACAddress: r.Inventory.BMCMAC}.MAC(), "BMC")
	m.addNICs(r)
	for _, disk := range r.Inventory.Volumes() {
		m.add(Disk, disk.Serial, disk.Name)
		m.add(Disk, disk.WorldWideName(), disk.Name)
	}
	for _, module := range r.Inventory.Memory.Modules {
		m.add(Memory, module.Serial, module.Slot)
	}
	for _, gpu := range r.Inventory.GPUs {
		m.add(GPU, gpu.Serial, gpu.Slot)
	}
	m.addSupplies(r)
	return m
}

func known(text string) string {
	return inventory.Excerpt(strings.Join(strings.Fields(inventory.Known(text)), " "), maxText)
}

func (m *Machine) add(kind Kind, value, part string) {
	value = known(value)
	m.addKey(kind, plainKey(value), value, part)
}

func (m *Machine) addKey(kind Kind, key, value, part string) {
	if key != "" && len(m.Identifiers) < maxIdentifiers {
		m.Identifiers = append(m.Identifiers, Identifier{Kind: kind, Key: key, Value: value, Part: inventory.Excerpt(part, maxText)})
	}
}

func (m *Machine) addNICs(r *inventory.Report) {
	for _, nic := range r.NICs() {
		m.add(MAC, nic.MAC(), nic.Name)
		port := known(nic.Neighbour.Port())
		name := cmp.Or(known(nic.Neighbour.SystemName()), known(nic.Neighbour.ChassisID()))
		for _, key := range []string{SwitchKey(name), PortKey(port), SwitchKey(name) + " " + PortKey(port)} {
			m.addKey(SwitchPort, strings.TrimSpace(key), strings.TrimSpace(name+" "+port), nic.Name)
		}
	}
}

func (m *Machine) addSupplies(r *inventory.Report) {
	var bmc struct {
		PowerSupplies []struct{ Name, Serial string } `json:"power_supplies"`
	}
	_ = jsondoc.Convert(r.Extras["bmc"], &bmc) // What cannot be read cannot be found.
	for _, supply := range bmc.PowerSupplies {
		m.add(PowerSupply, supply.Serial, supply.Name)
	}
}

// plainKey is the same for every spelling of a MAC or an IP address, and ignores case.
func plainKey(text string) string {
	if mac, isMAC := node.ParseMAC(text); isMAC {
		return mac
	}
	if ip, err := netip.ParseAddr(text); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(text)
}

// SwitchKey drops a switch's domain.
func SwitchKey(name string) string {
	key := plainKey(name)
	if !strings.Contains(key, ".") {
		return key
	}
	if _, err := netip.ParseAddr(key); err != nil {
		key, _, _ = strings.Cut(key, ".")
	}
	return key
}

// portName matches the kind of a port and its number, as in "GigabitEthernet 1/0/7".
var portName = regexp.MustCompile(`^([a-z]{2})[a-z]*[ -]?(\d[\d/:.]*)$`)

// PortKey is the same for Eth1/7 and Ethernet1/7, as switches abbreviate by the first letters.
func PortKey(port string) string { return portName.ReplaceAllString(plainKey(port), "$1$2") }

// Keys returns the keys to look up for what somebody typed. Of those in places, only a switch port's counts.
func Keys(text string) (plain, places []string) {
	text = strings.Join(strings.Fields(text), " ")
	plain = []string{plainKey(text), plainKey("0x" + text)} // Some tools leave the 0x out of a WWN.
	if strings.Contains(text, "://") {
		plain = append(plain, plainKey(node.HostOf(text)))
	}
	places = []string{PortKey(text)}
	if !strings.ContainsAny(text, " :") {
		places = append(places, SwitchKey(text))
	}
	for _, separator := range []string{" ", ":"} {
		if name, port, found := strings.Cut(text, separator); found {
			places = append(places, SwitchKey(name)+" "+PortKey(port))
		}
	}
	return plain, places
}
