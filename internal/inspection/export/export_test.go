package export_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/acceptance"
	"muster/internal/inspection/export"
	"muster/internal/inspection/search"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// fleet stands in for the registry and the store.
type fleet struct {
	search.Registry
	rows        []summary.Row
	hardware    map[string]*acceptance.Hardware
	largestRead int
}

func (f *fleet) Summaries(context.Context, []string) ([]summary.Row, error) { return f.rows, nil }

func (f *fleet) KnownHardware(_ context.Context, uuids []string) (map[string]acceptance.Known, error) {
	f.largestRead = max(f.largestRead, len(uuids))
	known := map[string]acceptance.Known{}
	for _, uuid := range uuids {
		known[uuid] = acceptance.Known{Ramdisk: f.hardware[uuid]}
	}
	return known, nil
}

// newFleet has the inspected nodes n1 and on, whose UUIDs are u1 and on, and the node "new".
func newFleet(size int) *fleet {
	f := &fleet{hardware: map[string]*acceptance.Hardware{}, rows: []summary.Row{{UUID: "u0", Name: "new", Verdict: summary.Unknown}}}
	for i := 1; i <= size; i++ {
		row := summary.Row{UUID: fmt.Sprint("u", i), Name: fmt.Sprint("n", i), Verdict: summary.Pass, ReportedAt: 1e6, Extra: "rack\tR1\n"}
		h := &acceptance.Hardware{Maker: "Dell Inc.", Model: "R650", Serial: fmt.Sprint("S", i), BMCMAC: fmt.Sprintf("02:00:00:%02x:%02x:ff", i>>8, i&255), MemoryMB: 32768}
		h.CPU = acceptance.CPU{Model: "Xeon", Sockets: 2, Threads: 64}
		h.Modules.Items = []acceptance.Module{{Part: acceptance.Part{Slot: "A1", Maker: "Samsung", Model: "M393", Serial: "D1"}, SizeMB: 32768, SpeedMTs: 3200, Type: "DDR4"}}
		h.Disks.Items = []acceptance.Disk{{Part: acceptance.Part{Maker: "SAMSUNG", Model: "PM9A3"}, Name: "/dev/nvme0n1", Bytes: 1920e9, Type: "nvme"}}
		h.NICs.Items = []acceptance.NIC{
			{Name: "eno1", MAC: fmt.Sprintf("02:00:00:%02x:%02x:01", i>>8, i&255), Link: acceptance.Up, SpeedMbps: 25000,
				Neighbour: acceptance.Neighbour{Switch: "tor-a.example", SwitchID: "02:aa:00:00:00:01", Port: fmt.Sprint("Ethernet1/", i)}},
			{Name: "eno2", MAC: fmt.Sprintf("02:00:00:%02x:%02x:02", i>>8, i&255), Link: acceptance.Down, SpeedMbps: 1000, SpeedIsLimit: true},
		}
		h.Modules.Measured, h.Disks.Measured, h.NICs.Measured, h.GPUs.Measured = true, true, true, true
		f.rows = append(f.rows, row)
		f.hardware[row.UUID] = h
	}
	return f
}

func (f *fleet) service() export.Service {
	return export.Service{Search: search.Service{Registry: f, CheckUpgraded: func(context.Context) error { return nil }}, Store: f}
}

var site = export.NetBox{Site: "AMS", Role: "Server", Height: "1U"}

// sheet returns a table with its header, and its warnings.
func (f *fleet) sheet(t *testing.T, name string, netBox export.NetBox) (sheet [][]string, warnings string) {
	t.Helper()
	table, err := export.TableNamed(name)
	must(t, err)
	sheet = [][]string{table.Columns}
	totals, err := f.service().Export(t.Context(), name, export.Request{NetBox: netBox}, func(n export.Node[any]) error {
		var rows []jsondoc.Object
		must(t, jsondoc.Convert(n.Rows, &rows))
		for _, row := range rows {
			cells := make([]string, len(table.Columns))
			for key, value := range row {
				cells[slices.Index(table.Columns, key)] = fmt.Sprint(value)
			}
			sheet = append(sheet, cells)
		}
		return nil
	})
	must(t, err)
	return sheet, fmt.Sprint(totals.Warnings)
}

func (f *fleet) csv(t *testing.T, name string, netBox export.NetBox) (text, warnings string) {
	t.Helper()
	sheet, warnings := f.sheet(t, name, netBox)
	var out strings.Builder
	must(t, csv.NewWriter(&out).WriteAll(sheet))
	return out.String(), warnings
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from %q", want, text)
		}
	}
}

func TestEveryTable(t *testing.T) {
	want := map[string]string{
		"servers": `node,uuid,rack,verdict,maker,model,serial,bios,bmc_firmware,bmc_mac,cpu_model,cpu_sockets,cpu_threads,memory_mib,memory_modules,disks,nics,gpus,reported_at
n1,u1,R1,pass,Dell Inc.,R650,S1,,,02:00:00:00:01:ff,Xeon,2,64,32768,1,1,2,0,1970-01-01T00:00:01Z
new,u0,,unknown,,,,,,,,,,,,,,,`,
		"parts": `node,uuid,server_serial,kind,name,slot,maker,model,serial,firmware,type,size_bytes,speed_mts,speed_mbps,mac,pci_id
n1,u1,S1,cpu,,,,Xeon,,,,,,,,
n1,u1,S1,cpu,,,,Xeon,,,,,,,,
n1,u1,S1,memory,,A1,Samsung,M393,D1,,DDR4,34359738368,3200,,,
n1,u1,S1,disk,/dev/nvme0n1,,SAMSUNG,PM9A3,,,nvme,1920000000000,,,,
n1,u1,S1,nic,eno1,,,,,,,,,25000,02:00:00:00:01:01,
n1,u1,S1,nic,eno2,,,,,,,,,,02:00:00:00:01:02,`,
		"cables":               "node,nic,mac,switch,port,chassis_id,speed_mbps\nn1,eno1,02:00:00:00:01:01,tor-a.example,Ethernet1/1,02:aa:00:00:00:01,25000",
		"netbox-manufacturers": "name,slug\nDell Inc.,dell-inc\nUnknown,unknown\nSamsung,samsung\nSAMSUNG,samsung-2",
		"netbox-device-types":  "manufacturer,model,slug,u_height\nDell Inc.,R650,dell-inc-r650,1",
		"netbox-devices":       "name,role,manufacturer,device_type,site,status,serial,asset_tag,tenant,location,rack,position,face\nn1,Server,Dell Inc.,R650,AMS,active,S1,,,,R1,,",
		"netbox-interfaces":    "device,name,type,speed,label,mgmt_only\nn1,eno1,25gbase-x-sfp28,25000000,,\nn1,eno2,1000base-t,,,\nn1,bmc,other,,,true",
		"netbox-mac-addresses": "mac_address,device,interface,is_primary\n02:00:00:00:01:01,n1,eno1,true\n02:00:00:00:01:02,n1,eno2,true\n02:00:00:00:01:ff,n1,bmc,true",
		"netbox-inventory-items": `device,name,status,manufacturer,part_id,serial,discovered,description
n1,CPU 1,active,,Xeon,,true,Xeon
n1,CPU 2,active,,Xeon,,true,Xeon
n1,Memory A1,active,Samsung,M393,D1,true,M393 32 GiB DDR4 3200 MT/s
n1,Disk nvme0n1,active,SAMSUNG,PM9A3,,true,PM9A3 1920 GB nvme`,
		"netbox-module-types": "manufacturer,model\nUnknown,Xeon\nSamsung,M393\nSAMSUNG,PM9A3",
		"netbox-module-bays":  "device,name\nn1,CPU 1\nn1,CPU 2\nn1,Memory A1\nn1,Disk nvme0n1",
		"netbox-modules": `device,module_bay,module_type,status,serial,description
n1,CPU 1,Xeon,active,,Xeon
n1,CPU 2,Xeon,active,,Xeon
n1,Memory A1,M393,active,D1,M393 32 GiB DDR4 3200 MT/s
n1,Disk nvme0n1,PM9A3,active,,PM9A3 1920 GB nvme`,
		"netbox-cables": "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,status\nn1,dcim.interface,eno1,tor-a.example,dcim.interface,Ethernet1/1,connected",
	}
	for _, name := range export.TableNames() {
		got, warnings := newFleet(1).csv(t, name, site)
		if diff := cmp.Diff(want[name]+"\n", got); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
		if name != "servers" {
			mentions(t, warnings, "no inventory are left out 1 [new]")
		}
	}
}

func TestWhatWasNotMeasuredIsNotZero(t *testing.T) {
	f := newFleet(1)
	f.hardware["u1"].GPUs.Measured = false
	f.hardware["u1"].CPU.Sockets = 1 << 30
	servers, _ := f.csv(t, "servers", site)
	mentions(t, servers, ",1,1,2,,1970")
	parts, warnings := f.csv(t, "parts", site)
	mentions(t, warnings, "GPUs were not all measured", "CPUs were not counted")
	if n := strings.Count(parts, ",cpu,"); n != 1 {
		t.Errorf("%d CPUs", n)
	}
}

func TestWhatNetBoxNeedsComesFromExtraOrTheRequest(t *testing.T) {
	f := newFleet(2)
	f.rows[1].Extra += "site\tLON\nposition\tU12\nstatus\tstaged\n"
	devices, _ := f.csv(t, "netbox-devices", site)
	mentions(t, devices, "n1,Server,Dell Inc.,R650,LON,staged,S1,,,,R1,12,front", "n2,Server,Dell Inc.,R650,AMS,active")
	for want, c := range map[string]struct {
		table  string
		netBox export.NetBox
	}{
		"NetBox needs a site for node n2; give --site, or set the node's extra.site": {"netbox-devices", export.NetBox{Role: "Server"}},
		"needs a role for node n1":   {"netbox-devices", export.NetBox{Site: "AMS"}},
		"needs a height for node n1": {"netbox-device-types", export.NetBox{}},
		`the height "NaN"`:           {"netbox-device-types", export.NetBox{Height: "NaN"}},
		"use one of servers, parts":  {"racks", site},
	} {
		_, err := f.service().Export(t.Context(), c.table, export.Request{NetBox: c.netBox}, func(n export.Node[any]) error {
			t.Errorf("%s was written before the refusal", n.Name)
			return nil
		})
		if !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: %v", want, err)
		}
		mentions(t, fmt.Sprint(err), want)
	}
}

func TestNetBoxGetsUniqueNamesThatFit(t *testing.T) {
	f := newFleet(2)
	long := strings.Repeat("x", 100)
	h := f.hardware["u1"]
	h.NICs.Items[0].Name, h.NICs.Items[1].Name, h.Serial = long, long, long
	f.hardware["u2"].Model = ""
	for table, want := range map[string][]string{
		"netbox-interfaces":    {"n1," + long[:64] + ",", "n1," + long[:62] + "-2,"},
		"netbox-mac-addresses": {"01,n1," + long[:64] + ",", "02,n1," + long[:62] + "-2,"},
		"netbox-cables":        {"n1,dcim.interface," + long[:64] + ",tor-a,"},
		"netbox-devices":       {"n1,Server,Dell Inc.,R650,AMS,active,,"},
	} {
		got, warnings := f.csv(t, table, export.NetBox{Site: "AMS", Role: "Server", ShortSwitchNames: true})
		mentions(t, got, want...)
		mentions(t, warnings, "extra.device_type 1 [n2]")
		if strings.Contains(got, "n2") {
			t.Errorf("%s has a node that is no device: %s", table, got)
		}
	}
}

func TestExportedCablesAreAPlan(t *testing.T) {
	for _, table := range []string{"cables", "netbox-cables"} {
		f := newFleet(4)
		heard := func(uuid string) *acceptance.Neighbour { return &f.hardware[uuid].NICs.Items[0].Neighbour }
		heard("u3").Port = "Eth1/1"                                            // n1's port, in another spelling
		heard("u4").Port, heard("u4").SwitchID = "Eth1/1", "02:aa:00:00:00:02" // on another switch of that name
		text, warnings := f.csv(t, table, site)
		mentions(t, warnings, "n3 eno1 (n1 eno1 is in tor-a.example Ethernet1/1 too)")
		if table == "cables" {
			mentions(t, text, "n4,eno1,02:00:00:00:04:01,02:aa:00:00:00:02,Eth1/1")
		}
		plan, err := acceptance.Parse(map[string]string{"x.cabling.csv": text})
		must(t, err)
		findings := func(row summary.Row) string {
			return fmt.Sprint(plan.Judge(acceptance.Subject{Row: row, Hardware: *f.hardware[row.UUID]}).Findings)
		}
		for _, row := range f.rows[1:] {
			if got := findings(row); got != "[]" {
				t.Errorf("%s: %s fails its own cables: %s", table, row.Name, got)
			}
		}
		heard("u2").Port = "Ethernet1/9"
		mentions(t, findings(f.rows[2]), "wrong_port", "belongs in tor-a.example Ethernet1/2")
	}
}

func TestPartsAreReadAPageAtATime(t *testing.T) {
	f := newFleet(450)
	sheet, _ := f.sheet(t, "cables", site)
	if len(sheet) != 451 || sheet[450][0] != "n450" || f.largestRead > 200 {
		t.Errorf("%d rows that end with %v, read %d at a time", len(sheet), sheet[len(sheet)-1], f.largestRead)
	}
}
