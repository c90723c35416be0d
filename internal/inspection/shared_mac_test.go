package inspection_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"muster/internal/inspection"
	"muster/internal/run"
	"muster/internal/testenv/storetest"
)

// bootedFrom is the report of a machine that has its boot NIC and one more interface.
func bootedFrom(mac string, other object) []byte {
	text, _ := json.Marshal(object{"inventory": object{
		"bmc_address": "0.0.0.0", "boot": object{"pxe_interface": mac}, "system_vendor": object{"serial_number": "S-" + mac},
		"interfaces": []object{{"name": "eno1", "mac_address": mac, "vendor": "0x8086"}, other},
	}})
	return text
}

func TestF34AFactoryConstantMACIdentifiesNobody(t *testing.T) {
	const constant = "00:1b:21:00:00:01"
	for name, c := range map[string]struct {
		nic       object
		portBoots bool
	}{
		"Supermicro's":          {nic: object{"name": "usb0", "mac_address": "b0:3a:f2:b6:05:9f", "driver": "rndis_host"}},
		"another maker's":       {nic: object{"name": "eth1", "mac_address": constant, "driver": "cdc_ether"}, portBoots: true},
		"from an older ramdisk": {nic: object{"name": "enp0s20f0u1u6", "mac_address": constant}, portBoots: true},
		"a DPU's":               {nic: object{"name": "tmfifo_net0", "mac_address": "00:1a:ca:ff:ff:02", "driver": "virtio_net"}},
		"with no sign of USB":   {nic: object{"name": "eth1", "mac_address": constant}},
	} {
		t.Run(name, func(t *testing.T) {
			a := machine{ports: list(macA), extras: list(c.nic["mac_address"].(string))}
			if c.portBoots {
				a = machine{ports: append(a.ports, a.extras...)}
			}
			r := newRig(t, storetest.SQLite(t))
			known := r.enrol("a", a)
			if got, err := r.report(bootedFrom(macB, c.nic)); !errors.Is(err, inspection.ErrRefused) || r.status("a").Outcome != run.Undecided {
				t.Fatalf("the stranger's report went to %q (%v)", got, err)
			}

			discovering := newRig(t, r.db, discovery...)
			seen := map[string]bool{known: true}
			for _, mac := range list(macB, macNew) {
				uuid, err := discovering.report(bootedFrom(mac, c.nic))
				if err != nil || seen[uuid] {
					t.Errorf("want a new node for %s: %q, %v", mac, uuid, err)
				}
				seen[uuid] = true
			}
			r.expectReport(bootedFrom(macA, c.nic), known)
		})
	}
}

func TestF34TheOtherMACsStillIdentifyTheirNode(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	replacedBootNIC := r.enrol("a", machine{ports: list(macA), extras: list(vendorMAC)})
	r.expectReport(bootedFrom(macNew, object{"name": "eno2", "mac_address": vendorMAC, "vendor": "0x14e4"}), replacedBootNIC)

	const usb = "3a:68:dd:00:00:01"
	noPortBoots := r.enrol("b", machine{extras: list(macB, usb)})
	r.expectReport(bootedFrom(macB, object{"name": "usb0", "mac_address": usb, "driver": "cdc_ether"}), noPortBoots)
}

func TestF37AMachineWithANewUSBMACAtEachBootIsDiscoveredOnce(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), discovery...)
	for boot := range 2 {
		uuid, err := r.report(bootedFrom(macA, object{"name": "usb0", "mac_address": fmt.Sprint("3a:68:dd:00:00:0", boot), "driver": "cdc_ether"}))
		if refused := errors.Is(err, inspection.ErrRefused); refused != (boot > 0) {
			t.Fatalf("boot %d: %v", boot, err)
		}
		if boot == 0 {
			r.finish(uuid) // It has no ports, as if its hooks had failed.
		}
	}
}
