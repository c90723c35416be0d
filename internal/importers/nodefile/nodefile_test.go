package nodefile_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

var twoNodes = []nodefile.Entry{{
	Node: node.Node{
		Name: "r1-01", Driver: "ipmi", Properties: jsondoc.Object{"memory_mb": jsondoc.Int(65536)}, Extra: jsondoc.Object{"rack": "Zürich 1"},
		DriverInfo: jsondoc.Object{"ipmi_address": "192.0.2.11", "ipmi_username": "admin", "ipmi_password": "0123"},
	},
	Ports: []node.Port{{Address: "52:54:00:00:0a:01", PXEEnabled: true}, {Address: "52:54:00:00:0a:02", PXEEnabled: true}},
}, {
	Node: node.Node{
		Name: "r1-02", Driver: "redfish", Properties: jsondoc.Object{"memory_mb": jsondoc.Int(131072)}, Extra: jsondoc.Object{"rack": "Zürich 2"},
		DriverInfo: jsondoc.Object{"redfish_address": "https://192.0.2.12", "redfish_username": "root", "redfish_password": `a,b;"c`},
	},
	Ports: []node.Port{{Address: "52:54:00:00:0b:01", PXEEnabled: true}},
}}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestOneListInManyForms(t *testing.T) {
	plain := sample(t, "nodes.csv")
	encoded := func(e encoding.Encoding) string {
		text, _ := e.NewEncoder().String(plain)
		return text
	}
	for name, text := range map[string]string{
		"plain.csv": plain, "no extension": plain, "nodes.yaml": sample(t, "nodes.yaml"), "piped yaml": sample(t, "nodes.yaml"),
		"bom.csv": encoded(unicode.UTF8BOM), "windows.csv": encoded(charmap.Windows1252), "mac.csv": strings.ReplaceAll(plain, "\n", "\r"),
		"little.csv": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), "big.csv": encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"german.csv": "sep=;\r\nNew 19\" servers, with MAC, for hall 2;;;\r\n;;;\r\n" +
			"Host Name;DRIVER;BMC IP;User;Password;MAC 1;NIC2 MAC;Memory (MB);Rack;\r\n" +
			"r1-01 ;IPMI;192.0.2.11;admin;0123;5254.0000.0A01;52 54 00 00 0A 02;65.536;Zürich 1;\r\n;;;;\r\n\r\n# spare;ipmi\r\n" +
			"\u00a0r1-02;Redfish;https://192.0.2.12;root;\"a,b;\"\"c\";52:54:0:0:b:1;N/A;131072,00;Zürich 2\r\n",
		"tabs.txt": "nodeName\tipmi_address\tIPMI User\tdriver_info.ipmi_password\tbmcAddress\tbmc_user\tredfish_password\tMACs\tproperties/memory_mb\textra\n" +
			"r1-01\t192.0.2.11\tadmin\t0123\t\t\t\t\"525400000A01\n52-54-00-00-0A-02\"\t65,536\t\"{\"\"rack\"\": \"\"Zürich 1\"\"}\"\n" +
			"r1-02\t\t\t\thttps://192.0.2.12\troot\t\"a,b;\"\"c\"\t525400-000b01\t131072\t\"{\"\"rack\"\": \"\"Zürich 2\"\"}\"\n",
		"list.json": `[{"name": "r1-01", "driver": "ipmi", "properties": {"memory_mb": 65536}, "extra": {"rack": "Z\u00fcrich 1"},
			"driver_info": {"ipmi_address": "192.0.2.11", "ipmi_username": "admin", "ipmi_password": "0123"}, "ports": ["52:54:00:00:0a:01", {"address": "52:54:00:00:0a:02"}]},
			{"name": "r1-02", "driver": "redfish", "properties": {"memory_mb": 131072}, "extra": {"rack": "Zürich 2"}, "ports": [{"address": "52:54:00:00:0b:01"}],
			"driver_info": {"redfish_address": "https:\/\/192.0.2.12", "redfish_username": "root", "redfish_password": "a,b;\"c"}}]`,
	} {
		got, err := nodefile.Read(name, []byte(text))
		if diff := cmp.Diff(twoNodes, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(nodefile.Entry{}, "Where")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestErrorsNameTheRow(t *testing.T) {
	const header = "Servers\n\nname,driver,mac,notes\n"
	for text, want := range map[string]string{
		header + "a,ipmi,,\"two\nlines\"\n\nb,ipmi,5.254E+11":    `row 6: "5.254E+11" is not a MAC`,
		header + "a,ipmi,192.168.100.200":                        `row 4: "192.168.100.200" is not a MAC`,
		header + "a,ipmi,00:00:00:00:00:00":                      "is not a MAC",
		header + "a,ipmi,525400000001\nb,ipmi,52-54-00-00-00-01": "row 5: the MAC 52:54:00:00:00:01 is already in row 4",
		header + "a,ipmi\na,ipmi\nb c,ipmi":                      "row 5: the name a is already in row 4\nrow 6: name \"b c\" is not valid",
		header + "a,,":                                           "row 4: the driver is missing",
		header + ",ipmi":                                         "row 4: a node needs a name, a UUID",
		header + "a,ipmi,,one,two":                               "row 4: column 5 has a value but no heading",
		header + "a,ipmi,,\"open\nb,ipmi":                        "row 4: a quote is out of place",
		header + strings.Repeat("a b,ipmi\n", 30):                "and 10 more",
		header:                                        "lists no nodes",
		"a,ipmi,52:54:00:00:00:01":                    "no header row",
		"name,driver,pasword\n":                       `row 1: the column "pasword" is unknown; did you mean password?`,
		"name,driver,Root Password\n":                 "is unknown",
		"name,hostname,driver\n":                      `"name" and "hostname" both give name`,
		"name,driver,cpus\na,ipmi,1.5":                `row 2: cpus "1.5" is not a whole number`,
		"ipmi_address,user\n192.0.2.1,a\n192.0.2.1,b": "row 3: the BMC 192.0.2.1 is already in row 2",
		"PK\x03\x04":                                  "save the sheet as CSV",
		"nodes:\n- name: a\n  drvier: ipmi":           `node 1 (a): there is no field "drvier"; did you mean driver?`,
		"nodes:\n- {name: a, driver: ipmi, power_state: power on}": "power_state cannot be set",
		"nodes:\n- {name: a, driver: ipmi, portgroups: [{}]}":      "port groups are not supported",
		"nodes:\n- {name: a, driver: ipmi, traits: [gpu]}":         `trait "gpu" is not valid`,
		"nodes:\n- name: a\n  name: b":                             "line 3",
		"nodes: []\n---\nnodes: [{name: 7, driver: ipmi}, 5]":      "node 2: it must be an object",
		`{"node": []}`: "it takes nodes and chassis",
	} {
		entries, err := nodefile.Read("-", []byte(text))
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) || entries != nil {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestS13ABadByteInMarkedUTF8IsRefusedWithItsRow(t *testing.T) {
	const mark, header = "\xef\xbb\xbf", "name,driver,rack\n"
	for name, c := range map[string]struct{ text, want string }{
		"in a cell":                 {text: header + "a,ipmi,Zürich\nb,ipmi,Z\xfcrich\n", want: "row 3: "},
		"below a cell of two lines": {text: header + "a,ipmi,\"two\nlines\"\nb,ipmi,Z\xfcrich\n", want: "row 3: "},
		"in the title":              {text: "Z\xfcrich\n" + header + "a,ipmi,1\n", want: "row 1: "},
		"in the header":             {text: "Servers\nna\xffme,driver\na,ipmi\n", want: "row 2: "},
		"in YAML":                   {text: "nodes:\n- name: a\n  driver: ipmi\n  extra: {rack: Z\xfcrich}\n", want: "line 4: "},
		"in JSON":                   {text: "[{\"name\": \"a\", \"driver\": \"ipmi\",\n\"extra\": {\"rack\": \"Z\xfcrich\"}}]", want: "line 2: "},
	} {
		t.Run(name, func(t *testing.T) {
			entries, err := nodefile.Read("-", []byte(mark+c.text))
			want := c.want + "a character here is damaged"
			if !errors.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), want) || entries != nil {
				t.Errorf("got %v and %v, want %q", entries, err, want)
			}
		})
	}
}

func TestTheColumnsOfVirtualMedia(t *testing.T) {
	n := onlyNode(t, "name,driver,Boot interface,Ramdisk IP,Ramdisk gateway\na,redfish,redfish-virtual-media,192.0.2.50/24,192.0.2.1\n")
	if address, err := n.StaticAddress(); err != nil || address.KernelParams() != "muster-ip=192.0.2.50/24 muster-gateway=192.0.2.1" {
		t.Errorf("got %+v, %v", n, err)
	}
}
