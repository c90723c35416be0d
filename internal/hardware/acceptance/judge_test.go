package acceptance_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"muster/internal/hardware/acceptance"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

type (
	hardware = acceptance.Hardware
	part     = acceptance.Part
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, files map[string]string) *acceptance.Expectations {
	t.Helper()
	e, err := acceptance.Parse(files)
	must(t, err)
	return e
}

func parseOrder(t testing.TB, text string) *acceptance.Expectations {
	t.Helper()
	return parse(t, map[string]string{"a.expect.yaml": text})
}

// documented returns the examples of the manual in one language.
func documented(t testing.TB, language string) (examples []string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/expectations.md")
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1) {
		examples = append(examples, string(match[1]))
	}
	return examples
}

// server is the one that the manual's example orders.
func server() acceptance.Subject {
	h := hardware{
		BIOS: "1.10.2", BMCFirmware: "6.10.30.00", MemoryMB: 128 << 10,
		CPU: acceptance.CPU{Model: "Intel(R) Xeon(R) Gold 6326 CPU @ 2.90GHz", Sockets: 2, Threads: 64},
	}
	h.Modules.Measured, h.Disks.Measured, h.NICs.Measured, h.GPUs.Measured = true, true, true, true
	for _, slot := range []string{"A1", "A2", "B1", "B2"} {
		h.Modules.Items = append(h.Modules.Items, acceptance.Module{Part: part{Slot: "DIMM_" + slot, Serial: "M" + slot}, SizeMB: 32 << 10, SpeedMTs: 3200, Type: "DDR4"})
	}
	h.Disks.Items = []acceptance.Disk{
		{Part: part{Model: "BOOT 480", Serial: "S0"}, Bytes: 480103981056, Type: "ssd", Bus: "sata"},
		{Part: part{Model: "Samsung PM9A3", Serial: "S1", Firmware: "GDC5602Q"}, Bytes: 1920383410176, Type: "nvme", Bus: "nvme"},
		{Part: part{Model: "Micron_7450_MTFD", Serial: "S2"}, Bytes: 1920000000000, Type: "nvme", Bus: "nvme"},
	}
	for i := 1; i <= 2; i++ {
		h.NICs.Items = append(h.NICs.Items, acceptance.NIC{
			Part: part{Slot: "Slot 3", Firmware: "16.35.2000 (MT_0000000080)"}, SlotPort: i, Name: fmt.Sprint("eno", i), MAC: fmt.Sprint("52:54:00:00:01:0", i),
			PCIID: "15b3:1017", Link: acceptance.Up, SpeedMbps: 25000,
			Neighbour: acceptance.Neighbour{Switch: fmt.Sprintf("tor-%c1.example", 'a'+i-1), SwitchID: fmt.Sprint("52:54:5f:00:00:0", i), Port: "Ethernet1/1"},
		})
	}
	return acceptance.Subject{Row: summary.Row{UUID: "5e000000-0000-4000-8000-000000000001", Name: "r1-01", Model: "PowerEdge R650", Extra: "rack\tR1\n"}, Hardware: h}
}

// sentences writes a result as an operator reads it.
func sentences(r acceptance.Result) (lines []string) {
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s %s", f.Severity, f.Check, f.Part, f.Summary))
	}
	for _, gap := range r.NotMeasured {
		lines = append(lines, fmt.Sprintf("gap %s: %s: %s", gap.Check, gap.Part, gap.Reason))
	}
	return lines
}

// wantLines checks that each sentence begins as wanted.
func wantLines(t *testing.T, r acceptance.Result, want ...string) {
	t.Helper()
	if got := sentences(r); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
	for _, f := range r.Findings {
		if title, todo, ok := acceptance.Cause(f.Check); !ok || title == "" || todo == "" || f.Expected == "" || f.Found == "" {
			t.Errorf("%+v is not explained", f)
		}
	}
}

func onBoard(macEnd string) acceptance.NIC {
	return acceptance.NIC{MAC: "52:54:00:00:02:" + macEnd, PCIID: "14e4:165f", Link: acceptance.Up, SpeedMbps: 1000}
}

func unplug(nic *acceptance.NIC) {
	nic.Link = acceptance.Down
	nic.SpeedMbps = 0
	nic.Neighbour = acceptance.Neighbour{}
}

func TestOneFaultGivesOneFinding(t *testing.T) {
	e := parse(t, map[string]string{"a.expect.yaml": documented(t, "yaml")[0], "a.cabling.csv": documented(t, "csv")[0]})
	wantPass(t, e.Judge(server()))
	for want, edit := range map[string]func(*hardware){
		"fail missing_cpu: the server should have 2 CPUs, and has 1":            func(h *hardware) { h.CPU.Sockets, h.CPU.Threads = 1, 32 },
		"fail different_cpu: CPU is Xeon Gold 6330, and should be Xeon Gold":    func(h *hardware) { h.CPU.Model, h.CPU.Threads = "Xeon Gold 6330", 112 },
		"fail different_threads: the server should have 64 threads, and has 32": func(h *hardware) { h.CPU.Threads = 32 },
		"fail missing_memory: memory module A2 is missing: 32 GB DDR4 3200 MT/s": func(h *hardware) {
			h.Modules.Items = slices.Delete(h.Modules.Items, 1, 2)
			h.MemoryMB -= 32 << 10
		},
		"fail missing_memory: memory is 96 GiB in all, and should be 128 GB": func(h *hardware) { h.MemoryMB = 96 << 10 },
		"fail different_memory: memory module DIMM_B1 is 16 GiB DDR4 3200 MT/s, and should be 32 GB": func(h *hardware) {
			h.Modules.Items[2].SizeMB = 16 << 10
			h.MemoryMB -= 16 << 10
		},
		"fail extra_memory: memory module A3 was not ordered: 32 GiB": func(h *hardware) {
			h.Modules.Items = append(h.Modules.Items, acceptance.Module{Part: part{Slot: "A3"}, SizeMB: 32 << 10})
			h.MemoryMB += 32 << 10
		},
		"fail misplaced_memory: memory module DIMM_A7 belongs in A2": func(h *hardware) { h.Modules.Items[1].Slot = "DIMM_A7" },
		"fail slow_memory: memory module DIMM_B2 runs at 2666 MT/s":  func(h *hardware) { h.Modules.Items[3].SpeedMTs = 2666 },
		"fail slow_memory: memory runs at 2933 MT/s, and should run at 3200 MT/s": func(h *hardware) {
			for i := range h.Modules.Items {
				h.Modules.Items[i].SpeedMTs = 2933
			}
		},
		"fail different_disk: disk S2 is 960 GB NVMe, Micron_7450_MTFD, and should be 1.92 TB NVMe, PM9A3 or Micron 7450": func(h *hardware) { h.Disks.Items[2].Bytes = 960e9 },
		"fail different_disk: disk S0 is 480 GB HDD":                                     func(h *hardware) { h.Disks.Items[0].Type = "hdd" },
		"fail missing_disk: disk PM9A3 or Micron 7450 is missing: the server has 0 of 2": func(h *hardware) { h.Disks.Items = h.Disks.Items[:1] },
		"warn extra_disk: disk was not ordered: 2 × 8 TB": func(h *hardware) {
			h.Disks.Items = append(h.Disks.Items, acceptance.Disk{Bytes: 8e12}, acceptance.Disk{Bytes: 8e12})
		},
		"fail missing_nic: NIC 15b3:1017 is missing: the server has 1 of 2": func(h *hardware) { h.NICs.Items = h.NICs.Items[:1] },
		"fail different_nic: NIC eno2 is 25 Gb/s, 8086:159b": func(h *hardware) {
			h.NICs.Items[1].PCIID = "8086:159b"
			h.NICs.Items = append(h.NICs.Items, onBoard("01"), onBoard("02"))
		},
		"fail slow_link: NIC eno2 runs at 10 Gb/s, and should run at 25G":        func(h *hardware) { h.NICs.Items[1].SpeedMbps = 10000 },
		"fail no_link: NIC eno2 has no link, and belongs in tor-b1.example Ethe": func(h *hardware) { unplug(&h.NICs.Items[1]) },
		"fail extra_gpu: GPU was not ordered: 10de:20b5":                         func(h *hardware) { h.GPUs.Items = []acceptance.GPU{{PCIID: "10de:20b5"}} },
		"warn old_firmware: BIOS runs version 1.9.3, and needs 1.10.2 or later":  func(h *hardware) { h.BIOS = "1.9.3" },
		"warn old_firmware: disk S1 runs version GDC5302Q":                       func(h *hardware) { h.Disks.Items[1].Firmware = "GDC5302Q" },
		"warn old_firmware: NIC eno1 runs version 16.9.1":                        func(h *hardware) { h.NICs.Items[0].Firmware, h.NICs.Items[1].Firmware = "16.9.1", "16.9.1" },

		"gap expected_cpu: CPU: the number of CPUs was not measured": func(h *hardware) { h.CPU.Sockets = 0 },
		"gap expected_memory: : the memory modules were not":         func(h *hardware) { h.Modules = acceptance.List[acceptance.Module]{} },
		"gap expected_memory: : the speed of a memory module":        func(h *hardware) { h.Modules.Items[0].SpeedMTs = 0 },
		"gap expected_memory: : the slots of the memory modules":     func(h *hardware) { h.Modules.Items[0].Slot = "" },
		"gap expected_disks: : the size of a disk":                   func(h *hardware) { h.Disks.Items[0].Bytes = 0 },
		"gap expected_gpus: : the GPUs were not measured":            func(h *hardware) { h.GPUs.Measured = false },
		"gap expected_firmware: BIOS: its version was not measured":  func(h *hardware) { h.BIOS = "" },
		"gap expected_firmware: BIOS: its version is given as U46":   func(h *hardware) { h.BIOS = "U46" },
		"gap expected_firmware: BMC: its version is given as 6.10":   func(h *hardware) { h.BMCFirmware = "6.10" },
	} {
		s := server()
		edit(&s.Hardware)
		result := e.Judge(s)
		wantLines(t, result, want)
		for _, f := range result.Findings {
			kinds := map[finding.Check]finding.Kind{acceptance.SlowLink: finding.Cabling, acceptance.NoLink: finding.Cabling, acceptance.OldFirmware: finding.Firmware}
			if kind, isSpecial := kinds[f.Check]; isSpecial && f.Kind != kind || !isSpecial && f.Kind != finding.Hardware {
				t.Errorf("%s has the kind %s", f.Check, f.Kind)
			}
		}
	}
}

func TestAnUnpluggedPortIsNotMeasuredWithoutAPlan(t *testing.T) {
	s := server()
	unplug(&s.Hardware.NICs.Items[1])
	wantLines(t, parseOrder(t, "nics: [{count: 2, speed: 25G}]").Judge(s), "gap expected_nics: NIC eno2: it has no link")

	// A slow link must not hide on the line of the unused port.
	s.Hardware.NICs.Items[0].SpeedMbps = 1000
	wantLines(t, parseOrder(t, "nics: [{speed: 25G}, {count: 1}]").Judge(s), "fail slow_link: NIC eno1")
}

// Whether some placement fits is checked by trying them all.
func TestLinesAreMatchedAsSets(t *testing.T) {
	type line struct{ least, most, smallest, largest int }
	var fits func(lines []line, sizes []int) bool
	fits = func(lines []line, sizes []int) bool {
		if len(sizes) == 0 {
			return !slices.ContainsFunc(lines, func(l line) bool { return l.least > 0 })
		}
		for i, l := range lines {
			rest := slices.Clone(lines)
			rest[i].least--
			rest[i].most--
			if l.most > 0 && l.smallest <= sizes[0] && sizes[0] <= l.largest && fits(rest, sizes[1:]) {
				return true
			}
		}
		return false
	}
	rapid.Check(t, func(r *rapid.T) {
		var lines []line
		text := "disks:\n"
		for range rapid.IntRange(1, 4).Draw(r, "lines") {
			l := line{least: rapid.IntRange(0, 2).Draw(r, "least"), smallest: rapid.IntRange(1, 3).Draw(r, "smallest")}
			l.most = l.least + rapid.IntRange(0, 2).Draw(r, "more")
			l.largest = rapid.IntRange(l.smallest, 3).Draw(r, "largest")
			lines = append(lines, l)
			text += fmt.Sprintf("- {count: %d-%d, size: %d-%d TB}\n", l.least, l.most, l.smallest, l.largest)
		}
		sizes := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 6).Draw(r, "sizes")
		s := server()
		s.Hardware.Disks.Items = nil
		for i, size := range sizes {
			s.Hardware.Disks.Items = append(s.Hardware.Disks.Items, acceptance.Disk{Part: part{Serial: fmt.Sprint(i)}, Name: fmt.Sprint("sd", i), Bytes: int64(size) * 1e12})
		}
		e := parseOrder(t, text)
		result := e.Judge(s)
		if want := fits(lines, sizes); want != (len(result.Findings) == 0) {
			r.Fatalf("a placement exists: %v, but %q", want, sentences(result))
		}
		s.Hardware.Disks.Items = rapid.Permutation(s.Hardware.Disks.Items).Draw(r, "order")
		for i := range s.Hardware.Disks.Items {
			s.Hardware.Disks.Items[i].Name = fmt.Sprint("sd", i)
		}
		if diff := cmp.Diff(result, e.Judge(s)); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestTheLooseLineIsTheOneThatLacksAPart(t *testing.T) {
	s := server()
	s.Hardware.Disks.Items = s.Hardware.Disks.Items[:1]
	wantLines(t, parseOrder(t, "disks: [{count: 1}, {size: 480GB}]").Judge(s), "fail missing_disk: disk is missing: the server has 0 of 1 (disk)")
}

func TestSlotLabelsAreComparedLoosely(t *testing.T) {
	for ordered, found := range map[string][2]string{
		"[A1, A10]":                            {"DIMM.A01", "dimm a10"},
		"[PROC 1 DIMM 3, PROC 2 DIMM 3]":       {"CPU1_DIMM3", "CPU2_DIMM3"},
		"[P1-DIMMA1, P2-DIMMA1]":               {"P0_Node0_Channel0_Dimm0 P1-DIMMA1", "P1_Node1_Channel0_Dimm0 P2-DIMMA1"},
		"[BANK 0 DIMM_A1, BANK 1 DIMM_B1]":     {"A1", "B1"},
		"[CHANNEL A DIMM 0, CHANNEL B DIMM 0]": {"P0 CHANNEL A DIMM 0", "P0 CHANNEL B DIMM 0"},
	} {
		e := parseOrder(t, "memory: {modules: [{slots: "+ordered+"}]}")
		s := server()
		s.Hardware.Modules.Items = []acceptance.Module{{Part: part{Slot: found[0]}}, {Part: part{Slot: found[1]}}}
		wantPass(t, e.Judge(s))
		s.Hardware.Modules.Items = s.Hardware.Modules.Items[:1]
		_, second, _ := strings.Cut(strings.TrimSuffix(ordered, "]"), ", ")
		wantLines(t, e.Judge(s), "fail missing_memory: memory module "+second+" is missing")
	}

	s := server()
	e := parseOrder(t, "memory: {modules: [{slots: [X1, X2, X3, X4, X5]}]}")
	wantLines(t, e.Judge(s), "fail missing_memory: memory module is missing: the server has 4 of 5", "gap expected_memory: : the slots")
}

func TestTheOtherSourcesViewIsNoFinding(t *testing.T) {
	s := server()
	s.Hardware.Disks.FromBMC = true
	s.Hardware.CPU.FromBMC = true
	s.Hardware.Modules.FromBMC = true
	const order = "cpu: {model: Neoverse}\nmemory: {modules: [{count: 5}]}\ndisks: [{count: 2}]\n"
	wantLines(t, parseOrder(t, order+"measured_by: ramdisk").Judge(s), "fail missing_memory", "gap expected_cpu", "gap expected_disks")
	for _, source := range []string{"", "measured_by: bmc", "measured_by: {nics: ramdisk}"} {
		wantLines(t, parseOrder(t, order+source).Judge(s), "fail different_cpu", "fail extra_disk", "fail missing_memory")
	}
}

func TestEveryFileThatSelectsANodeMustHold(t *testing.T) {
	files := map[string]string{"policy.rego": "{", "data.yaml": "{"}
	for name, scope := range map[string]string{
		"yes-all":     "",
		"yes-name":    "nodes: [r9-09, r1-01]",
		"yes-uuid":    "nodes: 5E000000-0000-4000-8000-000000000001",
		"yes-glob":    "nodes: ['x*', 'r1-*']\nwhere: [rack=r1, row!=7]\nwarn: all",
		"yes-mapping": "where: {rack: [R1, R2], model: poweredge*}",
		"no-name":     "nodes: r1-02",
		"no-key":      "where: row=7",
		"no-negated":  "where: [model=PowerEdge R650, rack!=R1]",
	} {
		files[name+".Expect.YML"] = scope + "\nfirmware: {bios: 2.10}"
	}
	e := parse(t, files)
	result := e.Judge(server())
	wantLines(t, result, "fail old_firmware: BIOS runs version 1.10.2, and needs 2.10 or later")
	if len(result.Files) != 5 || slices.ContainsFunc(result.Files, func(name string) bool { return strings.HasPrefix(name, "no") }) {
		t.Errorf("the files are %q", result.Files)
	}
	warnings := strings.Join(e.Unmatched([]summary.Row{server().Row}), "\n")
	if strings.Count(warnings, "selects no node") != 3 || !strings.Contains(warnings, "yes-name.Expect.YML:1: node r9-09 was not found") {
		t.Errorf("the warnings are\n%s", warnings)
	}
}

func TestNilExpectsNothing(t *testing.T) {
	for _, e := range []*acceptance.Expectations{nil, parse(t, map[string]string{"a.rego": "x"})} {
		s := server()
		if !e.Empty() || e.Digest() != "" || sentences(e.Judge(s)) != nil || e.Unmatched(nil) != nil || e.PlannedCables(s) != nil {
			t.Errorf("%v expects something", e)
		}
	}
	if a, b := parseOrder(t, "gpus: []"), parseOrder(t, "disks: []"); a.Empty() || a.Digest() == b.Digest() || a.Digest() != parseOrder(t, "gpus: []").Digest() {
		t.Error("the digest does not follow the files")
	}
}

func TestAnOrderIsReadAsItIsPasted(t *testing.T) {
	text := documented(t, "yaml")[0]
	for _, pasted := range []string{
		"```yaml\n" + text + "```\n",
		strings.ReplaceAll(text, " ", "\u00a0"),
		strings.NewReplacer("\n    ", "\n\t\t", "\n  ", "\n\t").Replace(text),
		"\ufeff---\r\n" + strings.ReplaceAll(text, "\n", "\r\n") + "---\r\n",
	} {
		s := server()
		s.Hardware.Modules.Items[0].SpeedMTs = 2400
		wantLines(t, parseOrder(t, pasted).Judge(s), "fail slow_memory")
	}
}

func TestAMalformedOrderIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "1: the file expects nothing",
		"nodes: a":                               "1: the file expects nothing",
		"gpus: []\ndisk: []":                     `2: unknown key "disk" in the file; did you mean disks?`,
		"disks:\n- count: 1\n  sise: 1 TB":       `3: unknown key "sise" in disks; did you mean size?`,
		"gpus: []\ngpus: []":                     "2: gpus is given twice",
		"gpus: []\ndisks:":                       "2: disks needs lines",
		"gpus: []\nwhere:":                       "2: where has no value",
		"gpus: []\nwhere:\n- verdict=pass":       "3: where: a file cannot select by verdict or state",
		"gpus: []\nwhere: {state: none}":         "2: state: a file cannot select by verdict or state",
		"gpus: []\nwhere: rack":                  `2: where: "rack" is not a test`,
		"gpus: []\nnodes: a, b":                  "2: nodes: a node's name has no space",
		"gpus: []\nwarn: [firmwares]":            `2: warn: "firmwares" is no section or check`,
		"gpus: []\nmeasured_by: eye":             `2: measured_by: "eye" is neither`,
		"disks:\n- size: 960":                    `2: size: "960" needs a unit`,
		"disks:\n- type: flash":                  `2: type: "flash" is no type of disk`,
		"disks:\n- count: 300":                   "2: disks asks for more than the limit of 256",
		"disks:\n- {count: 3, slots: [a, b]}":    "2: the count is 3, but 2 slots",
		"disks:\n- slots: [A1]\n- slots: [a01]":  `3: slots: "a01" is named twice`,
		"disks:\n- slots: A1, A2":                `2: slots: "A1, A2" looks like several`,
		"firmware:\n  bios: latest":              `2: bios: "latest" is not a version`,
		"firmware:\n  bios: 2,10":                `2: bios: "2,10" is not a version`,
		"gpus: []\ncpu:\n  model: @x":            "3: found character that cannot start any token",
		"gpus: []\n# é\n# \xff":                  "3: a character here is damaged",
		"gpus: []\n\x00":                         "2: the line has a NUL character",
		"gpus: []" + strings.Repeat("\n", 1<<20): "1: the file is larger than the limit of 1 MiB",
	} {
		wantRefusal(t, "a.expect.yaml", text, want)
	}
}

func TestFromSelectsTheModelWhateverItsName(t *testing.T) {
	for _, row := range []summary.Row{
		{Model: "X [rev *2?]"}, {Model: `a\b: 'c' #d`}, {Model: "A, B=C"}, {Model: "[!x]"}, {Model: "Größe/2"}, {Maker: "Maker, Inc."}, {},
	} {
		s := server()
		s.Row = row
		_, e := expectFrom(t, s)
		wantPass(t, e.Judge(s))
		s.Row.Model = "X r"
		if files := e.Judge(s).Files; files != nil {
			t.Errorf("the file of %+v is for another model too", row)
		}
	}
	if _, err := acceptance.From(server().Row, hardware{}); err == nil {
		t.Error("a file was written of nothing")
	}
}

func TestFromWorksWhateverAMachineCallsItsParts(t *testing.T) {
	words := []string{"", "a", "B", "1", "0", " ", ", ", ": ", " #", "'", `"`, "*", "[", "]", "-", "null", "~", "é", ".", "2.1", "+", "\\", "DIMM", "cpu", "@", "ssd", "10de:20b5"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 0, 3), func(w []string) string { return strings.Join(strings.Fields(strings.Join(w, "")), " ") })
	rapid.Check(t, func(r *rapid.T) {
		s := server()
		h := &s.Hardware
		for _, field := range []*string{
			&h.BIOS, &h.CPU.Model, &h.Modules.Items[0].Slot, &h.Modules.Items[1].Slot, &h.Modules.Items[1].Type,
			&h.Disks.Items[0].Model, &h.Disks.Items[1].Model, &h.Disks.Items[0].Firmware, &h.Disks.Items[1].Firmware, &h.Disks.Items[1].Slot,
		} {
			*field = text.Draw(r, "text")
		}
		h.Disks.Items[0].Bytes = rapid.Int64Range(0, 1e15).Draw(r, "bytes")
		file, err := acceptance.From(s.Row, *h)
		if err != nil {
			r.Fatal(err)
		}
		if lines := sentences(parseOrder(t, file).Judge(s)); lines != nil {
			r.Fatalf("%q\n%s", lines, file)
		}
	})
}

func TestAFindingStandsUntilTheSameThingIsMeasuredAgain(t *testing.T) {
	e := parse(t, map[string]string{"a.expect.yaml": documented(t, "yaml")[0], "a.cabling.csv": documented(t, "csv")[0]})
	judge := func(h hardware) acceptance.Result { return e.Judge(acceptance.Subject{Row: server().Row, Hardware: h}) }
	faulty := server().Hardware
	faulty.Serial = "ONE"
	faulty.BIOS = "1.2"
	faulty.Disks.Items = faulty.Disks.Items[1:]
	faulty.NICs.Items[0].Neighbour.Port = "Ethernet1/9"
	all := []string{"fail missing_disk", "warn old_firmware", "fail wrong_port"}

	blind := server().Hardware
	blind.BIOS = ""
	blind.Disks.Measured = false
	blind.NICs.Items[0].Neighbour = acceptance.Neighbour{}
	wantLines(t, judge(blind.FilledFrom(faulty)), all...)
	wantLines(t, judge(hardware{}.FilledFrom(faulty)), all...)
	wantPass(t, judge(server().Hardware.FilledFrom(faulty)))
	if blind.NICs.Items[0].Neighbour.Port != "" {
		t.Error("FilledFrom changed its receiver")
	}
	if other := (hardware{Serial: "TWO"}).FilledFrom(faulty); other.BIOS != "" {
		t.Error("another server's BIOS was kept")
	}

	mended := server().Hardware
	wantLines(t, judge(acceptance.Combine(&faulty, &mended, false)), all...)
	wantLines(t, judge(acceptance.Combine(&faulty, &mended, true)), "fail missing_disk", "fail wrong_port")
	wantPass(t, judge(acceptance.Combine(&blind, &mended, false)))
	wantPass(t, judge(acceptance.Combine(nil, &mended, false)))
}

func TestCombineKeepsTheFullerVersions(t *testing.T) {
	ramdisk := hardware{BIOS: "U46", BMCFirmware: "6.10"}
	bmc := hardware{BIOS: "U46 v2.80 (04/20/2023)", BMCFirmware: "6.10.30.00"}
	if diff := cmp.Diff(bmc, acceptance.Combine(&ramdisk, &bmc, false)); diff != "" {
		t.Error(diff)
	}
	ramdisk.BMCFirmware = "7.00"
	if got := acceptance.Combine(&ramdisk, &bmc, false).BMCFirmware; got != "7.00" {
		t.Errorf("after an update the BMC runs %s", got)
	}
}
