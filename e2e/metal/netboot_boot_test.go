//go:build linux

package metal

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/hardware/inventory"
	"muster/internal/testenv/lab"
)

// The steps of each way to boot, from the offer on.
const (
	byIPXE = "ipxe boot-script kernel ramdisk"
	byGRUB = "shim boot-loader boot-script kernel ramdisk"
	byISO  = "boot-image"
)

// netbootCase is a machine, and the network that it boots in.
type netbootCase struct {
	name     string
	machine  lab.Machine
	alter    func(*lab.Server) // may be nil
	siteDHCP []string          // options of a dnsmasq that Muster is a proxy for
	relayed  bool
	settings []string
	steps    string
}

// TestBootByNetboot inspects a virtual machine for each way to boot, with no dnsmasq but the site's.
func TestBootByNetboot(t *testing.T) {
	lab.OnlyInE2EBoot(t)
	dir := t.TempDir()
	lab.BuildBootFiles(t, dir, ramdisk.X86_64)
	lab.BuildBootFiles(t, dir, ramdisk.ARM64)
	uefi := lab.Machine{Firmware: lab.UEFI}
	secure := lab.Machine{Firmware: lab.UEFI, SecureBoot: true}
	secureHTTP := lab.Machine{Firmware: lab.UEFI, SecureBoot: true, HTTPBoot: true}
	for _, c := range []netbootCase{
		{name: "BIOS PXE", steps: byIPXE},
		{name: "BIOS through undionly", alter: chainToUndionly, steps: "ipxe boot-loader boot-script kernel ramdisk"},
		{name: "UEFI PXE", machine: uefi, steps: byGRUB},
		{name: "UEFI PXE with iPXE", machine: uefi, settings: []string{"netboot.uefi_loader=ipxe"}, steps: "unsigned-loader " + byIPXE},
		{name: "UEFI HTTP boot", machine: lab.Machine{Firmware: lab.UEFI, HTTPBoot: true}, steps: byISO},
		{name: "Secure Boot by PXE", machine: secure, steps: byGRUB},
		{name: "Secure Boot by HTTP", machine: secureHTTP, steps: byISO},
		{name: "iPXE ROM for UEFI", machine: uefi, alter: (*lab.Server).UseIPXEROM, steps: byIPXE},
		{name: "iPXE ROM with Secure Boot", machine: secure, alter: (*lab.Server).UseIPXEROM, steps: "ipxe " + byISO},
		{name: "arm64 PXE", machine: lab.Machine{Firmware: lab.UEFI, ARM64: true}, steps: byGRUB},
		{name: "arm64 HTTP boot", machine: lab.Machine{Firmware: lab.UEFI, ARM64: true, HTTPBoot: true}, steps: byISO},
		{name: "relay", machine: secure, relayed: true, steps: byGRUB},
		{name: "proxy for BIOS", siteDHCP: []string{}, steps: byIPXE},
		{name: "proxy for UEFI", machine: uefi, siteDHCP: []string{}, steps: "unsigned-loader " + byIPXE},
		{name: "proxy for Secure Boot by HTTP", machine: secureHTTP, siteDHCP: []string{}, steps: byISO},
		{
			name: "proxy for Secure Boot by PXE", machine: secure, steps: byGRUB,
			siteDHCP: []string{"--dhcp-boot=,,192.0.2.1"}, settings: []string{"netboot.uefi_loader=grub"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			service, vm := c.start(t, dir, "inspection.timeout="+bootTime.String())
			service.CLI("inspect", vm.Node.Name, "--wait").OK(t)
			c.check(t, service, vm)
		})
	}
}

func chainToUndionly(vm *lab.Server) {
	vm.ChainTo("tftp://192.0.2.1/x86_64/" + strings.ReplaceAll(vm.MAC, ":", "-") + "/" + string(ramdisk.IPXEBIOS))
}

func (c netbootCase) start(t *testing.T, bootDir string, settings ...string) (harness.Service, *lab.Server) {
	network := lab.NewNetwork(t)
	self := network.Self()
	vm := network.StartMachine(1, c.machine)
	if c.alter != nil {
		c.alter(vm)
	}
	console := "ttyS0"
	if c.machine.ARM64 {
		console = "ttyAMA0"
	}
	settings = append(settings, "boot.dir="+bootDir, "boot.kernel_params=quiet ipa-collect-lldp=0 console="+console)
	if c.siteDHCP != nil {
		network.Host(2).StartSiteDHCP("192.0.2.20,192.0.2.29", c.siteDHCP...)
		settings = append(settings, "netboot.mode=proxy")
	}
	if c.relayed {
		network.Rack(self).Move(1)
		settings = append(settings, "netboot.pools=192.0.2.20-192.0.2.29/24,198.51.100.20-198.51.100.29/24")
	}
	dev := startNetbootDev(t, append(settings, c.settings...)...)
	dev.Enrol(vm.Node, vm.MAC)
	return dev.Service, vm
}

func (c netbootCase) check(t *testing.T, service harness.Service, vm *lab.Server) {
	offer, subnet := "dhcp-offer", "192.0.2."
	if c.siteDHCP != nil {
		offer = "proxy-offer"
	}
	timeline := service.Timeline(vm.Node.Name)
	t.Log(service.CLI("timeline", vm.Node.Name).OK(t))
	expectSteps(t, timeline, fmt.Sprintf("power-on dhcp-request %s dhcp-lease %s report finished", offer, c.steps))
	if c.relayed {
		subnet = "198.51.100."
		harness.Contains(t, fmt.Sprint(timeline.Events), `through the relay 198.51.100.1, circuit "rack"`)
	}

	reply := service.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+vm.Node.Name+"/inventory", nil)
	found := harness.Decode[struct{ Inventory inventory.Inventory }](t, reply.Body).Inventory
	isSecure := found.Boot.SecureBoot != nil && *found.Boot.SecureBoot
	if isSecure != c.machine.SecureBoot || (found.CPU.Architecture == "aarch64") != c.machine.ARM64 || found.Boot.PXEInterface != vm.MAC ||
		len(found.Interfaces) != 1 || !strings.HasPrefix(found.Interfaces[0].IPv4Address, subnet) {
		t.Errorf("the inventory has the boot %+v, the CPU %s and the NICs %+v", found.Boot, found.CPU.Architecture, found.Interfaces)
	}
}

// Without shim, Muster falls back on iPXE, which firmware with Secure Boot on refuses.
func TestBootOfAnUnsignedLoaderIsExplained(t *testing.T) {
	lab.OnlyInE2EBoot(t)
	dir := t.TempDir()
	lab.BuildBootFiles(t, dir, ramdisk.X86_64)
	if err := os.Remove(filepath.Join(dir, string(ramdisk.X86_64), string(ramdisk.Shim))); err != nil {
		t.Fatal(err)
	}
	service, vm := netbootCase{machine: lab.Machine{Firmware: lab.UEFI, SecureBoot: true}}.start(t, dir, "inspection.timeout=90s")
	service.Begin(vm.Node.Name)
	harness.Contains(t, service.AwaitError(vm.Node.Name), "Secure Boot has probably refused it, as it is not signed")
	harness.Contains(t, vm.Console(), "Access Denied")
}
