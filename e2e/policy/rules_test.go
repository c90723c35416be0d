package policy

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/api/client"
	"muster/e2e/harness"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/testenv/gittest"
	"muster/internal/testenv/needs"
)

const ruleUUID = "5d1b3a52-0c0e-4a57-8c4b-1f2e3d4c5b6a"

func TestRules(t *testing.T) {
	secrets := gittest.Write(t, t.TempDir(), map[string]string{"bmc": "hunter2\n"})
	dev := harness.StartDev(t, "policies.secrets_dir="+secrets, "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware")
	for name, test := range map[string]func(*testing.T, harness.Service){
		"routes": ruleRoutes, "effects": ruleEffects, "published files": publishedRules, "secret": ruleGivesASecret,
		"Ironic's dialect": ironicRules,
	} {
		t.Run(name, func(t *testing.T) {
			dev.On(t).CLI("rule", "delete", "--all").OK(t)
			test(t, dev.On(t))
		})
	}
	if strings.Contains(dev.Output(), "hunter2") {
		t.Error("the secret is in the log")
	}
}

func ruleRoutes(t *testing.T, s harness.Service) {
	const body = `{"uuid": "` + ruleUUID + `", "conditions": [{"field": "memory_mb", "op": "ge", "value": 4.0}], "actions": [{"action": "fail", "message": "m"}]}`
	const shown = `{"uuid":"` + ruleUUID + `","description":null,"scope":null,"revert":true,` +
		`"conditions":[{"field":"memory_mb","invert":false,"multiple":"any","op":"ge","value":4.0}],"actions":[{"action":"fail","message":"m"}],` +
		`"links":[{"href":"/v1/rules/` + ruleUUID + `","rel":"self"}]}`
	path := "/v1/rules/" + ruleUUID
	equal(t, "no rules", string(s.API(200, "GET", "/v1/rules", nil).Body), `{"rules":[]}`)
	equal(t, "created", string(s.API(201, "POST", "/v1/rules", body).Body), shown)
	equal(t, "stored", string(s.API(200, "GET", path, nil).Body), shown)
	s.API(409, "POST", "/v1/rules", body)
	for _, bad := range []string{``, `{`, `[]`, `{"actions": []}`, `{"uuid": "x", "actions": [{"action": "fail", "message": "m"}]}`} {
		s.API(400, "POST", "/v1/rules", bad)
	}
	other := harness.Decode[client.Rule](t, harness.Expect(t, 200, "POST", s.Introspection+"/v1/rules",
		`{"actions": [{"action": "fail", "message": "m"}]}`, "X-OpenStack-Ironic-Inspector-API-Version: 1.5").Body)

	s.API(200, "PUT", path, strings.Replace(shown, `"description":null`, `"description":"renamed"`, 1))
	s.API(400, "PUT", path, strings.Replace(shown, `"revert":true`, `"revert":false`, 1))
	harness.Contains(t, s.CLI("rule", "list").OK(t), "renamed\n"+other.UUID)
	harness.Contains(t, s.CLI("rule", "show", ruleUUID).OK(t), "condition 1", `"value":4.0`)
	harness.Contains(t, s.CLI("rule", "show", ruleUUID, "--rego").OK(t), `not rule.any(input.data, "memory_mb", "ge", 4.0)`)

	equal(t, "deleting an empty UUID", s.CLI("rule", "delete", "").Status, 1)
	equal(t, "content type", s.API(204, "DELETE", path, nil).Header.Get("Content-Type"), "text/plain")
	for _, method := range []string{"GET", "PUT", "DELETE"} {
		s.API(http.StatusNotFound, method, path, body)
	}
	s.CLI("rule", "delete", other.UUID).OK(t)

	refused := s.CLI("rule", "import", harness.WriteFile(t, "rules.yaml",
		"- actions: [{action: fail, message: fine}]\n- {conditions: [{field: a, op: matches, value: '(?<=a)b'}], actions: [{action: fail, message: m}]}"))
	harness.Contains(t, refused.Stderr, "rule 2: condition 1", "look-behind")
	equal(t, "rules after a refused file", s.CLI("rule", "list", "-o", "json").OK(t), "[]\n")
}

func ruleEffects(t *testing.T, s harness.Service) {
	s.CLI("rule", "import", harness.WriteFile(t, "rule.yaml", `
uuid: `+ruleUUID+`
description: much memory
conditions:
  - {field: "inventory.disks.*.size", op: gt, value: 4}
  - {field: "inventory.interfaces.*.ipv4_address", op: net, value: 192.0.2.0/24}
  - {field: memory_mb, op: ge, value: 65536}
actions:
  - {action: set-capability, name: much-memory, value: wow}
  - {action: append-attribute, key: /extra/matched, value: much-memory}
  - {action: set-attribute, key: /extra/size, value: large, cleanup: small}
  - {action: set-attribute, key: /extra/serial, value: "{data[root_disk][serial]}"}
`)).OK(t)
	m := enrol(s, 1)
	for range 2 {
		n := m.inspected()
		equal(t, "a match", []any{n.Properties["capabilities"], n.Extra}, "[much-memory:wow map[matched:[much-memory] size:large]]")
	}
	harness.Contains(t, s.CLI("timeline", m.name).OK(t), "nothing to change", "/extra/serial is not set, as data[root_disk][serial] is null")

	m.memoryMB = 32768
	n := m.inspected()
	equal(t, "no match", []any{n.Properties["capabilities"], n.Extra}, "[<nil> map[size:small]]")
	harness.Contains(t, s.CLI("policy", "explain", m.name).OK(t), ruleUUID+"  much memory  memory_mb ge 65536  32768", "undone   rule "+ruleUUID+" (much memory)")
}

func publishedRules(t *testing.T, s harness.Service) {
	dir := needs.Shared(t, "cases/rules")
	harness.Contains(t, s.CLI("rule", "import", filepath.Join(dir, "understack-firmware-traits-misindented.yaml")).Stderr, "misindented.yaml:3: not valid YAML")
	for _, name := range []string{"tripleo-profile-matching.json", "tripleo-discovery-by-vendor.json"} {
		s.CLI("rule", "import", filepath.Join(dir, name)).OK(t)
	}
	m := enrol(s, 2)
	equal(t, "capabilities", m.inspected().Properties["capabilities"], "compute_profile:1,control_profile:1")
	m.memoryMB = 2048
	s.Inspect(m.name, m.report())
	harness.Contains(t, s.AwaitError(m.name), "Memory too low, expected at least 4 GiB")

	stranger := s.Report((&machine{name: "n3", mac: "52:54:00:00:00:03", vendor: "HPE", memoryMB: 8192}).report())
	s.Await(stranger, run.Finished)
	equal(t, "a discovered node's user", s.Node(stranger).DriverInfo["ipmi_username"], "admin")
}

func ruleGivesASecret(t *testing.T, s harness.Service) {
	s.API(201, "POST", "/v1/rules", jsondoc.Object{"actions": []any{
		jsondoc.Object{"action": "set-attribute", "path": "driver_info/ipmi_password", "value": jsondoc.Object{"$secret": "bmc"}}}})
	m := enrol(s, 4)
	equal(t, "password", m.inspected().DriverInfo["ipmi_password"], "******")
	harness.Contains(t, s.CLI("policy", "explain", m.name).OK(t), `/driver_info/ipmi_password = "******"`)
}

func ironicRules(t *testing.T, s harness.Service) {
	m := enrol(s, 77)
	m.inspected()
	port := slices.Collect(maps.Values(s.Ports(m.name)))[0]
	const version = "X-OpenStack-Ironic-API-Version: 1.96"
	rules := s.Baremetal + "/v1/inspection_rules"
	harness.Expect(t, http.StatusCreated, "POST", rules, `{"uuid": "`+ruleUUID+`", "actions": [
		{"op": "set-attribute", "args": ["extra.memory", "{inventory[memory][physical_mb]}"]},
		{"op": "set-attribute", "args": ["/driver_info/ipmi_password", {"$secret": "bmc"}]},
		{"op": "set-plugin-data", "args": ["judged.by", "ironic"]},
		{"op": "set-port-attribute", "args": ["`+port.UUID+`", "physical_network", "storage"]}]}`, version)
	defer harness.Expect(t, http.StatusNoContent, "DELETE", rules+"/"+ruleUUID, nil, version)

	candidate := gittest.Write(t, t.TempDir(), map[string]string{"site.inspection-rules.yaml": `
- conditions: [{op: eq, args: [["{plugin_data[judged][by]}", ironic]]}]
  actions: [{op: add-trait, args: [CUSTOM_AFTER_THE_API]}]`})
	harness.Contains(t, s.CLI("policy", "plan", candidate, m.name).OK(t),
		"rule site.inspection-rules.yaml#1", "trait CUSTOM_AFTER_THE_API", "port "+port.UUID+`/physical_network = "storage"`)

	n := m.inspected()
	equal(t, "the node and its port", []any{n.Extra["memory"], n.DriverInfo["ipmi_password"], s.Ports(m.name)[port.Address].PhysicalNetwork},
		[]any{m.memoryMB, "******", "storage"})
	harness.Contains(t, string(s.API(http.StatusOK, "GET", "/v1/introspection/"+m.name+"/data", nil).Body), `"judged":{"by":"ironic"}`)
	harness.Contains(t, s.CLI("policy", "explain", m.name).OK(t), "rule "+ruleUUID, "/extra/memory = ")
}
