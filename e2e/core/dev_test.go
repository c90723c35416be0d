package core_test

import (
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
)

func TestDemoInspectsTwelveServersAndKeepsServing(t *testing.T) {
	d := StartDevIn(t, t.TempDir(), "--simulate", "12")
	Eventually(t, "the table", func() bool { return strings.Contains(d.Output(), "Still serving") })
	Contains(t, d.Output(), d.Introspection, d.Baremetal, d.UI, "simulated")
	equal(t, "finished rows", len(regexp.MustCompile(`(?m)^sim-\d+ +finished `).FindAllString(d.Output(), -1)), 12)

	Contains(t, d.CLI("show", "sim-011").OK(t), "1024 GiB", "profile:gpu", "CUSTOM_NVME", "tor-", "power off")
	Contains(t, d.CLI("logs", "sim-001").OK(t), "==> ")
	Contains(t, d.CLI("timeline", "sim-001").OK(t), "power-on", "report", "power-off", d.UI)
	Contains(t, d.CLI("inspect", "--all", "--wait", "--at-once", "6").OK(t), "sim-012: finished", "MEMORY")
	Contains(t, d.CLI("reapply", "sim-001", "--wait").OK(t), "sim-001: finished")
	Contains(t, string(Expect(t, http.StatusOK, http.MethodGet, d.UI, nil).Body), "<html")

	before := d.Status("sim-005")
	equal(t, "exit status after SIGTERM", d.Terminate(), 0)
	d.Restart()
	Eventually(t, "the second table", func() bool { return strings.Count(d.Output(), "Still serving") == 2 })
	equal(t, "start of the kept run", d.Status("sim-005").StartedAt, before.StartedAt)
	d.CLI("inspect", "sim-005", "--wait").OK(t)
}

func TestRealAgentsFinishAnInspection(t *testing.T) {
	d := StartDev(t, "inspection.hooks=$default_hooks,memory")

	uuid := d.Enrol(named("captured"), capturedMAC)
	d.Begin("captured")
	d.Await("captured", run.Waiting)
	equal(t, "the reply's uuid", d.Report(captured(t)), uuid)
	d.Await("captured", run.Finished)
	equal(t, "memory_mb", d.Node("captured").Properties["memory_mb"], Decode[any](t, "24576"))

	agent := Build(t, "./cmd/muster-agent")
	own, err := inventory.Parse([]byte(Run(t, nil, agent).OK(t)))
	if err != nil || len(own.MACs()) == 0 {
		t.Fatalf("the agent found no NIC: %v", err)
	}
	d.CLI("node", "add", "this-machine", "--driver", "fake-hardware", "--mac", own.MACs()[0]).OK(t)
	d.CLI("inspect", "this-machine").OK(t)
	d.Await("this-machine", run.Waiting)
	Run(t, nil, agent, "--url", d.Introspection+"/v1/continue").OK(t)
	d.Await("this-machine", run.Finished)
	Contains(t, d.CLI("show", "this-machine").OK(t), own.Inventory.CPU.ModelName, own.MACs()[0])

	d.CLI("node", "delete", "this-machine").OK(t)
	if list := d.CLI("node", "list").OK(t); strings.Contains(list, "this-machine") || !strings.Contains(list, "captured") {
		t.Errorf("after the deletion:\n%s", list)
	}
}

func TestBurstOf300(t *testing.T) {
	d := StartDev(t, "inspection.hooks=$default_hooks,memory", "log.level=warn")
	Burst(t, d.Service, 300)
	Burst(t, d.Service, 300, "--via-ironic")
}

func TestKillKeepsWaitingRunsAndTheirDeadlines(t *testing.T) {
	d := StartDev(t, "inspection.timeout=10m")
	d.Enrol(named("patient"), capturedMAC)
	d.Begin("patient")
	d.Await("patient", run.Waiting)
	patientDeadline := *d.Timeline("patient").Deadline

	d.Argv = append(d.Argv, Set("inspection.timeout=8s")...)
	d.Restart()
	d.Enrol(named("doomed"), "52:54:00:00:05:02")
	d.Begin("doomed")
	d.Await("doomed", run.Waiting)
	doomedDeadline := *d.Timeline("doomed").Deadline

	// If a restart began the wait anew, this run would not end for an hour.
	d.Argv = append(d.Argv, Set("inspection.timeout=1h")...)
	d.Restart()
	Contains(t, d.AwaitError("doomed"), "Introspection timeout after 8s")
	equal(t, "deadline", *d.Timeline("doomed").Deadline, doomedDeadline)
	if time.Now().Before(doomedDeadline) {
		t.Error("the run timed out before its deadline")
	}
	equal(t, "power", d.Node("doomed").PowerState, node.PowerOff)

	equal(t, "deadline", *d.Timeline("patient").Deadline, patientDeadline)
	d.Report(captured(t))
	d.Await("patient", run.Finished)
}

func TestStartUpProblemsGetOneLine(t *testing.T) {
	running := StartDev(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	inUse := func(key string) []string { return Set(key + "=" + taken.Addr().String()) }

	for name, c := range map[string]struct{ flags, want []string }{
		"introspection port": {inUse("api.introspection_listen"), []string{"in use", "--set api.introspection_listen="}},
		"bare metal port":    {inUse("api.baremetal_listen"), []string{"in use", "--set api.baremetal_listen="}},
		"temporal port":      {inUse("temporal.address"), []string{"in use", "--set temporal.address="}},
		"ui port":            {inUse("temporal.ui_listen"), []string{"in use", "--set temporal.ui_listen="}},
		"unknown setting":    {Set("inspection.timout=1m"), []string{"did you mean inspection.timeout"}},
		"bad value":          {Set("inspection.timeout=soon"), []string{"inspection.timeout", "15m"}},
		"unknown hook":       {Set("inspection.hooks=memroy"), []string{"memroy", "memory"}},
		"unknown driver":     {Set("auto_discovery.enabled=true", "auto_discovery.driver=ilo"), []string{"auto_discovery.driver", "redfish"}},
		"broken policy":      {Set("policies.source=" + policyDir(t, "package muster.x\nfail contains")), []string{"site.rego"}},
		"open to all":        {Set("api.baremetal_listen=0.0.0.0:6385"), []string{"auth.allow_unauthenticated"}},
		"unwritable":         {[]string{"--data", filepath.Join(WriteFile(t, "file", ""), "data")}, []string{"cannot write", "--data"}},
		"second dev":         {[]string{"--data", running.Dir}, []string{"another muster dev", "--data"}},
	} {
		t.Run(name, func(t *testing.T) {
			argv := append([]string{Muster(t), "dev", "--data", t.TempDir()}, Set("api.introspection_listen=127.0.0.1:0",
				"api.baremetal_listen=127.0.0.1:0", "temporal.address=127.0.0.1:0", "temporal.ui_listen=127.0.0.1:0")...)
			p := Start(t, append(argv, c.flags...)...)
			equal(t, "exit status", p.Wait(), 1)
			equal(t, "lines", strings.Count(p.Output(), "\n"), 1)
			Contains(t, p.Output(), c.want...)
		})
	}
}
