//go:build record

package upgrade_test

import (
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	. "muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/boottest"
	"muster/internal/testenv/needs"
	"muster/internal/testenv/storetest"
)

var record = flag.String("name", "", "store the present format under this name")

// TestRecord adds the present format to the repository. It never overwrites one.
func TestRecord(t *testing.T) {
	stored, histories := filepath.Join("testdata", *record), needs.Checkout("workflows", "testdata", *record)
	check(t, errors.Join(os.MkdirAll("testdata", 0o755), os.Mkdir(stored, 0o755), os.MkdirAll(histories, 0o755)))
	recordStored(t, filepath.Join(stored, "stored.tar.gz"))
	recordInspections(t, histories)
	recordNetworks(t, histories)
}

func recordStored(t *testing.T, archive string) {
	dir, postgres := t.TempDir(), storetest.StartPostgres(t)
	url := postgres.NewDatabase(t)
	populate(t, StartDevIn(t, filepath.Join(dir, "data"), Set(settings...)...), filepath.Join(dir, "data.json"))
	populate(t, StartDev(t, append(settings, "database.url="+url, "database.key_file="+filepath.Join(dir, "data", "keys"))...), filepath.Join(dir, "postgres.json"))
	Run(t, nil, postgres.Program("pg_dump"), "--format=custom", "--no-owner", "--file", filepath.Join(dir, "postgres.dump"), url).OK(t)
	Run(t, nil, needs.Program(t, "tar", "tar"), "--exclude=*.log", "--exclude=*-shm", "-C", dir, "-czf", archive, ".").OK(t)
}

func populate(t *testing.T, d *Dev, repliesFile string) {
	d.API(http.StatusCreated, http.MethodPost, "/v1/rules", `{"actions": [{"action": "set-attribute", "path": "/extra/ruled", "value": "{data[memory_mb]}"}]}`)
	d.Enrol(node.Node{Name: "done", DriverInfo: jsondoc.Object{"ipmi_password": "example"}, Extra: jsondoc.Object{"rack": "r1"}}, doneMAC)
	for _, memoryMB := range []int{131072, 262144} {
		d.Inspect("done", report(doneMAC, memoryMB))
		d.Await("done", run.Finished)
	}
	d.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report(waitingMAC, 1))
	d.Enrol(node.Node{Name: "waiting"}, waitingMAC)
	d.Begin("waiting")
	d.Await("waiting", run.Waiting)
	text, err := json.Marshal(replies(d.Service))
	check(t, errors.Join(err, os.WriteFile(repliesFile, text, 0o644)))
	d.Terminate()
}

// recordInspections takes workflows down each of their paths.
func recordInspections(t *testing.T, dir string) {
	d := StartDev(t, "inspection.timeout=6s", "inspection.power_on_delay=1s", "inspection.repair_period=5s",
		"pxe_filter.driver=dnsmasq", "pxe_filter.hostsdir="+t.TempDir(), "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware",
		"boot.dir="+boottest.Dir(t, ramdisk.X86_64))
	temporal, servers, workflows := Temporal(t, d.Temporal), d.Simulate(sim.Options{Count: 7}), map[string]string{}
	note := func(name, ident string) { workflows[name] = d.Timeline(ident).WorkflowID }
	hang := func(name string, server *sim.Server) string {
		server.SetNeverReport(true)
		uuid := d.EnrolServer(server)
		d.Begin(uuid)
		d.Await(uuid, run.Waiting)
		note(name, uuid)
		return uuid
	}
	hang("timed-out", servers[0])
	d.CLI("abort", hang("aborted", servers[1])).OK(t)
	hang("cancelled", servers[2])
	check(t, temporal.CancelWorkflow(t.Context(), workflows["cancelled"], ""))
	replaced := hang("superseded", servers[3])
	d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+replaced+"?manage_boot=false", nil)
	d.Report(servers[3].Report())
	note("caller-boots", replaced)

	servers[4].SetRefuseBootDevice(true)
	servers[5].SetRamdiskError("no disks")
	for i, name := range []string{"boot-failed", "ramdisk-failed", "finished"} {
		uuid := d.EnrolServer(servers[4+i])
		d.CLI("inspect", uuid, "--wait")
		note(name, uuid)
	}
	last := servers[6].Node().Name
	d.CLI("reapply", last, "--wait").OK(t)
	note("reapplied", last)
	d.ReadBMC(last)
	note("bmc-read", last)
	d.CLI("inspect", last, "--tests", "cpu", "--test-duration", "1s", "--wait").OK(t)
	note("tested", last)
	d.CLI("node", "set", last, "--boot", "virtual-media").OK(t)
	d.CLI("inspect", last, "--wait").OK(t)
	note("virtual-media", last)
	note("discovered", d.Report(report(doneMAC, 65536)))
	d.Provision(last, "manage", node.Manageable)
	d.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+last+"/states/power", `{"target": "power off"}`)
	for _, kind := range []string{"verify", "power", "upkeep"} {
		workflows[kind] = newest(t, temporal, kind)
	}
	save(t, temporal, dir, workflows)
}

func recordNetworks(t *testing.T, dir string) {
	script, state, neutron := needs.Checkout("e2e", "peers", "neutron-peer"), t.TempDir(), FreeAddress(t)
	d := StartDev(t, "neutron.url=http://"+neutron, "neutron.inspection_network=inspection")
	_, port, _ := strings.Cut(neutron, ":")
	Run(t, nil, script, "up", state, "--events-url", d.Baremetal, "--port", port).OK(t)
	defer func() { Run(t, nil, script, "down", state).OK(t) }()
	temporal, workflows := Temporal(t, d.Temporal), map[string]string{}
	d.Enrol(node.Node{Name: "wired", NetworkInterface: "neutron"}, doneMAC)

	d.Inspect("wired", report(doneMAC, 65536))
	d.Await("wired", run.Finished)
	workflows["attached"] = d.Timeline("wired").WorkflowID
	for _, action := range []string{"add-inspection", "remove-inspection"} {
		d.CLI("network", action, "wired", "--wait").OK(t)
		workflows[action] = newest(t, temporal, run.NetworkWorkflow)
	}
	check(t, os.WriteFile(filepath.Join(state, "outcome"), []byte("error"), 0o600))
	d.Begin("wired")
	d.AwaitError("wired")
	workflows["attach-failed"] = d.Timeline("wired").WorkflowID
	d.CLI("network", "add-inspection", "wired", "--wait")
	workflows["add-failed"] = newest(t, temporal, run.NetworkWorkflow)
	save(t, temporal, dir, workflows)
}

// newest returns the ID of the last workflow of a type.
func newest(t *testing.T, temporal client.Client, kind string) (id string) {
	time.Sleep(2 * time.Second) // the index lags
	Eventually(t, "a workflow of type "+kind, func() bool {
		found, err := temporal.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = '" + kind + "'"})
		if err == nil && len(found.Executions) > 0 {
			id = found.Executions[0].Execution.WorkflowId
		}
		return id != ""
	})
	return id
}

func save(t *testing.T, temporal client.Client, dir string, workflows map[string]string) {
	host, err := os.Hostname()
	check(t, err)
	for name, id := range workflows {
		text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(History(t, temporal, id))
		check(t, err)
		anonymous := regexp.MustCompile(`"identity":\s*"[^"]*"`).ReplaceAllString(strings.ReplaceAll(string(text), `"`+host+":", `"worker:`), `"identity":"worker"`)
		check(t, os.WriteFile(filepath.Join(dir, name+".json"), []byte(anonymous+"\n"), 0o644))
	}
}
