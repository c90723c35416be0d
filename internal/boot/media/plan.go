// Package media is Muster's side of a boot by virtual media: it decides what a run's ISO holds, and serves it.
package media

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Planner makes the ISOs of new runs.
type Planner struct {
	BaseURL string // where BMCs reach Muster; empty if that is not known
	BootDir string // need not be on this host
}

// IsOff reports whether nothing is set up for virtual media. The nodes that had that boot_interface
// before Muster knew it must then keep booting from the network.
func (p Planner) IsOff() bool { return p.BaseURL == "" && p.BootDir == "" }

// Plan returns the ISO for a node, or says why the node cannot boot one.
func (p Planner) Plan(n node.Node, ports []node.Port) (run.Media, error) {
	planned, err := p.plan(n, ports)
	if err != nil {
		return run.Media{}, fault.Invalid.Errorf("node %s cannot boot by virtual media: %w", n.Label(), err)
	}
	return planned, nil
}

func (p Planner) plan(n node.Node, ports []node.Port) (run.Media, error) {
	if err := CheckNode(n); err != nil {
		return run.Media{}, err
	}
	if err := p.checkReachable(n); err != nil {
		return run.Media{}, err
	}
	arch, err := archOf(n)
	if err != nil {
		return run.Media{}, err
	}
	if dir, openErr := ramdisk.Open(p.BootDir); openErr == nil { // Only an API's host must have it.
		if _, err := dir.Path(chooseArch(dir, string(arch)), ramdisk.ISO); err != nil {
			return run.Media{}, err
		}
	}
	address, err := n.StaticAddress()
	return run.Media{
		// Some BMCs want the suffix, and some refuse a query.
		File:          "muster-" + strings.ToLower(rand.Text()) + ".iso",
		BaseURL:       p.BaseURL,
		Arch:          string(arch),
		BootMAC:       bootMAC(ports),
		AddressParams: address.KernelParams(),
	}, err
}

// CheckNode says what is wrong with a node's own settings for virtual media.
func CheckNode(n node.Node) error {
	_, err := n.StaticAddress()
	switch {
	case err != nil:
		return fault.Invalid.Wrap(err)
	case n.UsesVirtualMedia() && n.Driver != "redfish":
		return fault.Invalid.Errorf("virtual media needs the driver redfish, not %.64s", n.Driver)
	case n.UsesVirtualMedia() && protocol.BootMode(n) == "bios":
		return fault.Invalid.Errorf("the ISO boots only with UEFI, and the node has the capability boot_mode:bios")
	}
	return nil
}

func (p Planner) checkReachable(n node.Node) error {
	const remedy = "set boot.media_url to where its BMC reaches Muster, such as http://192.0.2.1:5050"
	if p.BaseURL == "" {
		return fmt.Errorf("its ISO has no URL; %s", remedy)
	}
	bmcIsElsewhere := slices.ContainsFunc(n.BMCHosts(), func(host string) bool { return !isLoopback(host) })
	if isLoopback(node.HostOf(p.BaseURL)) && bmcIsElsewhere {
		return fmt.Errorf("its ISO would be at %s, which only this host can reach; %s", p.BaseURL, remedy)
	}
	return nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || host == "localhost"
}

// archOf returns "" for a node that has never told its architecture.
func archOf(n node.Node) (ramdisk.Arch, error) {
	name, _ := n.Properties["cpu_arch"].(string)
	if name == "" {
		return "", nil
	}
	return ramdisk.ParseArch(name)
}

// chooseArch takes x86-64 for an unknown architecture, unless the directory has only arm64.
func chooseArch(dir ramdisk.Dir, known string) ramdisk.Arch {
	if known != "" {
		return ramdisk.Arch(known)
	}
	return append(dir.Archs(), ramdisk.X86_64)[0]
}

// bootMAC is the node's one PXE-enabled port. Of several, the agent must find the right one.
func bootMAC(ports []node.Port) string {
	enabled := slices.DeleteFunc(slices.Clone(ports), func(port node.Port) bool { return !port.PXEEnabled })
	if len(enabled) != 1 {
		return ""
	}
	return enabled[0].Address
}
