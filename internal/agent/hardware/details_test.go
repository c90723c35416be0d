//go:build linux

package hardware

import (
	"testing"

	"muster/internal/hardware/inventory"
)

func TestOptics(t *testing.T) {
	memory := func(fields map[int]string) []byte {
		page := make([]byte, opticsPageLength)
		for offset, text := range fields {
			copy(page[offset:], text)
		}
		return page
	}
	for name, c := range map[string]struct {
		memory []byte
		want   inventory.Optics
	}{
		"SFP": {
			memory(map[int]string{0: "\x03", 20: "ACME            ", 40: "SR-10           A", 60: "\x03\x52", 68: "S1  "}),
			inventory.Optics{Form: "SFP", Vendor: "ACME", PartNumber: "SR-10", Serial: "S1", WavelengthNM: 850},
		},
		"SFP cable": {memory(map[int]string{0: "\x03", 8: "\x04", 40: "DAC-2M", 60: "\x01\x00"}), inventory.Optics{Form: "SFP", PartNumber: "DAC-2M"}},
		"QSFP28": {
			memory(map[int]string{0: "\x11", 147: "\x40", 148: "ACME", 168: "LR4", 186: "\x66\x58", 196: "S2"}),
			inventory.Optics{Form: "QSFP28", Vendor: "ACME", PartNumber: "LR4", Serial: "S2", WavelengthNM: 1310},
		},
		"QSFP cable": {memory(map[int]string{0: "\x0d", 147: "\xa0", 168: "DAC", 186: "\x05\x07"}), inventory.Optics{Form: "QSFP+", PartNumber: "DAC"}},
		"OSFP":       {memory(map[int]string{0: "\x19", 129: "ACME", 148: "DR8", 166: "S3"}), inventory.Optics{Form: "OSFP", Vendor: "ACME", PartNumber: "DR8", Serial: "S3"}},
		"starting":   {memory: memory(map[int]string{0: "\x11"})},
		"empty cage": {memory: memory(map[int]string{0: "\xff"})},
		"no answer":  {},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, parseOptics(c.memory)) })
	}
}

func TestSecureBoot(t *testing.T) {
	const variables = "sys/firmware/efi/efivars/"
	const variable = variables + "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	for name, c := range map[string]struct {
		files files
		want  *bool
	}{
		"BIOS":        {want: new(false)},
		"on":          {files{variable: "\x06\x00\x00\x00\x01"}, new(true)},
		"off":         {files{variable: "\x06\x00\x00\x00\x00"}, new(false)},
		"unsupported": {files{variables + "BootOrder": ""}, new(false)},
		"not mounted": {files: files{"sys/firmware/efi/systab": ""}},
		"unreadable":  {files: files{variable: ""}},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, plant(t, nil, c.files).secureBoot()) })
	}
}

func TestTPM(t *testing.T) {
	for file, want := range map[string]inventory.TPM{
		"sys/class/tpm/tpm0/tpm_version_major": {Present: new(true), Version: "1.2"},
		"sys/firmware/acpi/tables/TPM2":        {Present: new(true), Version: "2.0"},
		"sys/class/tpm":                        {Present: new(false)},
		"sys/class/net":                        {},
	} {
		same(t, want, plant(t, nil, files{file: "1"}).tpm())
	}
}

func TestNUMA(t *testing.T) {
	const nodes = "sys/devices/system/node/"
	root := plant(t, nil, files{}.
		add(nodes+"node0", "meminfo=Node 0 MemTotal:       65536 kB\nNode 0 MemFree: 1 kB", "cpulist=0,2,10").
		add(nodes+"node0/cpu10/topology", "core_id=0", "thread_siblings_list=2,10").
		add(nodes+"node0/cpu2/topology", "core_id=0", "thread_siblings_list=2,10").
		add(nodes+"node0/cpu0/topology", "core_id=0", "thread_siblings_list=0").
		add(nodes+"node0/cpu3", "online=0").
		add(nodes+"node1", "meminfo=Node 1 MemTotal: 0 kB").
		add("sys/bus/pci/devices/0000:18:00.0", "numa_node=1"))
	same(t, &inventory.NUMATopology{
		RAM:  []inventory.NUMAMemory{{Node: 0, SizeKB: 65536}, {Node: 1}},
		CPUs: []inventory.NUMACore{{Threads: []int{0}}, {Threads: []int{2, 10}}},
		NICs: []inventory.NUMANIC{{Node: 1, Name: "eth0"}},
	}, root.numa([]inventory.Interface{{Name: "eth0", PCIAddress: "0000:18:00.0"}, {Name: "usb0"}}))
	same(t, nil, plant(t, nil, nil).numa(nil))
}
