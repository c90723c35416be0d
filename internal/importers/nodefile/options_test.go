package nodefile_test

import (
	"strings"
	"testing"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

const vendorSheet = "Order 4711\n#,Asset,Service Tag,Factory Password,Mgmt,LOM1,Location,Status\n" +
	"1,r1-01,7XK2M93,calvin,192.0.2.11,525400000A01,,Active\n2,,,,,,,\n3,r2-01,0071234,calvin,192.0.2.12,525400000A02,R2,Active\n"

func vendorOptions() nodefile.Options {
	return nodefile.Options{
		Columns: map[string]string{
			"#": "-", "asset": "name", "Service Tag": "serial", "Factory Password": "-",
			"Mgmt": "bmc_address", "LOM1": "mac", "Location": "rack", "Status": "extra.status",
		},
		Defaults: map[string]string{"driver": "redfish", "username": "root", "rack": "R1"},
		Password: "ours",
	}
}

func TestAVendorsColumnsAreMapped(t *testing.T) {
	want := func(name, serial, rack, address, mac string) nodefile.Entry {
		return nodefile.Entry{Node: node.Node{
			Name: name, Driver: "redfish", Extra: jsondoc.Object{"serial": serial, "rack": rack, "status": "Active"},
			DriverInfo: jsondoc.Object{"redfish_address": address, "redfish_username": "root", "redfish_password": "ours"},
		}, Ports: []node.Port{{Address: mac, PXEEnabled: true}}}
	}
	equal(t, "the nodes", read(t, vendorSheet, vendorOptions()), []nodefile.Entry{
		want("r1-01", "7XK2M93", "R1", "192.0.2.11", "52:54:00:00:0a:01"),
		want("r2-01", "0071234", "R2", "192.0.2.12", "52:54:00:00:0a:02"),
	})
}

func TestOptionsThatDoNotFitAreRefused(t *testing.T) {
	for want, change := range map[string]func(*nodefile.Options){
		`names the column "Servce Tag", and the header has only: #, Asset, Service Tag`: func(o *nodefile.Options) { o.Columns["Servce Tag"] = "tag" },
		"did you mean password?":         func(o *nodefile.Options) { o.Columns["Factory Password"] = "pasword" },
		"row 3: it has another password": func(o *nodefile.Options) { o.Columns["Factory Password"] = "password" },
		"is mapped twice":                func(o *nodefile.Options) { o.Columns["ASSET"] = "tag" },
		"both give name":                 func(o *nodefile.Options) { o.Columns["Service Tag"] = "name" },
		"or write - to ignore it":        func(o *nodefile.Options) { o.Columns["Status"] = "" },
		"would only be a note":           func(o *nodefile.Options) { o.Columns["Status"] = "state" },
		"a password cannot be a default": func(o *nodefile.Options) { o.Defaults["bmc_password"] = "x" },
		"a column that rows can share":   func(o *nodefile.Options) { o.Defaults["mac"] = "525400000A09" },
		"has no sheet to choose":         func(o *nodefile.Options) { o.Sheet = "Servers" },
	} {
		options := vendorOptions()
		change(&options)
		refusalWith(t, vendorSheet, options, want)
	}
	refusalWith(t, sample(t, "nodes.yaml"), vendorOptions(), "no columns to map")
}

func TestSheetsAsPeopleKeepThem(t *testing.T) {
	plain := sample(t, "nodes.csv")
	for name, text := range map[string]string{
		"accents as macOS writes them":   strings.ReplaceAll(plain, "ü", "u\u0308"),
		"no-break spaces":                strings.ReplaceAll(plain, "Zürich ", "Zürich\u00a0"),
		"a row of units":                 strings.Replace(plain, "\n", "\n,,,,,,(MB),-\n", 1),
		"units in cells":                 strings.Replace(plain, "65536", "65536 MiB", 1),
		"a block of Markdown":            "```csv\n" + plain + "```\n",
		"a driver in full-width letters": strings.Replace(plain, "redfish", "Ｒｅｄｆｉｓｈ.", 1),
		"a row of totals":                plain + "Total,,,,,,196608,\n",
		"names of groups of columns":     "Server,,BMC,,,,,\n" + plain,
	} {
		equal(t, name, read(t, text, nodefile.Options{Defaults: map[string]string{"driver": "ipmi"}}), twoNodes)
	}
	equal(t, "a node that is named so", onlyNode(t, "name,driver\ntotal,ipmi\n").Name, "total")
	equal(t, "a password is kept as it is", onlyNode(t, sheetWith("password", "'=u\u0308\u00a0x")).DriverInfo["ipmi_password"], any("'=u\u0308\u00a0x"))
	refusal(t, sheetWith("memory_mb", "64 GB"), "in the column's own unit")
	refusal(t, "name,driver,memory_mb\n,,GB\na,ipmi,64\n", `row 2: memory_mb "GB"`)
	refusal(t, sheetWith("rack", "R1\x00"), "line 2 has a NUL character")
	refusal(t, "name,driver\na,ipmi\n#REF!,ipmi\n", "row 3: column 1: it holds the spreadsheet's error #REF!")
}
