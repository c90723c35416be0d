package ironic_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/node"
	"muster/internal/run"
)

// inspectAtInspector has the real ironic-inspector take a report, which it processes before it answers.
func inspectAtInspector(old site, m machine, edits object, status int) {
	old.Begin(m.uuid)
	old.Await(m.uuid, run.Waiting)
	postToInspector(old, m, edits, status)
}

func postToInspector(old site, m machine, edits object, status int) (uuid string) {
	reply := old.API(status, http.MethodPost, "/v1/continue", m.report(edits))
	if status == http.StatusOK {
		uuid = Decode[struct{ UUID string }](old.T, reply.Body).UUID
		old.Await(uuid, run.Finished)
	}
	return uuid
}

// importedSite starts Muster on the settings that it converts from the peer's.
func importedSite(t *testing.T, ironic peer.Ironic) site {
	settings := filepath.Join(t.TempDir(), "muster.yaml")
	for range 2 {
		result := Run(t, nil, Muster(t), "import", "ironic-inspector", "--conf", filepath.Join(ironic.Dir, "inspector.conf"), "--write", settings)
		result.OK(t)
		Contains(t, result.Stderr, "[database] connection has no counterpart")
	}
	dev := StartDevIn(t, t.TempDir(), "--config", settings)
	return site{ironic: ironic, Service: Service{T: t, Introspection: dev.Introspection, Baremetal: ironic.URL}}
}

func testImport(t *testing.T, ironic peer.Ironic) {
	old := site{ironic: ironic, Service: Service{T: t, Introspection: ironic.InspectorURL, Baremetal: ironic.URL}}
	var rules []string
	for _, rule := range []string{
		`{"description": "vendor", "actions": [{"action": "set-attribute", "path": "/extra/vendor", "value": "{data[inventory][system_vendor][manufacturer]}"}]}`,
		`{"conditions": [{"op": "lt", "field": "memory_mb", "value": 1024}], "actions": [{"action": "fail", "message": "too small"}]}`,
		`{"scope": "other", "actions": [{"action": "add-trait", "name": "CUSTOM_OTHER"}]}`,
	} {
		rules = append(rules, "/v1/rules/"+Decode[struct{ UUID string }](t, old.API(http.StatusCreated, http.MethodPost, "/v1/rules", rule).Body).UUID)
	}
	good, small, aborted, waiting, found := old.enrol(node.Node{}), old.enrol(node.Node{}), old.enrol(node.Node{}), old.enrol(node.Node{}), newMachine()
	inspectAtInspector(old, good, object{
		"/inventory/interfaces/0/lldp": fullLLDP, "/data": []any{[]any{"cpu", "logical", "number", "8"}}, "/site": object{"exact": 1<<53 + 1},
	}, http.StatusOK)
	inspectAtInspector(old, small, object{"/inventory/memory/physical_mb": 512}, http.StatusBadRequest)
	found.uuid = postToInspector(old, found, nil, http.StatusOK)
	for _, m := range []machine{aborted, waiting} {
		old.Begin(m.uuid)
		old.Await(m.uuid, run.Waiting)
	}
	Eventually(t, "the abort to be taken", func() bool { // the start holds a lock a little longer
		reply, _ := Try(http.MethodPost, old.Introspection+"/v1/introspection/"+aborted.uuid+"/abort", nil)
		return reply.Status == http.StatusAccepted
	})
	old.AwaitError(aborted.uuid)

	s := importedSite(t, ironic)
	copyAll := func(want ...string) {
		t.Helper()
		Contains(t, s.CLI("import", "ironic-inspector", "--from", old.Introspection).OK(t), want...)
	}
	copyAll("rules: 3 copied", "nodes: 4 copied, 0 unchanged, 1 skipped", waiting.uuid+" skipped: its inspection is under way")
	readsTheSame(t, old, s, rules, good, small, aborted, found)
	Contains(t, s.CLI("fleet", "cabling").OK(t), good.name, "Ethernet1")
	Contains(t, s.CLI("fleet", "find", "input.node.auto_discovered").OK(t), found.uuid)
	for _, command := range [][]string{{"show"}, {"history"}, {"timeline"}, {"policy", "explain"}} {
		s.CLI(append(command, good.name)...).OK(t)
	}

	// The old service goes on until the switch, and a repeat takes what is new.
	postToInspector(old, waiting, nil, http.StatusOK)
	inspectAtInspector(old, small, nil, http.StatusOK)
	copyAll("rules: 0 copied, 3 unchanged", "nodes: 2 copied, 3 unchanged, 0 skipped")
	readsTheSame(t, old, s, rules, small, waiting)

	// Muster then builds on the imported inventory, and a repeat leaves its work alone.
	inspectAtInspector(old, good, nil, http.StatusOK)
	s.inspect(good, object{"/inventory/system_vendor/manufacturer": "Other", "/inventory/memory/physical_mb": 2048})
	equal(t, "what the imported rule set", s.Node(good.uuid).Extra["vendor"], any("Other"))
	Contains(t, s.CLI("diff", good.name).OK(t), "memory")
	copyAll("nodes: 0 copied, 4 unchanged, 1 skipped", "Muster has a later inspection")

	wrongWay := old.CLI("import", "ironic-inspector", "--from", s.Introspection)
	Contains(t, wrongWay.Stderr, "is not Muster")
}

func readsTheSame(t *testing.T, old, s site, paths []string, machines ...machine) {
	t.Helper()
	for _, m := range machines {
		status := "/v1/introspection/" + m.uuid
		paths = append(paths, status, status+"/data", status+"/data/unprocessed")
	}
	ours := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "links" || key == "revert" })
	for _, path := range paths {
		want, err := Try(http.MethodGet, old.Introspection+path, nil)
		check(t, err)
		got := s.API(want.Status, http.MethodGet, path, nil)
		if diff := cmp.Diff(Decode[object](t, want.Body), Decode[object](t, got.Body), ours); want.Status == http.StatusOK && diff != "" {
			t.Errorf("%s (-ironic-inspector +Muster):\n%s", path, diff)
		}
	}
	order := func(s site) string {
		return fmt.Sprint(Decode[struct{ Rules []struct{ UUID string } }](t, s.API(http.StatusOK, http.MethodGet, "/v1/rules", nil).Body))
	}
	equal(t, "the order of the rules", order(s), order(old))
}
