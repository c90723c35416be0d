package hooks_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"muster/internal/platform/jsondoc"
)

const (
	switchMAC = "02:00:5e:00:00:0a"
	hasIP     = `"ipv4_address": "192.0.2.2"`
)

func TestAddAndKeepPorts(t *testing.T) {
	const gone = "52:54:00:00:00:99"
	for _, c := range []struct {
		add, keep, bootif string
		existing, want    []string
	}{
		{"all", "all", mac1, []string{gone}, []string{mac1, mac2, mac3, gone}},
		{"active", "all", mac1, nil, []string{mac2}},
		{"pxe", "all", mac1, nil, []string{mac1}},
		{"pxe", "all", "", nil, []string{mac1, mac2, mac3}},
		{"disabled", "present", mac1, []string{mac3, gone}, []string{mac3}},
		{"pxe", "present", mac1, []string{mac3, gone}, []string{mac1, mac3}},
		{"pxe", "added", mac1, []string{mac3, gone}, []string{mac1}},
	} {
		t.Run(c.add+" "+c.keep, func(t *testing.T) {
			m := newMachine(t).hasPorts(c.existing...).reports("/inventory/boot/pxe_interface", "%q", c.bootif).
				nics(nic("eth0", mac1), nic("eth1", mac2, hasIP), nic("eth2", mac3), nic("dummy", "52:54:00:00:00:7f", `"ipv4_address": "127.0.0.2"`))
			m.settings.AddPorts, m.settings.KeepPorts = c.add, c.keep
			out := m.run()
			equal(t, c.want, slices.Sorted(maps.Keys(pxeFlags(out))))
			for _, entry := range out.PluginData["valid_interfaces"].(jsondoc.Object) {
				entry := entry.(jsondoc.Object)
				equal(t, slices.Contains(c.want, entry["mac_address"].(string)), entry["is_added"])
			}
		})
	}
	m := newMachine(t).nics(nic("eth0", mac1))
	m.settings.AddPorts = "active"
	m.failsWith("add_ports=active")
}

func TestF09UnusableMACsGetNoPort(t *testing.T) {
	for _, bad := range []string{
		`"00:00:00:00:00:00"`, `null`, `""`, `"ff:ff:ff:ff:ff:ff"`, `"52:54:00"`, `7`, `true`, `{"a": 1}`,
		`"80:00:02:08:fe:80:00:00:00:00:00:00:7c:fe:90:03:00:00:0b:01"`,
	} {
		out := newMachine(t).nics(`{"name": "eth1", "mac_address": `+bad+`}`, "null", `{"mac_address": "`+mac3+`"}`, nic("eth0", mac1)).run()
		equal(t, map[string]bool{mac1: true}, pxeFlags(out))
		equalJSON(t, `{"eth0": {"name": "eth0", "mac_address": "`+mac1+`", "pxe_enabled": true}}`, out.PluginData["all_interfaces"])
		warns(t, out, "interface eth1 was skipped")
	}
	newMachine(t).nics(nic("eth0", "00:00:00:00:00:00")).failsWith("no network interface")
}

func TestF10BondsAndVLANsShareOnePort(t *testing.T) {
	const mac = "52:54:00:00:0a:01"
	for _, onVLAN := range []string{`"lldp": null`, frame(switchMAC, "Vlan100")} {
		entries := []string{nic("bond0", "52:54:00:00:0A:01"), nic("eno1", mac, frame(switchMAC, "Eth1/3")), nic("eno1.100", mac, onVLAN, hasIP)}
		for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			m := newMachine(t).nics(entries[order[0]], entries[order[1]], entries[order[2]]).reports("/inventory/boot/pxe_interface", "%q", mac)
			m.settings.AddPorts = "active"
			out := m.run()
			if len(out.Ports) != 1 || !out.Ports[0].PXEEnabled {
				t.Fatalf("ports: %+v", out.Ports)
			}
			equalJSON(t, `{"switch_id": "`+switchMAC+`", "port_id": "Eth1/3"}`, out.Ports[0].LocalLinkConnection)
			equal(t, []any{mac}, out.PluginData["macs"])
		}
	}
}

func TestF11InfiniBandClientID(t *testing.T) {
	const mac, id = "7c:fe:90:00:0b:01", "ff:00:00:00:00:00:02:00:00:02:c9:00:7c:fe:90:03:00:00:0b:01"
	m := newMachine(t).nics(nic("bond0", mac), nic("ib0", mac, `"client_id": "`+id+`"`))
	equal(t, jsondoc.Object{"client-id": id}, m.run().Ports[0].Extra)

	m.hasPorts(mac).input.Ports[0].Extra = jsondoc.Object{"client-id": "old", "note": "kept"}
	m.settings.UpdatePXEEnabled = false
	equal(t, jsondoc.Object{"client-id": id, "note": "kept"}, m.run().Ports[0].Extra)
}

func TestF12LinkLocalAddressCountsAsActive(t *testing.T) {
	m := newMachine(t).nics(nic("eno1", mac1, `"ipv4_address": null, "ipv6_address": "fe80::5054:ff:fe00:c01%eno1"`), nic("eno2", mac2, `"ipv4_address": "0.0.0.0"`))
	m.settings.AddPorts = "active"
	out := m.run()
	equal(t, map[string]bool{mac1: true}, pxeFlags(out))
	equal(t, "fe80::5054:ff:fe00:c01", at(out.PluginData, "/valid_interfaces/eno1/ipv6_address"))
}

func TestF13OnlyTheBootPortStaysPXEEnabled(t *testing.T) {
	const first, second = "52:54:00:00:0d:01", "52:54:00:00:0d:02"
	twoPorts := func() *machine {
		return newMachine(t).hasPorts(first, second).nics(nic("a", first), nic("b", second)).reports("/inventory/boot", "null")
	}
	for _, bootif := range []string{"01-52-54-00-00-0d-02", "01-52-54-00-00-0D-02", "52:54:00:00:0D:02", "52-54-00-00-0d-02", "01:52:54:00:00:0d:02"} {
		want := map[string]bool{first: false, second: true}
		equal(t, want, pxeFlags(twoPorts().reports("/inventory/boot", `{"pxe_interface": %q}`, bootif).run()))
		equal(t, want, pxeFlags(twoPorts().reports("/boot_interface", "%q", bootif).run()))
	}

	unchanged := map[string]bool{first: true, second: true}
	equal(t, unchanged, pxeFlags(twoPorts().run()))
	equal(t, unchanged, pxeFlags(twoPorts().reports("/boot_interface", "%q", mac3).run()))
	m := twoPorts().reports("/boot_interface", "%q", second)
	m.settings.UpdatePXEEnabled = false
	equal(t, unchanged, pxeFlags(m.run()))
}

func TestF14BadLLDPFieldIsSkipped(t *testing.T) {
	for _, bad := range []string{`[6, "fffe41"]`, `[5, "73770"]`, `[5, "zz"]`, `[1, "09aa"]`, `[2, ""]`, `[127, "00"]`, `[8, "ff01"]`, `[5, null]`, `[5]`, `"x"`} {
		out := newMachine(t).nics(nic("eth0", mac1, frame(switchMAC, "Eth1/3", bad))).run()
		equalJSON(t, `{"eth0": {"switch_chassis_id": "`+switchMAC+`", "switch_port_id": "Eth1/3"}}`, out.PluginData["parsed_lldp"])
		equal(t, "Eth1/3", out.Ports[0].LocalLinkConnection["port_id"])
		warns(t, out, "was skipped")
	}
}

func TestF15IncompleteLinkIsAWarning(t *testing.T) {
	for _, partial := range []string{`[[1, "04525400000f01"]]`, `[[2, "054531"]]`, `[[1, "0501c0a864c8"], [2, "054531"]]`, `[[5, "7377"]]`} {
		out := newMachine(t).nics(nic("eth0", mac1, `"lldp": `+partial), nic("eth1", mac2, frame(switchMAC, "E2"))).run()
		equal(t, jsondoc.Object{}, out.Ports[0].LocalLinkConnection)
		equal(t, "E2", out.Ports[1].LocalLinkConnection["port_id"])
		warns(t, out, "interface eth0: its link was not recorded")
	}

	m := newMachine(t).nics(nic("eth0", mac1, frame(switchMAC, "E1")), nic("eth1", mac2, frame(switchMAC, "E2")))
	m.settings.AddPorts = "pxe"
	out := m.run()
	equal(t, "E1", out.Ports[0].LocalLinkConnection["port_id"])
	warns(t, out, "interface eth1: its link was not recorded, as it has no port")
}

func TestExistingLinks(t *testing.T) {
	const heard = `{"switch_id": "` + switchMAC + `", "port_id": "E1", "switch_info": "sw"}`
	const elsewhere = `{"switch_id": "02:00:5e:00:00:0b", "port_id": "E9"}`
	for _, c := range []struct {
		existing, want string
		overwrite      bool
	}{
		{`{"switch_id": "` + switchMAC + `", "port_id": "E1"}`, heard, false},
		{elsewhere, elsewhere, false},
		{elsewhere, heard, true},
	} {
		m := newMachine(t).hasPorts(mac1).nics(nic("eth0", mac1, frame(switchMAC, "stale"))).
			reports("/lldp_raw", `{"eth0": [[1, "0402005e00000a"], [2, "054531"], [5, "737700"]]}`)
		m.input.Ports[0].LocalLinkConnection = decode(t, c.existing).(jsondoc.Object)
		m.settings.OverwriteLinks = c.overwrite
		out := m.run()
		equalJSON(t, c.want, out.Ports[0].LocalLinkConnection)
		equal(t, c.want == elsewhere, len(out.Warnings) == 1)
	}
}

func TestPhysicalNetwork(t *testing.T) {
	m := newMachine(t).nics(nic("a", mac1, hasIP), nic("b", mac2, `"ipv4_address": "203.0.113.1", "ipv6_address": "2001:db8::1%b"`), nic("c", mac3))
	m.settings.PhysicalNetworkCIDRMap = []string{"192.0.0.0/16:wide", "192.0.2.0/24:narrow", "2001:db8::/32:six"}
	ports := m.run().Ports
	equal(t, []string{"wide", "six", ""}, []string{ports[0].PhysicalNetwork, ports[1].PhysicalNetwork, ports[2].PhysicalNetwork})
}

func TestF30PortsInServiceAreNotTouched(t *testing.T) {
	m := newMachine(t).hasPorts(mac2, mac3).nics(nic("a", mac1, frame(switchMAC, "E1")), nic("b", mac2, hasIP, `"client_id": "ff"`, frame(switchMAC, "E2")))
	m.input.InService, m.settings.KeepPorts, m.settings.OverwriteLinks = true, "added", true
	m.settings.PhysicalNetworkCIDRMap = []string{"192.0.2.0/24:net"}
	out := m.run()
	equal(t, m.input.Ports, out.Ports[:2])
	equal(t, "E1", out.Ports[2].LocalLinkConnection["port_id"])
}

func TestPortsAreBounded(t *testing.T) {
	var entries []string
	for i := range 1000 {
		entries = append(entries, nic(fmt.Sprint("vf", i), fmt.Sprintf("02:00:00:00:%02x:%02x", i/256, i%256)))
	}
	out := newMachine(t).nics(append(entries, nic("eth0", mac1))...).run()
	equal(t, 256, len(out.Ports))
	equal(t, true, pxeFlags(out)[mac1])
	warns(t, out, "got no port")
}
