package acceptance_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"muster/internal/hardware/acceptance"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
)

const header = "node,nic,switch,port\n"

func parsePlan(t testing.TB, text string) *acceptance.Expectations {
	t.Helper()
	return parse(t, map[string]string{"a.cabling.csv": text})
}

func wantRefusal(t *testing.T, file, text, want string) {
	t.Helper()
	_, err := acceptance.Parse(map[string]string{file: text})
	if !errors.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), file+":"+want) {
		t.Errorf("%.80q: got %v, want %s", text, err, want)
	}
}

func TestAPlanIsReadAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Node\tNIC\tSwitch\tPort\r\nr1-01\teno1\ttor-a1\tEth1/1\r\n")
	must(t, err)
	for _, text := range []string{
		utf16,
		"Verkabelung f\xfcr R1;;;\r\n\r\nServer;Interface;L\xe4nge;Switch;Switch Port\r\n r1-01 ; eno1 ;2,5;tor-a1;Eth1/1\r\n;;;;\r\n",
		"switch,port,host,port\ntor-a1,Eth1/1,r1-01,eno1\ntor-a1,Eth1/2,,\n",
		"server,port,switch,interface\nr1-01,eno1,tor-a1,Eth1/1\n# spare\nr1-01,eno2,-,-\nTotal,1\n",
		"port,interface,node,switch\n'Eth1/1,eno1,r1-01,tor-a1\nport,interface,node,switch\n",
		"| Node | NIC (name) | Switch | Port |\n|---|---|---|---|\n| r1-01 | eno1 | tor-a1 | Eth1/1 |\n",
		"node,nic,mac,switch,port,vlan,problem\nr1-01,eno1,52:54:00:00:01:01,tor-a1,Eth1/1,100,\n",
		"node,slot,nic,switch,port\nr1-01,17,eno1,tor-a1,Eth1/1\n",
		"Side A,Termination A,Side B,Termination B\ntor-a1,Eth1/1,r1-01,eno1\nr1-01,Console,con-1,Port 1\ntor-a1,Eth1/49,spine,Eth1/1\n",
		"side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,status\n" +
			"r1-01,dcim.interface,eno1,tor-a1,dcim.interface,Eth1/1,connected\nr1-01,dcim.powerport,1,pdu,dcim.poweroutlet,1,connected\n" +
			"r1-01,dcim.interface,eno2,tor-a1,dcim.interface,Eth1/2,decommissioning\ntor-a1,dcim.interface,Eth1/9,,circuits.circuittermination,Z,connected\n",
	} {
		e := parsePlan(t, text)
		if c := e.PlannedCables(server()); len(c) != 1 || c[0].NIC != "eno1" || c[0].Switch != "tor-a1" || c[0].Port != "Eth1/1" {
			t.Errorf("%q gives %+v", text, c)
		}
		wantPass(t, e.Judge(server()))
	}
}

func TestAMalformedPlanIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "1: the file has no header row",
		"title\nnode,nic,port\n":            "2: the header has no column switch",
		"node,nic,switch,port,nic,switch\n": `1: two columns are headed "nic"`,
		"ID,Termination A,Termination B\n":  "1: this export from NetBox does not name the devices",
		header + "a,eno1,tor,Eth1/7\nb,eno1,TOR.example,Ethernet1/07":         "3: TOR.example Ethernet1/07 is planned twice: a.cabling.csv:2 gives it to a eno1",
		header + "a,eno1,tor,1\n\nA,ENO1,tor,2":                               "4: A ENO1 is planned twice: a.cabling.csv:2",
		header + "a,52:54:00:00:00:01,tor,1\nb,5254.0000.0001,tor,2":          "3: b 5254.0000.0001 is planned twice",
		"device a,port a,device b,port b\na,eno1,tor,Eth1\ntor,Eth2,a,eno1\n": "3: a eno1 is planned twice",
		"Device A,Device B,Termination B\n":                                   "1: the header names two devices",
		"device a,port a,device b,port b\na,,tor,Eth1":                        "2: the cable has no port on a",
		header + ",eno1,tor,1":                                                "2: the cable has no node",
		header + "a,eno1,tor":                                                 "2: the cable has no port",
		header + "a;eno1;tor;1":                                               "2: the row has another delimiter",
		header + "a,5.25401E+11,tor,1":                                        "2: a spreadsheet has made the number",
		header + "a,eno1,#REF!,1":                                             "2: a cell holds the spreadsheet's error",
		header + "a,\"eno1,tor,1":                                             "2: a quote is out of place",
	} {
		wantRefusal(t, "a.cabling.csv", text, want)
	}
	for _, date := range []string{"7-Jan", "Jan-07", "01. Jul", "07. Mär", "1/7/2026", "07.01.2026", "2026-01-07", "2026-01-07 00:00:00", "46029", "1:07:00"} {
		wantRefusal(t, "a.cabling.csv", header+"a,eno1,tor,"+date, fmt.Sprintf("2: the port %q is a date", date))
	}
}

func TestTheNamesOfASwitchPort(t *testing.T) {
	const same, other, untold = "", "fail wrong_port", "gap cabling_plan"
	const chassis, portMAC = "52:54:5f:00:00:01", "52:54:5f:00:00:09"
	for _, c := range []struct{ planned, name, port, description, want string }{
		{"tor-1,Eth1/7", "tor-1.example", "Ethernet1/7", "", same},
		{"TOR-1.example,ethernet 1/7", "tor-1", "Eth1/7", "", same},
		{"tor-1,e1/7", "tor-1", "Ethernet1/7", "", same},
		{"tor-1,1/7", "tor-1", "Ethernet1/7", "", same},
		{"tor-1,Port 7", "tor-1", "7", "", same},
		{"tor-1,Te1/0/7", "tor-1", "Ten-GigabitEthernet1/0/7", "", same},
		{"tor-1,et-0/0/7:2", "tor-1", "et-0/0/7:2.0", "", same},
		{"tor-1,Eth1/7:2", "tor-1", "Ethernet1/7/2", "", same},
		{"tor-1,Ethernet24", "tor-1", "Eth1/7", "Ethernet24", same},
		{"tor-1,5254.5f00.0009", "tor-1", "swp1", portMAC, same},
		{"52-54-5F-00-00-01,swp1s0", "tor-1", "swp1s0", "", same},
		{"tor-1,Eth1/7", "tor-1", "Ethernet1/17", "", other},
		{"tor-1,Eth1/7", "tor-1", "Ethernet1/7/1", "", other},
		{"tor-1,swp1s0", "tor-1", "swp1s1", "", other},
		{"tor-1,Gi1/7", "tor-1", "Te1/7", "", other},
		{"tor-1,Ethernet7", "tor-1", "Ethernet3", "7", other},
		{"tor-1,7", "tor-1", "8", "", other},
		{"tor-1,Eth1/7", "tor-11", "Eth1/7", "", other},
		{"tor.dc1,Eth1/7", "tor.dc2", "Eth1/7", "", other},
		{"tor-1,Eth1/7", chassis, "Eth1/8", "", other},
		{"tor-1,Eth1/7", chassis, "Eth1/7", "", untold},
		{"192.0.2.1,Eth1/7", "tor-1", "Eth1/7", "", untold},
		{"tor-1,xe-0/0/7", "tor-1", "523", "", untold},
		{"tor-1,Eth1/7", "tor-1", portMAC, "to r1-01", untold},
	} {
		t.Run(c.planned+" against "+c.name+" "+c.port, func(t *testing.T) {
			s := server()
			s.Hardware.NICs.Items[0].Neighbour = acceptance.Neighbour{Switch: c.name, SwitchID: chassis, Port: c.port, OtherPort: c.description}
			wantLines(t, parsePlan(t, header+"r1-01,eno1,"+c.planned).Judge(s), slices.DeleteFunc([]string{c.want}, func(w string) bool { return w == same })...)
		})
	}
}

func TestTheNamesOfANodeAndANIC(t *testing.T) {
	s := server()
	s.Hardware.NICs.Items[1].Aliases = []string{"NIC.Slot.3-2"}
	for _, names := range []string{
		"R1-01.example,ENO2", s.Row.UUID + ",525400000102", "r1-01,nic.slot.3-2", "r1-01,Slot 3", "r1-01,PCIe slot 3 port 2", "r1-01,slot3/2", "r1-01,3:2",
	} {
		wantPass(t, parsePlan(t, header+names+",tor-b1,Eth1/1").Judge(s))
	}
	wantLines(t, parsePlan(t, header+"r1-01,Slot 3 port 1,tor-b1,Eth1/1").Judge(s), "fail wrong_port: NIC eno1 is in tor-a1.example Ethernet1/1, and belongs in tor-b1 Eth1/1")
	wantLines(t, parsePlan(t, header+"r1-01,eth9,tor-b1,Eth1/9").Judge(s), "fail unknown_nic: NIC eth9")
	wantLines(t, parsePlan(t, header+"r1-01,eth9,tor-b1,Eth1/1").Judge(s), "gap cabling_plan: NIC eth9: no NIC is known by this name, but eno2")
	wantPass(t, parsePlan(t, header+"r1-01,iDRAC,oob-1,Gi1/1").Judge(s))
	s.Hardware.NICs.FromBMC = true
	wantLines(t, parsePlan(t, header+"r1-01,eth9,tor-b1,Eth1/9").Judge(s), "gap cabling_plan: NIC eth9: the BMC shows no NIC")
}

func TestSilenceIsToldApartFromAWrongPortAndNoLink(t *testing.T) {
	const frame = `[[1, "0452545f000001"], [2, "0545746831"], [5, "746f72"]]` // tor Eth1
	e := parsePlan(t, header+"golden-01,b,tor,Eth2")
	for _, c := range []struct{ a, b, more, want string }{
		{frame, `"has_carrier": true`, "", "warn no_neighbour"},
		{frame, `"has_carrier": false`, "", "fail no_link"},
		{`[]`, `"has_carrier": true, "lldp": ` + frame, "", "fail wrong_port"},
		{`[]`, `"has_carrier": true`, "", "gap cabling_plan: NIC b: no NIC of the server heard a switch"},
		{frame, `"has_carrier": null`, "", "gap cabling_plan: NIC b: neither its link"},
		{frame, `"has_carrier": true, "client_id": "ff"`, "", "gap cabling_plan: NIC b: its link is infiniband"},
		{frame, `"has_carrier": true`, `, "bmc": {"system": "/1"}`, "gap cabling_plan: NIC b: the BMC does not tell"},
	} {
		body := fmt.Sprintf(`{"inventory": {"interfaces": [{"name": "a", "mac_address": "52:54:00:00:00:01", "has_carrier": true, "lldp": %s},
			{"name": "b", "mac_address": "52:54:00:00:00:02", %s}]}%s}`, c.a, c.b, c.more)
		wantLines(t, e.Judge(subjectOf(t, reportOf(t, []byte(body)))), c.want)
	}
}

func TestACableInAnotherNIC(t *testing.T) {
	s := server()
	unplug(&s.Hardware.NICs.Items[0])
	wantLines(t, parsePlan(t, header+"r1-01,eno1,tor-b1,Eth1/1").Judge(s), "fail wrong_nic: NIC eno1 has no link: its cable from tor-b1 Eth1/1 is in eno2")
}

func TestBothEndsOfASwapAreNamed(t *testing.T) {
	for _, plan := range []string{documented(t, "csv")[1], header + "R1-01.example,eno1,tor-a1,Ethernet1/1\nR1-02.example,eno1,tor-a1,Ethernet1/2"} {
		e := parsePlan(t, plan)
		findings := map[string][]finding.Finding{}
		for name, port := range map[string]string{"r1-01": "Eth1/2", "r1-02": "Eth1/1"} {
			s := server()
			s.Row = summary.Row{Name: name}
			s.Hardware.NICs.Items[0].Neighbour.Port = port
			findings[name] = e.Judge(s).Findings
		}
		named := func() acceptance.Result {
			return acceptance.Result{Findings: acceptance.NameSwaps("r1-01", findings["r1-01"], func(node string) []finding.Finding { return findings[node] })}
		}
		wantLines(t, named(), "fail wrong_port: NIC eno1 is swapped with r1-02 eno1: it is in tor-a1 Ethernet1/2, and belongs in tor-a1 Ethernet1/1")
		findings["r1-02"][0].Found = "tor-a1 Ethernet1/3"
		wantLines(t, named(), "fail wrong_port: NIC eno1 is in tor-a1 Ethernet1/2, which is planned for r1-02 eno1, and belongs in tor-a1 Ethernet1/1")
	}

	own := parsePlan(t, header+"r1-01,eno1,tor-b1,Eth1/1\nr1-01,eno2,tor-a1,Eth1/1").Judge(server())
	own.Findings = acceptance.NameSwaps("r1-01", own.Findings, nil)
	wantLines(t, own, "fail wrong_port: NIC eno1 is swapped with r1-01 eno2", "fail wrong_port: NIC eno2 is swapped with r1-01 eno1")
}

func TestWhatLLDPCannotTraceIsNotMeasured(t *testing.T) {
	for rows, want := range map[string]string{
		"r1-01,eno1,panel,Front 1":                       "ends at a patch panel",
		"r1-01,eno1,panel,1\npanel,1,tor-a1,Eth1/1":      "ends at a patch panel",
		"panel,1,tor-a1,Eth1/1\nr1-01,eno1,panel,1":      "ends at a patch panel",
		`tor-a1,Eth1/1,"r1-01,r1-02","eno1,eno1"` + "\n": "has several ends",
	} {
		result := parsePlan(t, "Device A,Termination A,Device B,Termination B\n"+rows).Judge(server())
		if got := sentences(result); len(got) != 1 || !strings.HasPrefix(got[0], "gap") || !strings.Contains(got[0], want) {
			t.Errorf("%q gives %q", rows, got)
		}
	}
}

func TestCablesOfNoNodeAreWarnedOf(t *testing.T) {
	e := parse(t, map[string]string{
		"a.cabling.csv": header + "r1-01,eno2,tor,1\nr1-1,eno1,tor,2\nr1-1,eno2,tor,3",
		"b.cabling.csv": documented(t, "csv")[1],
		"c.cabling.csv": "Device A,Termination A,Device B,Termination B\nx,Eth1,y,Eth1",
		"d.cabling.csv": header,
	})
	want := []string{"a.cabling.csv:3: there is no node r1-1", "c.cabling.csv:1: none of its devices is a node", "d.cabling.csv:1: it plans no cable"}
	if diff := cmp.Diff(want, e.Unmatched([]summary.Row{server().Row})); diff != "" {
		t.Error(diff)
	}
}

func largeFiles(b *testing.B) map[string]string {
	var plan strings.Builder
	plan.WriteString(documented(b, "csv")[0])
	for i := range 40_000 {
		fmt.Fprintf(&plan, "n%d,eno%d,leaf-%d,Eth1/%d\n", i/4, i%4, i/48, i%48)
	}
	files := map[string]string{"a.cabling.csv": plan.String(), "a.expect.yaml": documented(b, "yaml")[0]}
	for i := range 20 {
		files[fmt.Sprint(i, ".expect.yaml")] = fmt.Sprintf("where: model=Other %d\ngpus: []", i)
	}
	return files
}

func BenchmarkParse(b *testing.B) {
	files := largeFiles(b)
	for b.Loop() {
		parse(b, files)
	}
}

// BenchmarkJudge judges a server with 32 modules and 24 disks, by the file that is written from it.
func BenchmarkJudge(b *testing.B) {
	s := server()
	h := &s.Hardware
	for i := range 28 {
		module := h.Modules.Items[0]
		module.Slot = fmt.Sprint("DIMM_C", i)
		h.Modules.Items = append(h.Modules.Items, module)
	}
	h.Disks.Items = slices.Repeat(h.Disks.Items, 8)
	files := largeFiles(b)
	var err error
	files["a.expect.yaml"], err = acceptance.From(s.Row, *h)
	must(b, err)
	e := parse(b, files)
	h.Modules.Items = h.Modules.Items[1:]
	for b.Loop() {
		if result := e.Judge(s); len(result.Findings) != 1 {
			b.Fatal(sentences(result))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, example := range slices.Concat(documented(f, "yaml"), documented(f, "csv")) {
		f.Add(example)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.expect.yaml", "a.cabling.csv"} {
			e, err := acceptance.Parse(map[string]string{name: text})
			if err != nil && (!errors.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), name+":")) {
				t.Errorf("the error is %v", err)
			}
			e.Judge(server())
			e.Unmatched([]summary.Row{server().Row})
		}
	})
}
