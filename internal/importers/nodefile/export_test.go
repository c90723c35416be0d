package nodefile_test

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

var writers = map[string]func(io.Writer, []jsondoc.Object) error{
	"csv":  nodefile.WriteCSV,
	"xlsx": nodefile.WriteWorkbook,
	"json": nodefile.WriteJSON,
}

func exported(t rapid.TB, format string, entry nodefile.Entry) string {
	doc, _ := nodefile.Export(entry.Node, entry.Ports)
	var file strings.Builder
	if err := writers[format](&file, []jsondoc.Object{doc}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func checkComesBack(t rapid.TB, format string, want nodefile.Entry) {
	file := exported(t, format, want)
	entries, err := nodefile.Read("-", []byte(file))
	if err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	describe := func(e nodefile.Entry) string {
		text, _ := json.Marshal([]any{e.Node, e.Ports, e.Warnings})
		return string(text)
	}
	if describe(entries[0]) != describe(want) {
		t.Fatalf("%s:\n got %s\nwant %s", format, describe(entries[0]), describe(want))
	}
}

var awkwardTexts = []string{
	"=1+1", "+49 30", "-5", "@A1", " =1", "'=1", "''-1", "a;=1", `a, "@b`, "＝1", "'", "007", "1E5", "2026-03-04", "true", "#N/A", "# no",
	"", " ", "two\r\nlines", "\x1b[31m", "\ufeffx", "u\u0308", "a\u00a0b", "_x0041_", `{"a": 1}`, "👩\u200d💻", "<&>", "\ufffd",
}

func nodeWith(texts ...string) nodefile.Entry {
	n := node.Node{
		UUID: instance, Name: "-1", Driver: "redfish", ProvisionState: node.Active, Traits: []string{"CUSTOM_B", "CUSTOM_A"},
		Maintenance: true, MaintenanceReason: texts[0], Other: jsondoc.Object{"protected": true, "automated_clean": false, "owner": "total"},
		DriverInfo: jsondoc.Object{"redfish_address": "https://192.0.2.11", "redfish_verify_ca": false, "ipmi_user": "x", "ipmi_port": jsondoc.Int(623)},
		Properties: jsondoc.Object{"cpus": jsondoc.Int(64), "memory_mb": "1024", "root_device": jsondoc.Object{"size": "-1"}},
		Extra:      jsondoc.Object{"Rack Unit": "7", "status": "active", "mac": "x", "list": []any{"=1"}, "none": nil, "count": jsondoc.Int(-7)},
	}
	for i, text := range texts {
		n.Extra[fmt.Sprint("k", i)] = text
		n.Properties[fmt.Sprint("k", i)] = text
		n.Extra[text] = "as a key"
	}
	return nodefile.Entry{Node: n, Ports: []node.Port{
		{Address: "52:54:00:00:00:01", LocalLinkConnection: jsondoc.Object{"switch_id": "52:54:00:00:ff:01", "port_id": "-" + texts[0]}},
		{Address: "52:54:00:00:00:02", PXEEnabled: true},
	}}
}

func TestAnExportComesBackUnchanged(t *testing.T) {
	for format := range writers {
		checkComesBack(t, format, nodeWith(awkwardTexts...))
	}
	pieces := rapid.SliceOfN(rapid.SampledFrom(append([]string{",", ";", `"`, "\t"}, awkwardTexts...)), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		checkComesBack(t, "csv", nodeWith(strings.Join(pieces.Draw(t, "pieces"), ""), rapid.String().Draw(t, "text")))
	})
}

func TestAnExportHoldsNoFormula(t *testing.T) {
	entry := nodeWith(awkwardTexts...)
	csv := exported(t, "csv", entry)
	if found := regexp.MustCompile(`(?m)(^|[,;\t])[ "]*[-=+@＝].*`).FindString(csv); found != "" || !strings.Contains(csv, ",'=1+1,") {
		t.Errorf("a formula can start at %q in %s", found, csv)
	}
	file, err := excelize.OpenReader(strings.NewReader(exported(t, "xlsx", entry)))
	check(t, err)
	rows, err := file.GetRows(firstSheet)
	check(t, err)
	equal(t, "the text is as it was", slices.Contains(rows[1], "=1+1"), true)
	for i := range rows[1] {
		name, _ := excelize.CoordinatesToCellName(i+1, 2)
		cellType, err := file.GetCellType(firstSheet, name)
		check(t, err)
		equal(t, "the type of "+name, cellType, excelize.CellTypeSharedString)
	}
}

func TestAnExportHoldsNoSecret(t *testing.T) {
	doc, withheld := nodefile.Export(node.Node{
		Driver:             "ipmi",
		DriverInfo:         jsondoc.Object{"ipmi_username": "admin", "ipmi_password": "hunter2", "redfish_address": "root:hunter2@192.0.2.11"},
		DriverInternalInfo: jsondoc.Object{"agent_secret_token": "hunter2"},
		Extra:              jsondoc.Object{"old": jsondoc.Object{"password": "hunter2"}, "rack": "R1"},
	}, nil)
	equal(t, "the node", doc, jsondoc.Object{
		"driver": "ipmi", "provision_state": "active", "driver_info": jsondoc.Object{"ipmi_username": "admin"}, "extra": jsondoc.Object{"rack": "R1"},
	})
	slices.Sort(withheld)
	equal(t, "withheld", withheld, []string{"driver_info.ipmi_password", "driver_info.redfish_address", "extra.old"})
}

func TestAnExportNeverProtectsAMachineLess(t *testing.T) {
	for state, want := range map[node.ProvisionState]string{
		node.Verifying: "enroll", node.InspectFailed: "manageable", node.Available: "available", node.Rescue: "active", "deploying": "active",
	} {
		doc, _ := nodefile.Export(node.Node{ProvisionState: state}, nil)
		equal(t, string(state), doc["provision_state"], any(want))
	}
}
