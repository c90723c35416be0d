package core_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/inventorytest"
)

// Faults in finding the node are tested case by case in internal/inspection, and those
// in an inventory in internal/hooks. These need the whole service.

var takesAnyReport = []string{
	"inspection.hooks=$all_hooks", "inspection.permit_active=true", "inspection.keep_ports=present",
	"auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware",
}

func TestFaultsFromTheField(t *testing.T) {
	d := StartDev(t, takesAnyReport...)

	parallel(t, d, "F06 a MAC that two machines share", func(t *testing.T, s Service) {
		const shared = "fa:4b:7f:00:00:01"
		macs := map[string]string{"f06-a": "52:54:00:00:06:01", "f06-b": "52:54:00:00:06:02"}
		for name, mac := range macs {
			s.Enrol(named(name), mac)
		}
		for _, order := range [][]string{{"f06-a", "f06-b"}, {"f06-b", "f06-a"}} {
			s.Begin("f06-a")
			s.Begin("f06-b")
			for _, name := range order {
				s.Report(report(t, []string{macs[name], shared}, object{"/inventory/hostname": name}))
				s.Await(name, run.Finished)
				Contains(t, string(s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+name+"/inventory", nil).Body), name)
			}
		}
		Contains(t, s.CLI("show", "f06-b").OK(t), shared+" already exists, on node f06-a")
	})
	parallel(t, d, "F07 the operator sees what the caller does not", func(t *testing.T, s Service) {
		macs := []string{"52:54:00:00:07:01", "52:54:00:00:07:02"}
		s.Enrol(named("f07-a"), macs[0])
		s.Enrol(named("f07-b"), macs[1])
		s.Begin("f07-a")
		s.Begin("f07-b")
		legacy := s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report(t, macs, nil))
		modern := Expect(t, http.StatusNotFound, http.MethodPost, s.Baremetal+"/v1/continue_inspection", report(t, macs, nil))
		if replies := string(legacy.Body) + string(modern.Body); strings.Contains(replies, "f07") || strings.Contains(replies, "52:54") {
			t.Errorf("the caller learnt of nodes: %s", replies)
		}
		Contains(t, s.CLI("refused").OK(t), "f07-a (52:54:00:00:07:01)", "f07-b (52:54:00:00:07:02)")
		s.Await("f07-a", run.Waiting)
		s.Await("f07-b", run.Waiting)
	})
	parallel(t, d, "F21 large logs are kept though processing fails", func(t *testing.T, s Service) {
		const mac = "52:54:00:00:15:01"
		s.Enrol(node.Node{Name: "f21", Properties: object{"root_device": object{"serial": "absent"}}}, mac)
		logs, data := bytes.Repeat([]byte("log "), 2<<20), make([]any, 5000)
		for i := range data {
			data[i] = []any{"disk", fmt.Sprint("sd", i), "size", "500"}
		}
		s.Inspect("f21", report(t, []string{mac}, object{"/logs": base64.StdEncoding.EncodeToString(logs), "/data": data}))
		Contains(t, s.AwaitError("f21"), "absent")
		equal(t, "logs kept whole", bytes.Equal(s.API(http.StatusOK, http.MethodGet, "/v1/introspection/f21/logs", nil).Body, logs), true)
		equal(t, "entries in extra", len(s.Node("f21").Extra), 0)
	})
	parallel(t, d, "F22 a password hash in the report is shown nowhere", func(t *testing.T, s Service) {
		const mac, hash = "52:54:00:00:16:01", "$6$salt$plantedhash"
		s.Enrol(named("f22"), mac)
		s.Inspect("f22", report(t, []string{mac}, object{"/data": []any{[]any{"system", "kernel", "cmdline", "quiet rootpwd=" + hash + " nofb"}}}))
		s.Await("f22", run.Finished)
		shown := d.Output() + string(s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/f22/inventory", nil).Body)
		for _, path := range []string{"data", "data/unprocessed"} {
			body := string(s.API(http.StatusOK, http.MethodGet, "/v1/introspection/f22/"+path, nil).Body)
			Contains(t, body, "quiet rootpwd=****** nofb")
			shown += body
		}
		equal(t, "hash shown", strings.Contains(shown, "plantedhash"), false)
	})
	parallel(t, d, "F27 a report posted many times is processed once", func(t *testing.T, s Service) {
		macs := []string{"52:54:00:00:1b:01", "52:54:00:00:1b:02"}
		uuid := s.Enrol(named("f27"), macs[0])
		s.Begin(uuid)
		var posts sync.WaitGroup
		for range 6 {
			posts.Go(func() { equal(t, "uuid", s.Report(report(t, macs, nil)), uuid) })
		}
		posts.Wait()
		s.Await(uuid, run.Finished)
		before := s.Timeline(uuid)
		equal(t, "uuid", s.Report(report(t, macs, nil)), uuid)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report(t, macs, object{"/inventory/hostname": "other"}))
		equal(t, "change to the timeline", cmp.Diff(before, s.Timeline(uuid)), "")
		steps := map[string]int{}
		for _, event := range before.Events {
			steps[event.Step]++
		}
		equal(t, "reports, applies, power-offs", [3]int{steps["report"], steps["apply"], steps["power-off"]}, [3]int{1, 1, 1})
		equal(t, "ports", len(s.Ports(uuid)), 2)
	})
	parallel(t, d, "F30 a running machine's report changes neither its power nor its ports", func(t *testing.T, s Service) {
		macs := []string{"52:54:00:00:1e:01", "52:54:00:00:1e:02", "52:54:00:00:1e:03"}
		uuid := s.Enrol(named("f30"), macs[1], macs[2])
		s.Provision(uuid, "manage", node.Manageable)
		s.Begin(uuid)
		s.Await(uuid, run.Waiting)
		s.Provision(uuid, "adopt", node.Active)
		before := s.Ports(uuid)
		for _, hostname := range []string{"while waiting", "unasked"} {
			s.Report(report(t, macs[:2], object{"/inventory/hostname": hostname}))
			s.Await(uuid, run.Finished)
			Contains(t, string(s.API(http.StatusOK, http.MethodGet, "/v1/introspection/f30/data", nil).Body), hostname)
		}
		after := s.Ports(uuid)
		before[macs[0]] = after[macs[0]]
		equal(t, "change to the ports", cmp.Diff(before, after), "")
		equal(t, "power", s.Node(uuid).PowerState, node.PowerOn)
	})
}

func TestAReportIsOnlyData(t *testing.T) {
	d := StartDev(t, takesAnyReport...)

	parallel(t, d, "simultaneous reports of a new machine make one node, and junk none", func(t *testing.T, s Service) {
		macs := []string{"52:54:00:00:30:01", "52:54:00:00:30:02"}
		var posts sync.WaitGroup
		for i := range 8 {
			posts.Go(func() {
				body := report(t, macs, object{"/inventory/hostname": fmt.Sprint(i % 2), "/inventory/bmc_address": "192.0.2.48"})
				if reply, err := Try(http.MethodPost, s.Introspection+"/v1/continue", body); err != nil || reply.Status > http.StatusBadRequest {
					t.Errorf("%d %s %v", reply.Status, reply.Body, err)
				}
			})
		}
		posts.Wait()
		for _, junk := range []any{`{}`, `{"inventory": {}}`, `{"inventory": {"bmc_address": "192.0.2.49"}}`, report(t, []string{"52:54:00:00:30:03"}, object{"/error": "no disks"})} {
			s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", junk)
		}
		found := Decode[struct{ Nodes []node.Node }](t, s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes?auto_discovered=True", nil).Body).Nodes
		if len(found) != 1 {
			t.Fatalf("discovered %d nodes", len(found))
		}
		uuid := found[0].UUID
		s.Await(uuid, run.Finished)
		equal(t, "ports", len(s.Ports(uuid)), 2)
		equal(t, "ipmi_address", s.Node(uuid).DriverInfo["ipmi_address"], "192.0.2.48")
		s.Metal(http.StatusBadRequest, http.MethodPatch, "/v1/nodes/"+uuid, `[{"op":"replace","path":"/auto_discovered","value":false}]`)
	})
	parallel(t, d, "text from a report stays text", func(t *testing.T, s Service) {
		const mac, hostile = "52:54:00:00:31:01", "x\x1b[2J\u009b\x00\nlevel=ERROR forged"
		s.Enrol(named("hostile"), mac)
		s.Inspect("hostile", report(t, []string{mac}, object{"/inventory/system_vendor/serial_number": hostile, "/inventory/cpu/model_name": hostile}))
		s.Await("hostile", run.Finished)
		s.Inspect("hostile", report(t, []string{mac}, object{"/error": hostile}))
		s.AwaitError("hostile")
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report(t, []string{mac}, object{"/inventory/system_vendor/serial_number": hostile}))
		shown := d.Output()
		for _, args := range [][]string{{"show", "hostile"}, {"show", "hostile", "-o", "json"}, {"status"}, {"timeline", "hostile"}, {"refused"}} {
			shown += s.CLI(args...).OK(t)
		}
		if strings.ContainsAny(shown, "\x1b\u009b\x00") || strings.Contains(shown, "\nlevel=ERROR forged") {
			t.Errorf("control characters got through:\n%q", shown)
		}
	})
	parallel(t, d, "the inventory is stored as received, and earlier ones are kept", func(t *testing.T, s Service) {
		const body = `{"inventory": {"z": 1.50, "interfaces": [{"name": "e", "mac_address": "52:54:00:00:32:01"}],
			"cpu": {"architecture": "x86_64"}, "disks": [{"name": "/dev/sda", "size": 9007199254740993}]}, "vendor_key": [1e3]}`
		s.Enrol(named("exact"), "52:54:00:00:32:01")
		s.Inspect("exact", body)
		s.Await("exact", run.Finished)
		s.Begin("exact")
		equal(t, "unprocessed data", string(s.API(http.StatusOK, http.MethodGet, "/v1/introspection/exact/data/unprocessed", nil).Body), body)
		Contains(t, string(s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/exact/inventory", nil).Body), "9007199254740993", "1.50", "vendor_key")
		s.API(http.StatusConflict, http.MethodPost, "/v1/introspection/exact/data/unprocessed", nil)
	})
}

func TestRealInventoriesFinishWithAllHooks(t *testing.T) {
	samples := inventorytest.Samples(t)
	d := StartDev(t, "inspection.hooks=$all_hooks", "policies.source=examples")
	for name, body := range samples {
		t.Run(name, func(t *testing.T) {
			s := d.On(t)
			parsed, err := inventory.Parse(body)
			if err != nil {
				t.Fatal(err)
			}
			uuid := s.Enrol(node.Node{}, parsed.MACs()[0])
			s.Inspect(uuid, body)
			s.Await(uuid, run.Finished)
			equal(t, "cpus", s.Node(uuid).Properties["cpus"], any(json.Number(fmt.Sprint(parsed.Inventory.CPU.Count))))
			equal(t, "ports", len(s.Ports(uuid)), len(parsed.MACs()))

			before := s.Node(uuid)
			s.CLI("reapply", uuid, "--wait").OK(t)
			equal(t, "change by reapply", cmp.Diff(before.Properties, s.Node(uuid).Properties), "")
			s.CLI("node", "delete", uuid).OK(t) // two samples are one server
		})
	}
}
