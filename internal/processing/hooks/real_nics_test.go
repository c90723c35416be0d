package hooks_test

import (
	"fmt"
	"testing"

	"muster/internal/platform/jsondoc"
)

func TestF37ABMCsUSBNICIsNoNIC(t *testing.T) {
	for name, driver := range map[string]string{
		"enp3s0u1u3": `"cdc_ether"`, "eth7": `"rndis_host"`, "enp1s0f4u4": `"cdc_eem"`, "enp0s20f0u8u3c2": "null", "idrac": "null",
	} {
		t.Run(name, func(t *testing.T) {
			boot := func(n int) *machine {
				return newMachine(t).nics(nic("eth0", mac1), nic(name, fmt.Sprint("3a:68:dd:00:00:0", n), `"has_carrier": true, "driver": `+driver))
			}
			m := boot(0)
			for n := range 3 {
				next := boot(n + 1)
				next.input.Ports = m.run().Ports
				equal(t, lines(), m.changesTo(next))
				m = next
			}
			equal(t, map[string]bool{mac1: true}, pxeFlags(m.run()))
			equal(t, lines(), outliers(m, newMachine(t), newMachine(t)))
			equal(t, lines(), cables(m))
		})
	}
}

func TestF37AUSBAdapterIsANIC(t *testing.T) {
	const gadget = `"driver": "cdc_ncm"`
	for name, m := range map[string]*machine{
		"a chip's own driver": newMachine(t).nics(nic("eth0", mac1), nic("enp0s20u1", mac2, `"driver": "r8152"`)),
		"it hears a switch":   newMachine(t).nics(nic("eth0", mac1), nic("usb0", mac2, gadget, frame(switchMAC, "E1"))),
		"it booted":           newMachine(t).nics(nic("eth0", mac2), nic("usb0", mac1, gadget)),
		"there is no other":   newMachine(t).nics(nic("usb0", mac2, gadget)),
	} {
		if got, want := len(m.run().Ports), len(m.parse().Inventory.Interfaces); got != want {
			t.Errorf("%s: %d ports, want %d", name, got, want)
		}
	}
	heard := newMachine(t).nics(nic("eth0", mac1), nic("usb0", mac2, gadget, frame(switchMAC, "E1")))
	equal(t, lines(), heard.changesTo(newMachine(t).nics(nic("eth0", mac1), nic("usb0", mac2, gadget))))
}

func TestF38ALinkThatCarriesNoLLDP(t *testing.T) {
	m := newMachine(t).nics(
		nic("eth0", mac1, hears()),
		nic("ib0", mac2, hears(), `"client_id": "ff:00:00:00:00:00:02:00:00:02:c9:00:7c:fe:90:03:00:00:0b:01"`),
		nic("ibp59s0f1", mac3, hears(), `"driver": "mlx5_core"`),
		nic("wlp2s0", "52:54:00:00:00:04", hears()))
	equal(t, lines("n0 eth0 no_neighbour", "n0 ib0", "n0 ibp59s0f1", "n0 wlp2s0"), cables(m))
}

func TestF39FunctionsOfOnePort(t *testing.T) {
	// functions takes a name and a PCI address for each.
	functions := func(number int, keys ...string) *machine {
		var nics []string
		for i := 0; i < len(keys); i += 2 {
			nics = append(nics, nic(keys[i], fmt.Sprintf("52:54:00:00:%02x:%02x", number, i), frame(switchMAC, "E1"), fmt.Sprintf(`"pci_address": %q`, keys[i+1])))
		}
		return newMachine(t).nics(nics...)
	}
	npar := []string{"a", "0000:3b:00.0", "b", "0000:3b:00.2", "c", "0000:3b:00.4", "d", "0000:3b:00.6"}
	equal(t, lines("n0 a E1", "n0 b E1", "n0 c E1", "n0 d E1"), cables(functions(1, npar...)))
	equal(t, lines("n0 a E1", "n0 b E1"), cables(functions(1, "a", "0000:3b:00.0", "b", "0000:3b:01.2")))
	equal(t, lines("n0 p2p1_1 E1", "n0 p2p1_2 E1"), cables(functions(1, "p2p1_1", "", "p2p1_2", "")))
	equal(t, lines("n0 ens1f0 E1", "n0 ens1f2 E1"), cables(functions(1, "ens1f0", "", "ens1f2", "")))

	const twice = " E1 port_claimed_twice"
	equal(t, lines("n0 a"+twice, "n1 a"+twice), cables(functions(1, npar[:2]...), functions(2, npar[:2]...)))
	equal(t, lines("n0 a"+twice, "n0 b"+twice), cables(functions(1, "a", "0000:3b:00.0", "b", "0000:5e:00.0")))
	equal(t, lines("n0 a"+twice, "n0 b"+twice), cables(functions(1, "a", "0000:00:03.0", "b", "0000:00:04.0")))
}

func TestF40AFrameThatIsNotASwitchs(t *testing.T) {
	const bmcMAC, stranger, stationOnly = "52:54:00:00:00:bc", "52:54:00:00:00:99", `[7, "00800080"]`
	const realLink = `{"switch_id": "` + switchMAC + `", "port_id": "E1"}`
	realFrame := macTLV(1, 4, switchMAC) + "," + textTLV(2, "\x05E1")
	hearing := func(tlvs ...string) *machine {
		return newMachine(t).nics(nic("eth0", mac1, hears(tlvs...)), nic("eth1", mac2)).reports("/inventory/bmc_mac", "%q", bmcMAC)
	}
	for name, tlvs := range map[string][]string{
		"the NIC's own":         {macTLV(1, 4, mac1), macTLV(2, 3, mac1)},
		"its card's":            {macTLV(1, 4, stranger), macTLV(2, 3, mac1)},
		"another of its NICs'":  {textTLV(1, "\x0752-54-00-00-00-02"), textTLV(2, "\x05port 2")},
		"its BMC's":             {macTLV(1, 4, bmcMAC), textTLV(2, "\x05eth0")},
		"a host's that says so": {macTLV(1, 4, stranger), textTLV(2, "\x05eno1"), stationOnly},
	} {
		t.Run(name, func(t *testing.T) {
			first := hearing(tlvs...)
			out := first.run()
			equal(t, jsondoc.Object{}, out.Ports[0].LocalLinkConnection)
			equal(t, nil, out.PluginData["parsed_lldp"])
			warns(t, out, "not from a switch")
			equal(t, lines("n0 eth0 no_neighbour"), cables(first))

			for _, next := range []*machine{hearing(realFrame), hearing(append(tlvs, realFrame)...)} {
				next.input.Ports = out.Ports
				equalJSON(t, realLink, next.run().Ports[0].LocalLinkConnection)
				equal(t, lines(), first.changesTo(next))
			}
		})
	}

	m := hearing(realFrame).hasPorts(mac1)
	m.input.Ports[0].LocalLinkConnection = jsondoc.Object{"switch_id": mac1, "port_id": mac1, "switch_info": "stored by the first release"}
	equalJSON(t, realLink, m.run().Ports[0].LocalLinkConnection)
}

func TestF41OnePortIDForAWholeSwitch(t *testing.T) {
	on := func(portID, description string) *machine {
		return newMachine(t).nics(nic("eth0", mac1, hears(macTLV(1, 4, switchMAC), macTLV(2, 3, portID), textTLV(4, description))))
	}
	const managementMAC = "02:00:5e:00:00:ff"
	for _, c := range []struct{ portID, first, second string }{
		{portID: switchMAC, first: "Ethernet4", second: "Ethernet8"},
		{portID: switchMAC, first: "to-r1-01", second: "to-r1-02"},
		{portID: managementMAC, first: "swp1", second: "swp2"},
	} {
		first, second := on(c.portID, c.first), on(c.portID, c.second)
		equal(t, lines("n0 eth0 "+c.first, "n1 eth0 "+c.second), cables(first, second))
		equal(t, "n1 eth0 "+c.first+" port_claimed_twice", cables(first, first)[1])
		equal(t, lines(fmt.Sprintf("eth0 moved from %s %s to %s", switchMAC, c.first, c.second)), first.changesTo(second))
		equal(t, lines(), first.changesTo(on(c.portID, "")))

		first.hasPorts(mac1).input.Ports[0].LocalLinkConnection = jsondoc.Object{"switch_id": switchMAC, "port_id": c.portID}
		out := first.run()
		equal(t, c.first, out.Ports[0].LocalLinkConnection["port_id"])
		equal(t, lines(), out.Warnings)
	}
	equal(t, lines("n0 eth0", "n1 eth0"), cables(on(switchMAC, ""), on(switchMAC, "")))

	// This MAC may be the port's own, and the description only a note.
	equal(t, lines("n0 eth0 "+managementMAC, "n1 eth0 "+managementMAC), cables(on(managementMAC, "to r1"), on(managementMAC, "to r2")))
	equal(t, lines(), on(managementMAC, "to r1").changesTo(on(managementMAC, "reworded")))
}
