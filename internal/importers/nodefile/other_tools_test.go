package nodefile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/importers/nodefile"
)

// summaries writes each node of a file as its name, driver, driver_info and MACs.
func summaries(t *testing.T, file string) (nodes []string) {
	t.Helper()
	entries, err := nodefile.Read("-", []byte(file))
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	for _, e := range entries {
		summary := fmt.Sprint(e.Node.Name, " ", e.Node.Driver, " ", e.Node.DriverInfo)
		for _, port := range e.Ports {
			summary += " " + port.Address
		}
		nodes = append(nodes, summary)
	}
	return nodes
}

func expectNodes(t *testing.T, file string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, summaries(t, file)); diff != "" {
		t.Errorf("%.200q (-want +got):\n%s", file, diff)
	}
}

func expectJSON(t *testing.T, got any, want string) {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(got); err != nil || strings.TrimSpace(text.String()) != want {
		t.Errorf("got %s (%v), want %s", text.String(), err, want)
	}
}

func TestF46ABMCsMACIsNoPort(t *testing.T) {
	sheet := func(heading string) string {
		return sheetWith("mac_port0,mac_port1,"+heading, "52:54:00:00:00:01,52:54:00:00:00:02,52:54:00:00:00:bc")
	}
	const twoPorts = "a ipmi map[] 52:54:00:00:00:01 52:54:00:00:00:02"
	for _, heading := range []string{
		"mac_ipmi", "MAC (iDRAC9)", "XCC MAC", "IMM2 MAC Address", "cimcMac", "iRMC MAC", "MAC iLO 5", "Server BMC MAC", "iLoMac",
		"Out-of-band MAC", "Lights Out MAC", "iBMC MAC", "ILOM MAC", "Switch MAC",
	} {
		expectNodes(t, sheet(heading), twoPorts)
		if extra := onlyNode(t, sheet(heading)).Extra; len(extra) != 1 {
			t.Errorf("%s is not kept as a note: %v", heading, extra)
		}
	}
	for _, heading := range []string{"LOM1 MAC", "Rack uplink MAC", "silo MAC", "PXE MAC (management network)"} {
		expectNodes(t, sheet(heading), twoPorts+" 52:54:00:00:00:bc")
	}
}

func TestF47OtherToolsNodeFiles(t *testing.T) {
	for _, name := range []string{"instackenv.json", "bifrost.yml", "metal3.yaml"} {
		expectNodes(t, sample(t, name),
			"r1-01 ipmi map[ipmi_address:192.0.2.11 ipmi_password:0123 ipmi_username:admin] 52:54:00:00:0a:01",
			`r1-02 redfish map[redfish_address:https://192.0.2.12 redfish_password:a,b;"c redfish_system_id:/redfish/v1/Systems/1 `+
				"redfish_username:root redfish_verify_ca:false] 52:54:00:00:0b:01")
	}
	for name, extra := range map[string]string{"instackenv.json": `{}`, "bifrost.yml": `{"ipv4_address":"198.51.100.11"}`} {
		n := onlyNode(t, sample(t, name))
		expectJSON(t, n.Properties, `{"capabilities":"profile:compute,boot_mode:uefi","cpu_arch":"x86_64","cpus":8,"local_gb":400,"memory_mb":65536}`)
		expectJSON(t, n.Extra, extra)
	}
}

func TestF47TripleOInOtherForms(t *testing.T) {
	const yaml = "nodes:\n- {name: a, pm_type: idrac, pm_addr: 192.0.2.1, pm_user: root, pm_password: 1234, mac: '52:54:00:00:00:01', cpu: '',\n" +
		"   ports: [{address: '52:54:00:00:00:01', physical_network: ctlplane}], capabilities: {node: c-0}, root_device: {serial: S}, rack: R1}"
	expectNodes(t, yaml, "a redfish map[redfish_address:192.0.2.1 redfish_password:1234 redfish_username:root] 52:54:00:00:00:01")
	expectJSON(t, onlyNode(t, yaml).Properties, `{"capabilities":"node:c-0","root_device":{"serial":"S"}}`)
	expectJSON(t, onlyNode(t, yaml).Extra, `{"rack":"R1"}`)
	expectNodes(t, `[{"pm_addr": "192.0.2.1", "pm_port": 6230}]`, " ipmi map[ipmi_address:192.0.2.1 ipmi_port:6230]")

	refusal(t, `[{"name": "a", "pm_type": "ipmi", "pm_pasword": "x"}]`, `node 1 (a): there is no field "pm_pasword"; did you mean pm_password?`)
	refusal(t, `[{"name": "a", "pm_type": "ipmi", "root_password": "x"}]`, "looks like a secret")
	refusal(t, `[{"name": "a", "pm_type": "ipmi", "status": "active"}]`, "would only be a note")
	refusal(t, `[{"name": "a", "pm_type": "ipmi", "memory": "64G"}]`, `"64G" is not a whole number`)
	refusal(t, `[{"name": "a", "pm_type": "ipmi", "mac": ["52:54"]}]`, "is not a MAC")
}

func TestF47BifrostInOtherForms(t *testing.T) {
	const file = `{"a": {"uuid": "` + instance + `", "driver": "ilo", "maintenance": true, "nics": [{"mac": "52:54:00:00:00:01"}, {"mac": "52:54:00:00:00:02"}],
		"driver_info": {"ilo_address": "192.0.2.1", "ilo_username": "u", "ilo_password": "p"}, "ipv4_address": "198.51.100.1", "extra": {"rack": "R1"}}}`
	expectNodes(t, file, "a redfish map[redfish_address:192.0.2.1 redfish_password:p redfish_username:u] 52:54:00:00:00:01 52:54:00:00:00:02")
	n := onlyNode(t, file)
	expectJSON(t, []any{n.UUID, n.Maintenance, n.Extra}, `["`+instance+`",true,{"ipv4_address":"198.51.100.1","rack":"R1"}]`)

	refusal(t, "a:\n  driver: ipmi\n  nics: [{address: x}]", "node 1 (a): each of nics must have a mac")
	refusal(t, "a:\n  driver: ipmi\nb: 7", "node 2: it must be an object")
}

func TestF47Metal3InOtherForms(t *testing.T) {
	host := func(spec string) string {
		return `{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Namespace"},
			{"kind": "BareMetalHost", "metadata": {"name": "a", "namespace": "x"}, "spec": {` + spec + `}},
			{"kind": "Secret", "metadata": {"name": "elsewhere", "namespace": "y"}, "stringData": {"username": "u", "password": "p"}},
			{"kind": "Secret", "metadata": {"name": "plain", "namespace": "x"}, "data": {"username": "dQ==", "password": "hunter2!"}}]}`
	}
	for address, want := range map[string]string{
		"192.0.2.1:6230": "ipmi map[ipmi_address:192.0.2.1 ipmi_port:6230]",
		"ipmi://[2001:db8::1]?privilegelevel=OPERATOR":                      "ipmi map[ipmi_address:2001:db8::1 ipmi_priv_level:OPERATOR]",
		"idrac-virtualmedia+http://bmc.example:8000/redfish/v1/Systems/S.1": "redfish map[redfish_address:http://bmc.example:8000 redfish_system_id:/redfish/v1/Systems/S.1]",
		"ilo5://[2001:db8::1]": "redfish map[redfish_address:https://[2001:db8::1]]",
		"":                     "fake-hardware map[]",
	} {
		expectNodes(t, host(fmt.Sprintf(`"bmc": {"address": %q}`, address)), "a "+want)
	}
	expectJSON(t, onlyNode(t, host(`"bootMode": "legacy", "rootDeviceHints": {"deviceName": "/dev/disk/by-path/p", "minSizeGigabytes": 400, "model": "PM9"}`)).Properties,
		`{"capabilities":"boot_mode:bios","root_device":{"by_path":"s== /dev/disk/by-path/p","model":"<in> PM9","size":">= 400"}}`)
	for spec, want := range map[string]string{
		`"online": true`: `""`, `"externallyProvisioned": true`: `"active"`, `"consumerRef": {"name": "m"}`: `"active"`,
		`}, "status": {"provisioning": {"state": "provisioned"}`: `"active"`,
	} {
		expectJSON(t, onlyNode(t, host(spec)).ProvisionState, want)
	}

	refusal(t, host(`"bmc": {"address": "bmc", "credentialsName": "elsewhere"}`), `node 1 (a): the file has no Secret named "elsewhere"`)
	refusal(t, host(`"bmc": {"address": "amt://bmc"}`), `the scheme "amt"`)
	for spec, want := range map[string]string{
		`"bmc": {"address": "bmc", "credentialsName": "plain"}`: "is not text in base64", `"bmc": {"address": "ipmi://u:hunter2@[bmc"}`: "is not a URL",
	} {
		if message := refusal(t, host(spec), want); strings.Contains(message, "hunter2") {
			t.Errorf("the password is repeated: %s", message)
		}
	}
}

func TestF48AnAddressWithAPrefixLength(t *testing.T) {
	const netBox = "Name,Tenant,Site,Location,Rack,Role,Manufacturer,Type,IP Address,ID,Serial number,Position,OOB IP,Driver\n" +
		"a,,Zurich,,R1,Server,Acme,R1,198.51.100.18/24,7,S1,12.0,192.0.2.18/24,ipmi\n"
	expectNodes(t, netBox, "a ipmi map[ipmi_address:192.0.2.18]")
	expectNodes(t, sheetWith("ipmi_address", "192.0.2.18/255.255.255.0"), "a ipmi map[ipmi_address:192.0.2.18]")
	for written, want := range map[string]string{"2001:db8::18/64": "2001:db8::18", "192.0.2.18/redfish/v1": "192.0.2.18/redfish/v1"} {
		expectNodes(t, "nodes:\n- {name: a, driver: redfish, driver_info: {redfish_address: '"+written+"'}}", "a redfish map[redfish_address:"+want+"]")
	}
}
