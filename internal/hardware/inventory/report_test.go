package inventory_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/testenv/inventorytest"
)

func parse(t testing.TB, body string) *inventory.Report {
	t.Helper()
	r, err := inventory.Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNeighbouringTypesAreRead(t *testing.T) {
	r := parse(t, `{"inventory": {
		"hostname": 7, "boot": [{"current_boot_mode": "uefi"}], "system_vendor": null,
		"cpu": {"count": "8", "frequency": 2400, "flags": "vmx aes", "socket_count": ""},
		"memory": {"physical_mb": 4096.0, "total": 9007199254740993},
		"disks": {"name": "/dev/sda", "size": "1e9", "rotational": "1", "serial": 123},
		"interfaces": {"eth0": {"mac_address": "52:54:00:00:00:01", "has_carrier": 1, "lldp": [["5", 7377]]}}}}`)
	equal(t, inventory.Inventory{
		Hostname: "7", Boot: inventory.Boot{CurrentBootMode: "uefi"},
		CPU:    inventory.CPU{Count: 8, Frequency: "2400", Flags: []string{"vmx", "aes"}},
		Memory: inventory.Memory{PhysicalMB: 4096, Total: 9007199254740993},
		Disks:  []inventory.Disk{{Name: "/dev/sda", Size: 1e9, Rotational: true, Serial: "123"}},
		Interfaces: []inventory.Interface{
			{Name: "eth0", MACAddress: "52:54:00:00:00:01", HasCarrier: true, LLDP: []inventory.TLV{{Type: 5, Value: "7377"}}},
		},
	}, r.Inventory)
	equal(t, []string{}, r.Warnings)
}

func TestBadItemsAreSkippedWithAWarning(t *testing.T) {
	r := parse(t, `{"pci_devices": 3, "inventory": {"cpu": {"count": -1, "architecture": "x86_64"}, "memory": "lots",
		"disks": [null, "sda", {"name": "/dev/sdb", "size": 1e99}]}}`)
	equal(t, inventory.Inventory{CPU: inventory.CPU{Architecture: "x86_64"}, Disks: []inventory.Disk{{Name: "/dev/sdb"}}}, r.Inventory)
	equal(t, []string{
		"inventory.cpu.count was skipped: -1 is not a whole number of 0 or more",
		`inventory.memory was skipped: "lots" is not an object`,
		`inventory.disks[1] was skipped: "sda" is not an object`,
		"inventory.disks[2].size was skipped: 1e99 is not a whole number of 0 or more",
		"pci_devices was skipped: 3 is not a list",
	}, r.Warnings)
}

func TestHugeReportsAreBounded(t *testing.T) {
	r := parse(t, `{"flood": [`+strings.Repeat("0,", 600_000)+`0], "kept": 1,
		"inventory": {"disks": [`+strings.Repeat(`"\u001b[2J`+strings.Repeat("x", 500)+`",`, 200)+`{}]}}`)
	if _, ok := r.Extras["flood"]; ok || r.Extras["kept"] == nil {
		t.Error("want only the oversized key left out")
	}
	if len(r.Warnings) != 51 || r.Warnings[50] != "and 151 more warnings" || strings.Contains(r.Warnings[0], "\x1b") {
		t.Errorf("warnings: %q", r.Warnings)
	}
}

func TestOnlyObjectsAreReports(t *testing.T) {
	for _, body := range []string{"", "null", "[]", `"{"`, "{", `{} {}`} {
		_, parseErr := inventory.Parse([]byte(body))
		_, _, splitErr := inventory.SplitLogs([]byte(body))
		if !errors.Is(parseErr, fault.Invalid) || !errors.Is(splitErr, fault.Invalid) {
			t.Errorf("%q: %v, %v", body, parseErr, splitErr)
		}
	}
	for _, body := range []string{`{}`, `{"inventory": null}`, `{"inventory": "x"}`} {
		if r := parse(t, body); r.RawInventory != nil {
			t.Errorf("%s has the inventory %s", body, r.RawInventory)
		}
	}
	equal(t, `{ "b":1.0,"a":"}\"" }`, string(parse(t, `{"inventory": { "b":1.0,"a":"}\"" } }`).RawInventory))
}

func TestRamdiskErrorOfAnyType(t *testing.T) {
	for value, want := range map[string]string{
		`null`: "", `""`: "", `" \n"`: "", `false`: "", `[]`: "", `{}`: "", `0`: "",
		`"boom\n"`: "boom", `["a","b"]`: `["a","b"]`, `{"code":5}`: `{"code":5}`, `true`: "true",
	} {
		equal(t, want, parse(t, `{"error": `+value+`}`).Error)
	}
}

func TestSplitLogs(t *testing.T) {
	for body, want := range map[string][2]string{
		`{"a": 1.0, "logs": "aGk=", "b": {"logs": "x"}}`: {`{"a": 1.0,"b": {"logs": "x"}}`, "hi"},
		`{"l\u006fgs": "aG\nk\/\n"}`:                     {`{}`, "hi?"},
		`{"logs": "not base64!", "a": []}`:               {`{"a": []}`, ""},
		`{"logs": 5}`:                                    {`{}`, ""},
		`{ "a": 1 }`:                                     {`{ "a": 1 }`, ""},
	} {
		rest, logs, err := inventory.SplitLogs([]byte(body))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, want, [2]string{string(rest), string(logs)})
	}
}

func TestLookupKeys(t *testing.T) {
	r := parse(t, `{"inventory": {"bmc_address": " 192.0.2.7", "bmc_v6address": "2001:DB8:0::12/64",
		"boot": {"pxe_interface": "01-52-54-00-00-0D-02"}, "interfaces": [
		{"name": "a", "mac_address": "52:54:00:00:0D:02"}, {"name": "a.1", "mac_address": "52-54-00-00-0d-02"},
		{"name": "b", "mac_address": "00:00:00:00:00:00"}, {"name": "c", "mac_address": null},
		{"name": "d", "mac_address": "FF:FF:FF:FF:FF:FF"}, {"name": "lo", "mac_address": "52:54:00:00:0d:03"}]}}`)
	equal(t, []string{"52:54:00:00:0d:02"}, r.MACs())
	equal(t, "52:54:00:00:0d:02", r.PXEMAC())
	equal(t, []string{"192.0.2.7", "2001:db8::12"}, r.BMCAddresses())

	for _, unknown := range []string{`"0.0.0.0"`, `"::/0"`, `"::"`, `""`, `null`, `"127.0.0.1"`, `"255.255.255.255"`, `0`} {
		equal(t, []string{}, parse(t, `{"inventory": {"bmc_address": `+unknown+`, "bmc_v6address": `+unknown+`}}`).BMCAddresses())
	}
	equal(t, []string{"192.0.2.8"}, parse(t, `{"ipmi_address": "192.0.2.8", "inventory": {}}`).BMCAddresses())
}

func TestF17PathsToOneVolumeCountOnce(t *testing.T) {
	disks := []inventory.Disk{
		{Name: "san", WWN: "0x60", Serial: "S"}, {Name: "san again", WWN: "0x60", Serial: "S"},
		{Name: "raid 1", WWN: "0x61", WWNWithExtension: "0x6101"}, {Name: "raid 2", WWN: "0x61", WWNWithExtension: "0x6102"},
		{Name: "namespace 1", WWN: "eui.1", Serial: "N"}, {Name: "namespace 2", WWN: "eui.2", Serial: "N"},
		{Name: "virtio 1"}, {Name: "virtio 2"}, {Name: "usb 1", Serial: "0000"}, {Name: "usb 2", Serial: "0000"},
	}
	equal(t, append(disks[:1:1], disks[2:]...), inventory.Inventory{Disks: disks}.Volumes())
}

func TestRealInventoriesSurviveARoundTrip(t *testing.T) {
	for name, body := range inventorytest.Samples(t) {
		t.Run(name, func(t *testing.T) {
			r := parse(t, string(body))
			equal(t, []string{}, r.Warnings)
			written, err := json.Marshal(r.Inventory)
			var again inventory.Inventory
			if err = errors.Join(err, json.Unmarshal(written, &again)); err != nil {
				t.Fatal(err)
			}
			equal(t, r.Inventory, again)
		})
	}
}
