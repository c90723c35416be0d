package tree

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"muster/internal/hardware/lldp"
	"muster/internal/testenv/redfishtest"
)

func TestNeighboursBecomeTLVs(t *testing.T) {
	for heard, want := range map[lldpReceive]string{
		{ChassisID: "B0:4F:13:31:DC:40", PortID: "swp20"}:                                                   "b0:4f:13:31:dc:40 swp20",
		{ChassisID: "tor", ChassisIDSubtype: "LocalAssign", PortID: "45:74:68:31", PortIDSubtype: "IfName"}: "tor Eth1",
		{ChassisID: "192.0.2.1", ChassisIDSubtype: "NetworkAddr", PortID: "0/0", PortIDSubtype: "IfAlias"}:  "192.0.2.1 0/0",
		{ChassisID: "01:C0:00:02:01", ChassisIDSubtype: "NetworkAddr", PortID: "52:54:00:41:42:43"}:         "192.0.2.1 52:54:00:41:42:43",
		{ChassisID: "tor", PortID: "1", SystemName: "tor-a1", ManagementAddressIPv4: "192.0.2.7"}:           "tor 1 tor-a1",
		{ChassisID: "No Link", PortID: "No Link"}:                                                           "",
		{ChassisID: "00:00:00:00:00:00", ChassisIDSubtype: "MacAddr", PortID: "1"}:                          "",
		{ChassisID: "tor", PortID: "1", PortIDSubtype: "NotTransmitted"}:                                    "",
	} {
		neighbour, errs := lldp.Parse(heard.tlvs())
		got := strings.TrimSpace(neighbour.ChassisID() + " " + neighbour.PortID() + " " + neighbour.SystemName())
		if got != want || len(errs) > 0 {
			t.Errorf("%+v gives %q and %v, want %q", heard, got, errs, want)
		}
	}
}

func TestPCIIDsInEverySpelling(t *testing.T) {
	for body, want := range map[string]pciDevice{
		`{"VendorId": "0X102B", "DeviceId": "0X053A", "ClassCode": "0X000003", "RevisionId": "0x0A"}`: {VendorID: "102b", ProductID: "053a", Class: "03", Revision: "0a"},
		`{"VendorId": "4139", "DeviceId": 1336, "ClassCode": "12", "RevisionId": "2"}`:                {VendorID: "102b", ProductID: "0538", Class: "0c"},
		`{"VendorId": "8086", "DeviceId": "1572", "ClassCode": "020000"}`:                             {VendorID: "8086", ProductID: "1572", Class: "020000"},
		`{"VendorId": "0x0000", "DeviceId": null, "ClassCode": "0x888888", "DeviceClass": "Bridge"}`:  {Class: "06"},
		`{"SegmentNumber": "0x0", "BusNumber": "0x3B", "DeviceNumber": 0, "FunctionNumber": "0x1"}`:   {Bus: "0000:3b:00.1"},
		`{"BusNumber": "0x3B", "DeviceNumber": 0, "FunctionNumber": "0x1"}`:                           {},
	} {
		var function pcieFunction
		if err := json.Unmarshal([]byte(body), &function); err != nil || function.describe() != want {
			t.Errorf("%s gives %+v and %v", body, function.describe(), err)
		}
	}
}

// FuzzRead puts one body in place of one resource of the small server, and at every path that it lacks.
func FuzzRead(f *testing.F) {
	paths := slices.Sorted(maps.Keys(small))
	for i, path := range paths {
		f.Add(uint8(i), small[path])
	}
	f.Add(uint8(slices.Index(paths, "~/Chassis")), `{"Id": "GPU1", "PCIeDevices": ["/a"], "PCIeFunctions": ["/b"], "VendorId": "0x10de",
		"NetworkAdapters": ["/c"], "Ports": ["/d"], "Power": "/e", "PowerSupplies": [{"Status": {"Health": "Warning"}}],
		"Ethernet": {"AssociatedMACAddresses": ["52:54:00:00:00:01"], "LLDPReceive": {"ChassisId": "a", "PortId": "b"}}}`)
	f.Add(uint8(slices.Index(paths, "~")), `{"Id": "1", "Manufacturer": "Dell", "Bios": "/a", "Attributes": {"PxeDev1EnDis": "Enabled"},
		"SimpleStorage": ["/b"], "Devices": [{"CapacityBytes": 1e12}], "Links": {"ManagedBy": ["/c"]}, "Oem": {"Hpe": {"PostState": "InPost"}}}`)
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		replaced := paths[int(which)%len(paths)]
		served := direct(serveSmall(redfishtest.Options{}, map[string]string{replaced: body}))
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
				t.Errorf("asked for %q", path)
			}
			if reply, err := served(ctx, path); err == nil {
				return reply, nil
			}
			return []byte(body), nil
		}
		reading, err := Read(t.Context(), bmcFunc(bmc), Request{Host: "bmc.example", System: systemPath, RetryPause: 1})
		if err != nil {
			if replaced != "~" || !strings.Contains(err.Error(), "not a Redfish resource") {
				t.Fatal(err)
			}
			return
		}
		expectNoBlanks(t, decodeReading(t, reading))
	})
}
