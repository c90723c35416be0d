package hooks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

func TestF16NoDisks(t *testing.T) {
	for _, disks := range []string{"[]", "null", "{}", `""`} {
		m := newMachine(t).reports("/inventory/disks", "%s", disks).has("root_device", "{}")
		delete(m.report, "root_disk")
		equalJSON(t, "0", m.run().Node.Properties["local_gb"])
		m.has("root_device", `{"size": ">= 1"}`).failsWith(`no disk matches the root device hints {"size":">= 1"}; the machine has no disks`)
	}
}

func TestF17MultipathVolume(t *testing.T) {
	const path = `{"name": %q, "size": 107374182400, "wwn": "0x600A", "serial": "SAN", "tran": "fc"}`
	m := newMachine(t).has("root_device", `{"wwn": "0x600a"}`).reports("/root_disk", "null").
		reports("/inventory/disks", "["+path+","+path+"]", "/dev/sda", "/dev/sdb")
	out := m.run()
	equalJSON(t, "99", out.Node.Properties["local_gb"])
	equalJSON(t, fmt.Sprintf(path, "/dev/sda"), out.PluginData["root_disk"])

	m.has("root_device", "null").input.Previous = &inventory.Inventory{}
	equalJSON(t, `{"serial": "SAN"}`, m.run().Node.Properties["root_device"])
}

func TestRootDevice(t *testing.T) {
	withDisks := func() *machine {
		return newMachine(t).reports("/inventory/disks", `[null, {"name": "/dev/sda", "size": %d, "serial": "A", "rotational": true},
			{"name": "/dev/sdb", "size": %d, "serial": "B"}, {"name": "/dev/sdc", "size": "%d"}]`, 100*gib, gib/2, 300*gib+5)
	}
	localGB := func(m *machine) any { return m.run().Node.Properties["local_gb"] }
	equalJSON(t, "0", localGB(withDisks().has("root_device", `{"rotational": false}`)))
	equalJSON(t, "299", localGB(withDisks().has("root_device", `{"rotational": false}`).has("skip_block_devices", `[{"serial": "b"}, {"volume_name": "x"}]`)))
	equalJSON(t, "299", localGB(withDisks().reports("/root_disk", `{"name": "/dev/sdc", "size": null}`)))
	equalJSON(t, "7", localGB(withDisks().has("local_gb", "7").reports("/root_disk", `{"name": "/dev/sdz"}`)))
	m := withDisks()
	m.settings.DiskPartitioningSpacing = 0
	equalJSON(t, "100", localGB(m))

	withDisks().has("root_device", `{"size": 300}`).failsWith(`/dev/sdc (300.00 GiB, serial "")`)
	withDisks().has("root_device", `{"serail": "A"}`).failsWith("did you mean serial?")
	withDisks().has("root_device", `"/dev/sda"`).failsWith("must be an object")
	withDisks().has("root_device", `{"serial": "A"}`).has("skip_block_devices", `"A"`).failsWith("skip_block_devices is not valid")
}

func TestRAIDDevice(t *testing.T) {
	previous := &inventory.Inventory{Disks: []inventory.Disk{{Serial: "A", WWN: "0x5a"}}}
	for disks, want := range map[string]string{
		`{"serial": "A"}, {"serial": "B"}, {"serial": null}`:    `{"serial": "B"}`,
		`{"serial": "5a", "wwn": "0x5a"}, {"serial": "<in> 5"}`: `{"serial": "s== <in> 5"}`,
		`{"serial": "A"}`:                  "null",
		`{"serial": "B"}, {"serial": "C"}`: "null",
		`{"serial": "B\u0000"}`:            "null",
	} {
		m := newMachine(t).reports("/inventory/disks", "[%s]", disks)
		equal(t, nil, m.run().Node.Properties["root_device"])
		m.input.Previous = previous
		equalJSON(t, want, m.run().Node.Properties["root_device"])
	}
	m := newMachine(t).has("root_device", `{"name": "/dev/sda"}`)
	m.input.Previous = &inventory.Inventory{}
	equalJSON(t, `{"name": "/dev/sda"}`, m.run().Node.Properties["root_device"])
}

func TestF18UnknownValuesReplaceNothing(t *testing.T) {
	for path, property := range map[string]string{
		"/memory/physical_mb": "memory_mb", "/memory": "memory_mb", "/cpu/count": "cpus", "/cpu": "cpu_arch",
	} {
		for _, unknown := range []string{"null", "0", `"0"`, `""`, "-1", `"unknown"`, "[]", "false"} {
			out := newMachine(t).has(property, `"known"`).reports("/inventory"+path, "%s", unknown).run()
			equal(t, "known", out.Node.Properties[property])
			warns(t, out, property+" was left as it is")
		}
	}
}

func TestF19NumbersAndTextAreInterchangeable(t *testing.T) {
	out := newMachine(t).reports("/inventory/cpu/frequency", "2400").reports("/inventory/cpu/count", `"8"`).
		reports("/inventory/memory/physical_mb", "4096.0").reports("/root_disk/size", `"107374182400"`).run()
	equal(t, newMachine(t).run().Node, out.Node)
	equal(t, []string{}, out.Warnings)
}

func TestF20ExtraHardwareRecords(t *testing.T) {
	m := newMachine(t).reports("/data", `[["cpu","logical","number","8"], [], ["disk","sda","rev",null], null, "x", ["a","b"], [null,"b","c","d"],
		["n",0,"zeros","007"], ["n",0,"float",1.9], ["n",0,"text","1.9"], ["n",0,"big","98765432109876543210"], ["n",0,"last","1"], ["n",0,"last","2","?"]]`)
	out := m.run()
	equalJSON(t, `{"cpu": {"logical": {"number": 8}}, "disk": {"sda": {"rev": null}},
		"n": {"0": {"zeros": 7, "float": 1, "text": "1.9", "big": 98765432109876543210, "last": 2}}}`, out.PluginData["extra"])
	equal(t, nil, out.PluginData["data"])
	warns(t, out, "record 1 was skipped")

	m.settings.ExtraHardwareStrict = true
	out = m.run()
	equal(t, []any{nil, nil}, []any{out.PluginData["extra"], out.PluginData["data"]})
	equal(t, "text", newMachine(t).reports("/data", `"text"`).run().PluginData["data"])
}

func TestF21BulkDataStaysOffTheNode(t *testing.T) {
	var rows []string
	for i := range 5000 {
		rows = append(rows, fmt.Sprintf(`["disk", "sd%d", "size", "1"]`, i))
	}
	huge := strings.Repeat("x", 4000)
	out := newMachine(t).reports("/data", "[%s]", strings.Join(rows, ",")).reports("/logs", "%q", strings.Repeat("QUJD", 10<<18)).
		reports("/inventory/cpu/architecture", "%q", huge).reports("/inventory/boot/current_boot_mode", `"uefi,profile:admin"`).
		reports("/pci_devices", "[%s null]", strings.Repeat(`{"vendor_id": "10de", "product_id": "1eb8", "bus": "`+huge+`"},`, 200)).run()
	equal(t, 5000, len(at(out.PluginData, "/extra/disk").(jsondoc.Object)))
	equal(t, nil, out.PluginData["logs"])
	equal(t, jsondoc.Object{}, out.Node.Extra)
	equal(t, "cpu_vt:true,cpu_aes:true", out.Node.Properties["capabilities"])
	if stored, _ := json.Marshal(out.Node); len(stored) > 64<<10 {
		t.Errorf("the node takes %d bytes", len(stored))
	}
}

func TestF22SecretsAreMasked(t *testing.T) {
	for _, list := range []string{"$all_hooks", "$default_hooks"} {
		m := newMachine(t).reports("/cmdline", `"ipa-agent-token=HUSH"`).reports("/inventory/cpu/count", `"password=HUSH"`).
			reports("/data", `[["system","kernel","cmdline","quiet rootpwd=\"$6$HUSH\" nofb"], ["ipmi","lan","snmp-community-string","HUSH"]]`)
		m.settings.Hooks = []string{list}
		shown, _ := json.Marshal(m.run())
		if strings.Contains(string(shown), "HUSH") || !strings.Contains(string(shown), "quiet rootpwd=****** nofb") {
			t.Errorf("%s shows %s", list, shown)
		}
	}
}

func TestCapabilitiesAreMerged(t *testing.T) {
	m := newMachine(t).has("capabilities", `"rack:a1,boot_mode:bios"`).reports("/pci_devices", `[{"vendor_id": "10DE", "product_id": "1eb8"},
		{"vendor_id": "10de", "product_id": "0x1df6"}, {"vendor_id": 8086, "product_id": 1572}, {"vendor_id": "1af4"}]`)
	m.settings.CPUCapabilities = []string{"sse:cpu_sse", "avx:cpu_avx"}
	for _, alias := range [][3]string{{"10de", "1eb8", "gpu"}, {"10de", "1df6", "gpu"}, {"8086", "1572", "nic"}, {"1", "2", "absent"}} {
		m.settings.PCIDeviceAlias = append(m.settings.PCIDeviceAlias, fmt.Sprintf(`{"vendor_id": %q, "product_id": %q, "name": %q}`, alias[0], alias[1], alias[2]))
	}
	equal(t, "rack:a1,boot_mode:uefi,cpu_sse:true,gpu:2,nic:1", m.run().Node.Properties["capabilities"])
	m.has("capabilities", `"broken"`).failsWith("not name:value")
}

func TestAccelerators(t *testing.T) {
	m := newMachine(t).has("accelerators", `["old"]`)
	equalJSON(t, `["old"]`, m.run().Node.Properties["accelerators"])
	m.reports("/pci_devices", `[{"vendor_id": "8086", "product_id": "0302", "bus": "0000:01:00.0"}]`)
	equalJSON(t, `[]`, m.run().Node.Properties["accelerators"])
	m.reports("/pci_devices", `[{"vendor_id": "8086", "product_id": "0302", "bus": "0000:01:00.0"}, {"vendor_id": "10de", "product_id": "1eb8", "bus": "0000:3b:00.0"}]`)
	equalJSON(t, `[{"vendor_id": "10de", "device_id": "1eb8", "type": "GPU", "device_info": "NVIDIA Corporation Tesla T4", "pci_address": "0000:3b:00.0"}]`,
		m.run().Node.Properties["accelerators"])

	m.settings.KnownAccelerators = filepath.Join(t.TempDir(), "devices.yaml")
	if err := os.WriteFile(m.settings.KnownAccelerators, []byte("pci_devices:\n- {vendor_id: 8086, device_id: 0302, slots: 2}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	equalJSON(t, `[{"vendor_id": "8086", "device_id": "0302", "slots": 2, "pci_address": "0000:01:00.0"}]`, m.run().Node.Properties["accelerators"])
}
