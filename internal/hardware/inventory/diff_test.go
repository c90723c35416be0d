package inventory_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/inventorytest"
)

const server = `{"dmi": {"bios": {"Version": "2.1"}, "memory": {"devices": [
		{"Locator": "A1", "Size": "224 GB", "Serial Number": "M1"}, {"Locator": "A2", "Size": "32 GB", "Serial Number": "M2"}]}},
	"pci_devices": [{"vendor_id": "8086", "product_id": "1572", "class": "020000", "bus": "0000:01:00.0"},
		{"vendor_id": "8086", "product_id": "1572", "class": "020000", "bus": "0000:01:00.1"},
		{"vendor_id": "144d", "product_id": "a808", "class": "010802", "bus": "0000:02:00.0"},
		{"vendor_id": "10de", "product_id": "1eb8", "class": "030200", "bus": "0000:3b:00.0"},
		{"vendor_id": "10de", "product_id": "10f8", "class": "040300", "bus": "0000:3b:00.1"}],
	"inventory": {"system_vendor": {"product_name": "R1 (SKU=1)", "serial_number": "S1"}, "boot": {"current_boot_mode": "uefi"},
		"cpu": {"count": 64, "socket_count": 2, "model_name": "Xeon", "frequency": "800"}, "memory": {"physical_mb": 262144, "total": 269736513536},
		"disks": [{"name": "/dev/nvme0n1", "serial": "S4EV1", "wwn": "eui.1", "model": "PM983", "size": 1920383410176},
			{"name": "/dev/vda", "size": 10000000000, "by_path": "pci-5"}, {"name": "/dev/vdb", "size": 10000000000}],
		"interfaces": [{"name": "eno1", "mac_address": "52:54:00:00:00:01", "pci_address": "0000:01:00.0", "has_carrier": true,
				"lldp": [[1, "0402005e00000a"], [2, "0545746865726e6574312f33"], [5, "746f722d6131"]]},
			{"name": "eno2", "mac_address": "52:54:00:00:00:02", "vendor": "0x8086", "product": "0x1572"}]}}`

func document(t *testing.T, body string) (doc jsondoc.Object) {
	t.Helper()
	if err := jsondoc.Decode([]byte(body), &doc); err != nil {
		t.Fatal(err)
	}
	return doc
}

func reportOf(t *testing.T, doc jsondoc.Object) *inventory.Report {
	body, _ := json.Marshal(doc)
	return parse(t, string(body))
}

// edited applies edits of the form "/path=JSON", or "/path" to remove.
func edited(t *testing.T, edits ...string) *inventory.Report {
	doc := document(t, server)
	for _, edit := range edits {
		path, value, set := strings.Cut(edit, "=")
		if !set {
			jsondoc.ParsePointer(path).Remove(doc)
		} else if err := jsondoc.ParsePointer(path).Set(doc, document(t, `{"v": `+value+`}`)["v"]); err != nil {
			t.Fatal(err)
		}
	}
	return reportOf(t, doc)
}

// summaries marks lost hardware with "!".
func summaries(changes []inventory.Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, map[bool]string{true: "!"}[c.Lost]+c.Summary)
	}
	return strings.Join(lines, "; ")
}

func TestDiffSpeaksTheOperatorsWords(t *testing.T) {
	const disk, nic = "/inventory/disks/0", "/inventory/interfaces/0"
	for want, edits := range map[string][]string{
		"!disk S4EV1 removed (PM983, 1.92 TB)":                                    {disk, "/pci_devices/2"},
		"!disk S4EV1 removed (PM983, 1.92 TB); disk S4EV2 added (PM983, 1.92 TB)": {disk + `/serial="S4EV2"`, disk + `/wwn="eui.2"`},
		"!disk S4EV1 1.92 TB → 960 GB":                                            {disk + "/size=960197124096"},
		"disk /dev/vda 10 GB → 20 GB":                                             {"/inventory/disks/1/size=20000000000"},
		"!memory 256 → 224 GiB":                                                   {"/inventory/memory/physical_mb=229376", "/dmi"},
		"!memory 256 → 224 GiB: module A2 removed (32 GiB)":                       {"/inventory/memory/physical_mb=229376", `/dmi/memory/devices/1/Size="No Module Installed"`},
		"!usable memory 251.21 → 219 GiB":                                         {`/inventory/memory={"total": 235149459456}`, "/dmi"},
		"memory module A2 replaced: serial M2 → M3":                               {`/dmi/memory/devices/1/Serial Number="M3"`},
		"eno1 moved from tor-a1 Ethernet1/3 to Ethernet1/7":                       {nic + `/lldp/1/1="0545746865726e6574312f37"`},
		"eno1 moved from tor-a1 Ethernet1/3 to tor-a2 Ethernet1/3":                {nic + `/lldp/0/1="0402005e00000b"`, nic + `/lldp/2/1="746f722d6132"`},
		"the link of eno1 is now down":                                            {nic + "/has_carrier=false", nic + "/lldp=[]"},
		"NIC eno1 replaced: MAC 52:54:00:00:00:01 → 52:54:00:00:00:09":            {nic + `/mac_address="52:54:00:00:00:09"`},
		"!NIC 52:54:00:00:00:02 removed (eno2)":                                   {"/inventory/interfaces/1", "/pci_devices/1"},
		"!GPU 0000:3b:00.0 removed (10de:1eb8)":                                   {"/pci_devices/4", "/pci_devices/3"},
		"BIOS 2.1 → 2.4; boot mode uefi → bios":                                   {`/inventory/system_vendor/firmware={"version": "2.4"}`, `/inventory/boot/current_boot_mode="bios"`},
		"serial number S1 → S2 [2J; CPU Xeon → EPYC; !logical CPUs 64 → 32":       {`/inventory/system_vendor/serial_number="S2\u001b[2J"`, `/inventory/cpu={"count": 32, "socket_count": 1, "model_name": "EPYC"}`},
		"": {`/inventory/cpu/frequency=3400`, nic + `/ipv4_address="192.0.2.9"`, `/inventory/system_vendor/product_name="R1"`, `/inventory/memory/total=269715628032`},
	} {
		equal(t, want, summaries(inventory.Diff(edited(t), edited(t, edits...))))
	}
}

func TestChangeJSON(t *testing.T) {
	got, _ := json.Marshal(inventory.Diff(edited(t), edited(t, "/dmi", "/inventory/memory/physical_mb=229376", "/inventory/disks/0")))
	equal(t, `[{"part":"memory","id":"physical_mb","action":"changed","before":262144,"after":229376,"lost":true,"summary":"memory 256 → 224 GiB"},`+
		`{"part":"disk","id":"S4EV1","action":"removed","before":"PM983, 1.92 TB","after":null,"lost":true,"summary":"disk S4EV1 removed (PM983, 1.92 TB)"}]`, string(got))
	none, _ := json.Marshal([]any{inventory.Diff(nil, edited(t)), inventory.Diff(edited(t), edited(t))})
	equal(t, "[[],[]]", string(none))
}

func TestADriveThatHeldNothingIsNotLostHardware(t *testing.T) {
	for _, size := range []string{"0", "null"} {
		before := edited(t, `/inventory/disks/2={"name": "/dev/sdz", "model": "SD Reader", "size": `+size+`}`)
		equal(t, "disk /dev/sdz removed (SD Reader)", summaries(inventory.Diff(before, edited(t, "/inventory/disks/2"))))
	}
}

func TestWhatOneReportDoesNotKnowIsNoChange(t *testing.T) {
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch v := value.(type) {
		case jsondoc.Object:
			for key, child := range v {
				unsure := edited(t, path+"/"+key+"=null")
				if got := summaries(append(inventory.Diff(edited(t), unsure), inventory.Diff(unsure, edited(t))...)); got != "" {
					t.Errorf("null in %s/%s: %s", path, key, got)
				}
				visit(path+"/"+key, child)
			}
		case []any:
			for i, child := range v {
				visit(fmt.Sprint(path, "/", i), child)
			}
		}
	}
	visit("", document(t, server))
}

func TestOneR650OnTwoRuns(t *testing.T) {
	samples := inventorytest.Samples(t)
	full, blank := parse(t, string(samples["dell-r650-gpu-extra"])), parse(t, string(samples["dell-r650-blank-vendor-null-memory"]))
	// They differ in vendor fields, installed memory (null), clock speed, NIC order and the form of the disk's serial.
	equal(t, "", summaries(inventory.Diff(full, blank)))
	equal(t, "", summaries(inventory.Diff(blank, full)))
}

var partLists = map[string]inventory.Part{
	"/inventory/disks": inventory.PartDisk, "/inventory/interfaces": inventory.PartNIC,
	"/pci_devices": inventory.PartPCIDevice, "/dmi/memory/devices": inventory.PartMemory,
}

func listAt(doc jsondoc.Object, path string) []any {
	value, _ := jsondoc.ParsePointer(path).Get(doc)
	list, _ := value.([]any)
	return list
}

// rebooted returns the same machine with its devices in another order and under other names.
func rebooted(random *rand.Rand, doc jsondoc.Object) jsondoc.Object {
	doc = jsondoc.CloneObject(doc)
	for _, path := range slices.Sorted(maps.Keys(partLists)) {
		list := listAt(doc, path)
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		for i, item := range list {
			part := item.(jsondoc.Object)
			part["name"], part["by_path"], part["hctl"] = fmt.Sprint("dev", i), fmt.Sprint("path", i), fmt.Sprint("0:0:0:", i)
			part["ipv4_address"] = fmt.Sprint("192.0.2.", random.IntN(250))
		}
	}
	return doc
}

func checkDiffProperties(t *testing.T, body string) {
	random, doc := rand.New(rand.NewPCG(8, 1)), document(t, body)
	delete(doc, "data") // slow to copy, and holds no parts
	before := reportOf(t, doc)
	for range 5 {
		equal(t, "", summaries(inventory.Diff(before, reportOf(t, rebooted(random, doc)))))
	}
	for _, path := range slices.Sorted(maps.Keys(partLists)) {
		list := listAt(doc, path)
		for _, i := range random.Perm(len(list))[:min(len(list), 20)] {
			part := list[i].(jsondoc.Object)
			if part["Size"] == "No Module Installed" || len(list) == 1 && partLists[path] != inventory.PartDisk {
				continue
			}
			smaller := jsondoc.CloneObject(doc)
			jsondoc.ParsePointer(fmt.Sprint(path, "/", i)).Remove(smaller)
			after := reportOf(t, rebooted(random, smaller))
			checkOneChange(t, inventory.Diff(before, after), partLists[path], inventory.Removed, part)
			checkOneChange(t, inventory.Diff(after, before), partLists[path], inventory.Added, part)
		}
	}
}

func checkOneChange(t *testing.T, changes []inventory.Change, kind inventory.Part, action inventory.Action, part jsondoc.Object) {
	t.Helper()
	if len(changes) != 1 || changes[0].Part != kind || changes[0].Action != action {
		t.Fatalf("%v %s: got %q", part, action, summaries(changes))
	}
	for _, key := range []string{"serial", "mac_address", "bus", "Locator"} {
		if id, ok := part[key].(string); ok && changes[0].ID != id {
			t.Errorf("%s %s: got %q", id, action, summaries(changes))
		}
	}
}

func TestOnlyARemovedPartShowsAfterShufflingAndRenaming(t *testing.T) {
	checkDiffProperties(t, server)
	t.Run("real machines", func(t *testing.T) {
		for name, body := range inventorytest.Samples(t) {
			t.Run(name, func(t *testing.T) { checkDiffProperties(t, string(body)) })
		}
	})
}
