//go:build linux

package metal

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

// bootTime is generous, as QEMU emulates the CPU in software.
const bootTime = 6 * time.Minute

// TestBootVirtualMachines inspects an enrolled BIOS machine, and discovers an unknown UEFI one.
func TestBootVirtualMachines(t *testing.T) {
	network := lab.NewNetwork(t)
	enrolled, stranger := network.StartVM(1, lab.BIOS), network.StartVM(2, lab.UEFI)
	client := network.Client()
	network.SendLLDP("Ethernet1/7")
	service := startBootService(t, network, "boot.kernel_params=console=ttyS0 quiet",
		"pxe_filter.driver=iptables", "pxe_filter.interface="+lab.Interface,
		"auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware",
		"inspection.hooks=$default_hooks,memory,parse-lldp,local-link-connection")

	name := enrolled.Node.Name
	add := []string{"node", "add", name, "--driver", "ipmi", "--mac", enrolled.MAC}
	for key, value := range enrolled.Node.DriverInfo {
		add = append(add, "--driver-info", fmt.Sprintf("%s=%v", key, value))
	}
	service.CLI(add...).OK(t)
	stranger.BootFromNetwork()
	service.CLI("inspect", name, "--wait").OK(t)

	checkMachine(t, service, name, enrolled, "bios")
	if enrolled.IsOn() || service.Node(name).PowerState != node.PowerOff {
		t.Error("the machine was left on")
	}
	var steps []string
	for _, event := range service.Timeline(name).Events {
		steps = append(steps, event.Step)
	}
	want := []string{"open-filter", "power-on", "boot-script", "kernel", "ramdisk", "close-filter", "finished"}
	if !slices.Equal(slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !slices.Contains(want, step) }), want) {
		t.Errorf("the timeline has %v, want %v in that order", steps, want)
	}
	client.Expect(macs(unknown), macs(enrolled.MAC))

	discovered := awaitPort(t, service, stranger.MAC).NodeUUID
	service.Await(discovered, run.Finished)
	checkMachine(t, service, discovered, stranger, "uefi")
}

// All but one of the machines that share an offer are refused it, and UEFI firmware does not ask again.
func TestMachinesThatAskTogetherAreOfferedDifferentAddresses(t *testing.T) {
	network := lab.NewNetwork(t)
	client := network.Client()
	network.Self().StartDnsmasq()
	offeredTo := map[string]string{}
	for i := range 30 {
		mac := fmt.Sprintf("52:54:00:00:01:%02x", i)
		address := client.Offered(mac)
		if other, taken := offeredTo[address]; taken {
			t.Fatalf("%s was offered to %s and to %s", address, other, mac)
		}
		offeredTo[address] = mac
	}
}

// startBootService starts Muster on the network with its own ramdisk, and a DHCP server that points to it.
func startBootService(t *testing.T, network *lab.Network, settings ...string) harness.Service {
	network.Self().StartDnsmasq()
	built := harness.Decode[ramdisk.Result](t,
		harness.Run(t, nil, harness.Muster(t), "ramdisk", "build", "--agent", lab.BuildAgent(t), "--dir", t.TempDir(), "-o", "json").OK(t))
	return startOnNetwork(t, append(settings, "boot.kernel="+built.Kernel, "boot.ramdisk="+built.Ramdisk)...)
}

// startOnNetwork starts Muster at 192.0.2.1.
func startOnNetwork(t *testing.T, settings ...string) harness.Service {
	baremetal := harness.FreeAddress(t)
	service := harness.Service{T: t, Introspection: "http://192.0.2.1:5050", Baremetal: "http://" + baremetal}
	settings = append(settings, "api.introspection_listen=192.0.2.1:5050", "api.baremetal_listen="+baremetal, "auth.allow_unauthenticated=true",
		"inspection.timeout="+bootTime.String())
	dev := harness.Start(t, append([]string{harness.Muster(t), "dev", "--data", t.TempDir()}, harness.Set(settings...)...)...)
	harness.AwaitReady(t, dev, service.Introspection)
	return service
}

func awaitPort(t *testing.T, service harness.Service, mac string) node.Port {
	t.Helper()
	for giveUp := time.Now().Add(bootTime); time.Now().Before(giveUp); time.Sleep(500 * time.Millisecond) {
		reply := service.Metal(http.StatusOK, http.MethodGet, "/v1/ports/detail?address="+mac, nil)
		if ports := harness.Decode[struct{ Ports []node.Port }](t, reply.Body).Ports; len(ports) > 0 {
			return ports[0]
		}
	}
	t.Fatalf("%s was not discovered", mac)
	return node.Port{}
}

func checkMachine(t *testing.T, service harness.Service, ident string, vm *lab.Server, bootMode string) {
	t.Helper()
	reply := service.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+ident+"/inventory", nil)
	found := harness.Decode[struct{ Inventory inventory.Inventory }](t, reply.Body).Inventory
	if len(found.Disks) != 1 || found.Disks[0].Serial != vm.DiskSerial || found.SystemVendor.SerialNumber != vm.Serial ||
		found.BMCAddress != vm.BMCAddress || found.Boot.CurrentBootMode != bootMode || found.Memory.PhysicalMB != 512 {
		t.Errorf("%s has the inventory %+v", vm.Node.Name, found)
	}
	if port := service.Ports(ident)[vm.MAC]; !port.PXEEnabled || port.LocalLinkConnection["port_id"] != "Ethernet1/7" {
		t.Errorf("%s has the port %+v", vm.Node.Name, port)
	}
	harness.Contains(t, service.CLI("show", ident).OK(t), vm.DiskSerial, vm.MAC,
		"DIMM 0, 0.5 GiB", "node 0: 1 thread", "firmware 9.08", "Secure Boot", "absent")
	if len(found.Disks) != 1 {
		return
	}
	if found.Disks[0].Firmware == "" || found.Boot.SecureBoot == nil || *found.Boot.SecureBoot {
		t.Errorf("%s has the disk %+v and the boot %+v", vm.Node.Name, found.Disks[0], found.Boot)
	}
	checkReadings(t, reply.Body)
}

// checkReadings shows that the commands reached the drive through the kernel's own driver.
func checkReadings(t *testing.T, inventoryReply []byte) {
	t.Helper()
	var reply struct {
		PluginData struct {
			Health health.Readings
			Unread []inventory.Unread
		} `json:"plugin_data"`
	}
	if err := json.Unmarshal(inventoryReply, &reply); err != nil {
		t.Fatal(err)
	}
	got := reply.PluginData.Health
	hasSMART := func(d health.Disk) bool { return d.NVMe != nil || d.ATA != nil }
	if !slices.ContainsFunc(got.Disks, hasSMART) || got.MachineChecks == nil || len(got.NICs) != 1 || len(reply.PluginData.Unread) > 0 {
		t.Errorf("the readings are %+v, and unread are %+v", got, reply.PluginData.Unread)
	}
}
