package nodefile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// refusal returns the error of a file that must be refused with a text.
func refusal(t *testing.T, file, want string) string {
	t.Helper()
	_, err := nodefile.Read("-", []byte(file))
	if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100q: got %.300v, want %q", file, err, want)
	}
	return fmt.Sprint(err)
}

func onlyNode(t *testing.T, file string) node.Node {
	t.Helper()
	entries, err := nodefile.Read("-", []byte(file))
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	return entries[0].Node
}

func sheetWith(heading, cell string) string {
	return "name,driver," + heading + "\na,ipmi," + cell + "\n"
}

const instance = "1be26c0b-03f2-4d2e-ae87-c02d7f33c123"

func TestS07WhatProtectsANodeTakesEffect(t *testing.T) {
	isActive := func(n node.Node) bool { return n.ProvisionState == node.Active }
	inMaintenance := func(n node.Node) bool { return n.Maintenance }
	isProtected := func(n node.Node) bool { return n.Other["protected"] == true }
	for file, holds := range map[string]func(node.Node) bool{
		sheetWith("provision_state", "active"):                           isActive,
		sheetWith("Provisioning State", " Active"):                       isActive,
		sheetWith("provisionState", "ACTIVE"):                            isActive,
		"nodes:\n- {name: a, driver: ipmi, provision_state: Active}":     isActive,
		`[{"name": "a", "driver": "ipmi", "provision_state": "active"}]`: isActive,
		sheetWith("Maintenance", "TRUE"):                                 inMaintenance,
		sheetWith("Maintenance mode?", "yes"):                            inMaintenance,
		sheetWith("is_protected", "1"):                                   isProtected,
		"nodes:\n- {name: a, driver: ipmi, protected: yes}":              isProtected,
		sheetWith("Instance UUID", instance):                             func(n node.Node) bool { return n.InstanceUUID == instance },
		sheetWith("maintenance,Maintenance Reason", "y,fan"):             func(n node.Node) bool { return n.MaintenanceReason == "fan" },
	} {
		if n := onlyNode(t, file); !holds(n) || len(n.Extra) > 0 {
			t.Errorf("%q gave %+v", file, n)
		}
	}
}

func TestS07WhatOnlySeemsToProtectIsRefused(t *testing.T) {
	for heading, cell := range map[string]string{
		"State": "active", "Node status": "In Service", "In use?": "x", "maint": "yes", "Do not touch": "TRUE", "Nova instance": instance,
	} {
		refusal(t, sheetWith(heading, cell), "would only be a note")
	}
	refusal(t, sheetWith("provison_state", "active"), "did you mean provision_state?")
	refusal(t, sheetWith("provision_state", "deployed"), "a machine in service is active")
	refusal(t, sheetWith("provision_state", "inspecting"), "is not enroll")
	refusal(t, sheetWith("maintenance", "perhaps"), "must be true or false")
	refusal(t, "nodes:\n- {name: a, driver: ipmi, provisionState: active}", "did you mean provision_state?")
}

func TestS07OrdinaryNotesStayNotes(t *testing.T) {
	for heading, cell := range map[string]string{
		"State": "Ohio", "extra.status": "active", "Provision date": "May", "Maintenance contract": "yes", "Warranty status": "Active",
	} {
		if n := onlyNode(t, sheetWith(heading, cell)); len(n.Extra) != 1 || n.ProvisionState != "" {
			t.Errorf("%s gave %+v", heading, n)
		}
	}
}

func TestS13DamagedTextIsRefusedWithItsRow(t *testing.T) {
	const damaged = "a character here is damaged"
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return strings.ReplaceAll(encoded, "~\x00", "\x00\xd8") // half a surrogate pair
	}
	refusal(t, "name,driver,password\na,ipmi,pä55\nb,ipmi,p\xe455\n", "row 3: "+damaged)
	refusal(t, "nodes:\n- {name: a, driver: ipmi, extra: {a: ä,\n  b: \xe4}}", "line 3: "+damaged)
	refusal(t, utf16(sheetWith("password", "p~55")), "row 2: "+damaged)
	refusal(t, utf16("[{\"name\": \"a\",\n\"driver\": \"ipmi\", \"owner\": \"p~55\"}]"), "line 2: "+damaged)
	refusal(t, utf16("name,driver,password\na,ipmi,p")+"5", "row 2: "+damaged)
	refusal(t, sheetWith("password", "p\x8155"), "row 2: "+damaged)
	refusal(t, utf16(sheetWith("password", "p55"))[2:], "without a byte-order mark")
}

func TestS27AFileBeyondALimitIsRefusedWithIt(t *testing.T) {
	repeat := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	const yamlNode = "nodes:\n- name: a\n  driver: ipmi\n  extra:\n"
	bomb := yamlNode + "    a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("    a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const tooDeep = "limit of 64 levels"
	for file, want := range map[string]string{
		sheetWith("mac", repeat("5254%08x ", 33_000)):                                     "row 2: the node has more than the limit of 1024 MACs",
		"nodes:\n- {name: a, driver: ipmi, ports: [" + repeat("'5254%08x',", 2000) + "]}": "limit of 1024 MACs",
		sheetWith("traits", repeat("CUSTOM_%d ", 33_000)):                                 "limit of 1024 traits",
		sheetWith(repeat("note%d,", 2000), ""):                                            "limit of 1000 columns",
		sheetWith("rack", strings.Repeat("x", 1<<20)):                                     "limit of 1 MiB",
		sheetWith("extra", `"{""a"": `+nested(9000)+`}"`):                                 tooDeep,
		`[{"name": "a", "driver": "ipmi", "extra": {"a": ` + nested(9000) + `}}]`:         tooDeep,
		nested(20_000):                          tooDeep,
		yamlNode + "    a: " + nested(9000):     tooDeep,
		yamlNode + "    a: &a [*a]":             tooDeep,
		yamlNode + repeat("    k%d: 1\n", 2000): "limit of 1000 keys",
		bomb:                                    "limit of 32 MiB",
		yamlNode + "    a: &a " + strings.Repeat("x", 100_000) + "\n    b: [" + strings.Repeat("*a,", 400) + "]": "limit of 32 MiB",
		"[" + strings.Repeat("0,", 2_000_000) + "0]":                                                             "limit of 2000000 lines and items",
		"[" + strings.Repeat("0,", 200_000) + "0]":                                                               "limit of 200000 nodes",
	} {
		refusal(t, file, want)
	}
}

func TestS29APasswordThatYAMLMisreadsIsRefusedAndNotRepeated(t *testing.T) {
	file := func(password string) string {
		return "nodes:\n- name: a\n  driver: ipmi\n  driver_info:\n    ipmi_password: " + password + "\n    ipmi_username: u\n"
	}
	for _, password := range []string{
		"*hunter2", "&hunter2", "&x:hunter2", "!hunter2", "!!hunter2", "!x hunter2", "!!bool hunter2", "@hunter2", "%hunter2",
		"`hunter2", "#hunter2", "{hunter2}", "[hunter2]", "|hunter2", ">hunter2",
	} {
		if message := refusal(t, file(password), "cannot be read as YAML"); strings.Contains(message, "hunter2") {
			t.Errorf("%s is repeated: %s", password, message)
		}
		if got := onlyNode(t, file("'"+password+"'")).DriverInfo["ipmi_password"]; got != password {
			t.Errorf("in quotes, %s became %v", password, got)
		}
	}
	refusal(t, file("*hunter2"), "line 5: a value begins with *")
	refusal(t, "redfish_address,user\nu:hunter2@bmc.example,a\nu:hunter2@bmc.example,b", "the BMC u:******@bmc.example is already")
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"nodes.csv", "nodes.yaml", "instackenv.json", "bifrost.yml", "metal3.yaml"} {
		f.Add(sample(f, name))
	}
	f.Add(`[{"name": "a", "driver": "ipmi", "provision_state": "active", "traits": ["CUSTOM_A"], "ports": [{"address": "525400000001"}]}]`)
	f.Add("\xff\xfen\x00a\x00m\x00e\x00;\x00m\x00a\x00c\x00\n\x00")
	f.Add("uuid;driver;extra;traits;cpus;Status\n" + instance + ";ipmi;\"{\"\"a\"\":1}\";custom_a;1.024;new\n")
	f.Fuzz(func(t *testing.T, file string) {
		entries, err := nodefile.Read("-", []byte(file))
		if err != nil {
			if !errors.Is(err, fault.Invalid) || !utf8.ValidString(err.Error()) || len(err.Error()) > 64<<10 {
				t.Fatalf("the error is not a short, valid refusal: %.500q", err)
			}
			return
		}
		for _, entry := range entries {
			if _, err := node.FromDocument(entry.Node.Document()); err != nil {
				t.Fatalf("%s was accepted, but cannot be read back: %v", entry.Where, err)
			}
		}
	})
}
