package ironic_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // for Ironic's own database

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/inspection/history"
	"muster/internal/inspection/report"
	"muster/internal/node"
	"muster/internal/run"
)

var following = []string{"ironic.follow=true", "ironic.follow_period=1s"}

// followingSite is a Muster that only follows an Ironic, which inspects with the real ironic-inspector.
type followingSite struct {
	site
	dev *Dev
}

func startFollowing(t *testing.T, ironic peer.Ironic, settings ...string) followingSite {
	policies := filepath.Dir(WriteFile(t, "order.expect.yaml", "where: [model=R1]\ndisks:\n  - {count: 1, size: 100 GiB}\n"))
	check(t, os.WriteFile(filepath.Join(policies, "site.rego"), []byte("package muster.site\n\ntraits contains \"CUSTOM_SEEN\"\n"), 0o600))
	s := followingSite{site: site{ironic: ironic, relay: startRelay(t, ironic.URL)}}
	settings = append(settings, "ironic.url="+s.relay.URL, "ironic.forget_period=0", "policies.source="+policies)
	s.dev = StartDev(t, append(settings, following...)...)
	s.Service = Service{T: t, Introspection: s.dev.Introspection, Baremetal: ironic.URL}
	return s
}

// inspectInIronic has Ironic inspect machines, which report to the introspection API of by.
func inspectInIronic(by site, edits object, machines ...machine) {
	by.T.Helper()
	for _, m := range machines {
		by.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+m.uuid+"/states/provision", object{"target": "inspect"})
	}
	for _, m := range machines {
		by.awaitWaiting(m)
		by.awaitProvision(m, node.InspectWait)
		if _, err := Try(http.MethodPost, by.Introspection+"/v1/continue", m.report(edits), "Content-Type: application/json"); err != nil {
			by.T.Fatal(err)
		}
	}
	for _, m := range machines {
		Eventually(by.T, "Ironic to end the inspection of "+m.name, func() bool {
			n := by.Node(m.uuid)
			return n.ProvisionState != node.InspectWait && n.Text("reservation") == ""
		})
	}
}

// runsOf is empty for a node that Muster has not heard of.
func (s site) runsOf(m machine) []history.PastRun {
	s.T.Helper()
	reply, err := Try(http.MethodGet, s.Introspection+"/v1/introspection/"+m.uuid+"/history", nil)
	if err != nil {
		s.T.Fatal(err)
	}
	return Decode[history.History](s.T, reply.Body).Runs
}

// awaitRuns waits until a node has so many runs, and the newest has ended.
func (s site) awaitRuns(m machine, count int) history.PastRun {
	s.T.Helper()
	var runs []history.PastRun
	Eventually(s.T, "the runs of "+m.name, func() bool {
		runs = s.runsOf(m)
		return len(runs) >= count && (runs[0].State == run.Finished || runs[0].State == run.Errored)
	})
	if len(runs) != count {
		s.T.Fatalf("%s has %d runs, want %d: %+v", m.name, len(runs), count, runs)
	}
	return runs[0]
}

// awaitPasses returns once at least one whole pass has been made since it was called.
func (s site) awaitPasses() {
	const listing = "GET /v1/nodes?fields=uuid%2Cprovision_state%2Cprovision_updated_at%2Cinspection_finished_at%2Creservation"
	passes := func() int { return s.relay.count(listing) - s.relay.count(listing+"&marker=") }
	before := passes()
	Eventually(s.T, "two more passes", func() bool { return passes() >= before+2 })
}

func (s site) verdictOf(m machine) report.Node {
	return Decode[report.Node](s.T, s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+m.uuid+"/verdict", nil).Body)
}

func execIn(t *testing.T, database, statement string, args ...any) {
	db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(30000)")
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement, args...)
	check(t, err)
}

func TestFollowingIronic(t *testing.T) {
	t.Parallel()
	ironic := peer.StartIronic(t, peer.Options{Inspector: true, IronicConf: "[api]\nmax_limit = 20"})
	inspector := site{Service: Service{T: t, Introspection: ironic.InspectorURL, Baremetal: ironic.URL}}
	machines := make([]machine, 30)
	for i := range machines {
		machines[i] = inspector.manageable(node.Node{})
	}
	inspectInIronic(inspector, nil, machines[:15]...)

	// Muster is killed in the middle of a pass, and Ironic goes on inspecting meanwhile.
	s := startFollowing(t, ironic)
	arrived, release := s.relay.hold(t, "GET /v1/nodes/"+machines[15].uuid+"/inventory")
	inspectInIronic(inspector, nil, machines[15:23]...)
	<-arrived
	s.dev.Kill()
	release()
	inspectInIronic(inspector, nil, machines[23:]...)
	s.dev.Restart()
	for _, m := range machines {
		equal(t, "state", s.awaitRuns(m, 1).State, run.Finished)
	}

	s.awaitPasses()
	callsForNodes := s.relay.count("GET /v1/nodes/")
	s.awaitPasses()
	equal(t, "calls for single nodes in a pass with nothing new", s.relay.count("GET /v1/nodes/"), callsForNodes)
	for _, m := range machines {
		equal(t, "kind", s.awaitRuns(m, 1).Kind, run.Followed)
		equal(t, "verdict", string(s.verdictOf(m).Verdict), "pass")
	}

	changed, failed, twice := machines[0], machines[1], machines[2]
	// Ironic 21.4 adds a second inventory to a node's first, and can then show neither.
	execIn(t, filepath.Join(ironic.Dir, "ironic.db"), "DELETE FROM node_inventory WHERE node_id = (SELECT id FROM nodes WHERE uuid = ?)", changed.uuid)
	// Ironic may poll before its start has arrived, and would take ironic-inspector's last result for the new one.
	execIn(t, filepath.Join(ironic.Dir, "inspector.db"), "DELETE FROM nodes")
	Expect(t, http.StatusCreated, http.MethodPost, ironic.InspectorURL+"/v1/rules", `{
		"conditions": [{"op": "eq", "field": "node://name", "value": "`+failed.name+`"}],
		"actions": [{"action": "fail", "message": "the disk is on fire"}]}`, "Content-Type: application/json")
	smaller := object{"name": "/dev/sda", "size": 50 << 30, "serial": "another"}
	inspectInIronic(inspector, object{"/inventory/disks": []any{smaller}, "/root_disk": smaller}, changed, failed, twice)

	equal(t, "state", s.awaitRuns(changed, 2).State, run.Finished)
	Contains(t, s.CLI("diff", changed.name).Stdout, changed.name, "another")
	equal(t, "verdict", string(s.verdictOf(changed).Verdict), "fail")
	Contains(t, s.CLI("report").Stdout, changed.name, "disk")
	Contains(t, *s.awaitRuns(failed, 2).Error, "Ironic's inspection failed", "the disk is on fire")
	Contains(t, *s.awaitRuns(twice, 2).Error, "inspected twice")

	s.CLI("reapply", changed.name).OK(t)
	s.awaitRuns(changed, 3)
	Contains(t, s.CLI("timeline", changed.name).OK(t), "ironic.follow_effects is off")
	reads, writes := callsFromRelay(t, ironic)
	if reads < len(machines) || len(writes) > 0 {
		t.Errorf("Ironic's log has %d reads from Muster, and these writes: %q", reads, writes)
	}
	s.dev.Kill()

	t.Run("with effects", func(t *testing.T) {
		s := startFollowing(t, ironic, "ironic.follow_effects=true")
		m := machines[3]
		equal(t, "state", s.awaitRuns(m, 1).State, run.Finished)
		equal(t, "traits", s.Node(m.uuid).Traits, []string{"CUSTOM_SEEN"})
		equal(t, "changes to nodes", s.relay.count("PATCH "), 0)
		equal(t, "new ports", s.relay.count("POST "), 0)
	})
}

// The relay adds X-Forwarded-For, so Ironic logs two addresses for each of Muster's calls.
var relayedCall = regexp.MustCompile(`127\.0\.0\.1,127\.0\.0\.1 "([^"]*)"`)

func callsFromRelay(t *testing.T, ironic peer.Ironic) (reads int, writes []string) {
	log, err := os.ReadFile(filepath.Join(ironic.Dir, "ironic.log"))
	check(t, err)
	for _, match := range relayedCall.FindAllStringSubmatch(string(log), -1) {
		if strings.HasPrefix(match[1], "GET ") {
			reads++
		} else {
			writes = append(writes, match[1])
		}
	}
	return reads, writes
}

// testFollowingOurOwn is for a site that Ironic drives, and that follows Ironic too.
func testFollowingOurOwn(t *testing.T, s site) {
	m := s.manageable(node.Node{})
	inspectInIronic(s, nil, m)
	Eventually(t, "Muster to look at the inspection", func() bool { return s.relay.count("GET /v1/nodes/"+m.uuid+"/inventory") > 0 })
	s.awaitPasses()
	equal(t, "kind", s.awaitRuns(m, 1).Kind, run.Inspection)
}

// testFollowingAsAReader uses Ironic's fake inspect interface, which stores no inventory.
func testFollowingAsAReader(t *testing.T, ironic peer.Ironic, keystone peer.Keystone) {
	asAdmin := []string{"X-Auth-Token: " + keystone.Token(t, "admin", ""), "X-OpenStack-Ironic-API-Version: 1.82", "Content-Type: application/json"}
	created := Expect(t, http.StatusCreated, http.MethodPost, ironic.URL+"/v1/nodes", object{"driver": "fake-hardware", "inspect_interface": "fake"}, asAdmin...)
	m := machine{uuid: Decode[struct{ UUID string }](t, created.Body).UUID}
	for _, verb := range []string{"manage", "inspect"} {
		Eventually(t, "Ironic to take the verb "+verb, func() bool {
			reply, _ := Try(http.MethodPut, ironic.URL+"/v1/nodes/"+m.uuid+"/states/provision", object{"target": verb}, asAdmin...)
			return reply.Status == http.StatusAccepted
		})
	}
	clouds := WriteFile(t, "clouds.yaml", fmt.Sprintf(
		"clouds: {site: {auth: {auth_url: %q, username: reader, password: %s, user_domain_name: Default, system_scope: all}}}", keystone.URL, peer.Password))
	d := StartDev(t, append([]string{"ironic.url=" + ironic.URL, "ironic.cloud=site", "ironic.clouds_file=" + clouds}, following...)...)
	defer d.Kill()
	Contains(t, *site{Service: d.Service}.awaitRuns(m, 1).Error, "Ironic stores no inventory")
}
