package production_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/needs"
)

func TestTopology(t *testing.T) {
	top := StartTopology(t, "log.level=debug", "log.format=json", "inspection.power_on_delay=1s", "retention.runs_per_node=1", "retention.period=2s", "policies.source=examples")
	servers := top.Simulate(sim.Options{Count: 23})
	for _, server := range servers {
		top.EnrolServer(server)
	}
	t.Run("two workers keep the gap between power-ons", func(t *testing.T) { testPowerOnGap(t, top.On(t), servers[3:]) })
	t.Run("reports are accepted while Temporal and all workers are down", func(t *testing.T) { testOutage(t, top, servers[0]) })
	t.Run("the retention schedule removes old runs", func(t *testing.T) {
		s, name := top.On(t), servers[0].Node().Name
		first := s.Timeline(name).Run
		s.CLI("reapply", name, "--wait").OK(t)
		Eventually(t, "the first run to go", func() bool { return s.CLI("timeline", name, "--run", first).Status != 0 })
		s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+name+"/inventory", nil)
	})
	t.Run("metrics and logs", func(t *testing.T) {
		var metrics, logs string
		revision := Decode[struct{ Revision string }](t, top.On(t).API(http.StatusOK, http.MethodGet, "/v1/policies", nil).Body).Revision
		for _, name := range []string{"sim-004", "sim-005", "sim-006", "sim-007"} { // whichever worker judged it
			Contains(t, fmt.Sprint(top.On(t).Timeline(name).Events), "policy revision "+revision)
		}
		for _, member := range slices.Concat(top.APIs, top.Workers) {
			metrics += string(Expect(t, http.StatusOK, http.MethodGet, member.URL+"/metrics", nil).Body)
			logs += member.Output()
		}
		Contains(t, metrics, `muster_runs{state="finished"} 21`, `muster_state_seconds_count{state="waiting"}`, "muster_runs_ended_total", "muster_http_request_seconds",
			"muster_policy_source_failing 0", fmt.Sprintf("muster_policy_revision{revision=%q} 1", revision))
		Contains(t, logs, fmt.Sprintf(`"msg":"inspection finished","node":"sim-004","run":%q`, top.Timeline("sim-004").Run))
	})
	t.Run("the BMC password is nowhere", func(t *testing.T) { testNoPassword(t, top, servers[1], servers[2]) })
	t.Run("the key rotates under a running service", func(t *testing.T) { testKeyRotation(t, top, servers[3]) })
}

func testPowerOnGap(t *testing.T, s Service, servers []*sim.Server) {
	args := []string{"inspect", "--wait"}
	for _, server := range servers {
		args = append(args, server.Node().Name)
	}
	s.CLI(args...).OK(t)
	var times []time.Time
	for _, server := range servers {
		times = append(times, server.PowerOnTimes()...)
	}
	slices.SortFunc(times, time.Time.Compare)
	least := time.Hour
	for i := 1; i < len(times); i++ {
		least = min(least, times[i].Sub(times[i-1]))
	}
	if t.Logf("%d power-ons in %s, at least %s apart", len(times), times[len(times)-1].Sub(times[0]), least); len(times) != 20 || least < 900*time.Millisecond {
		t.Fail()
	}
}

func testOutage(t *testing.T, top *Topology, server *sim.Server) {
	s, name := top.On(t), server.Node().Name
	server.SetNeverReport(true)
	s.Begin(name)
	s.Await(name, run.Waiting)
	down := append([]*Member{top.Temporal}, top.Workers...)
	for _, member := range down {
		member.Kill()
	}
	s.Report(server.Report())
	s.Await(name, run.Processing)
	Contains(t, string(Expect(t, http.StatusServiceUnavailable, http.MethodGet, top.APIs[0].URL+"/readyz", nil).Body), `"temporal":false`)

	// The API that took the report dies too, before it can pass it on.
	for _, member := range top.APIs {
		member.Kill()
	}
	for _, member := range slices.Concat(top.Workers, top.APIs, down[:1]) {
		member.Start()
	}
	for _, member := range append(top.APIs, top.HAProxy) {
		AwaitReady(t, member.Process, member.URL)
	}
	Eventually(t, "HAProxy to find the APIs", func() bool { _, err := Try(http.MethodGet, s.Baremetal, nil); return err == nil })
	s.Await(name, run.Finished)
	if server.Power() != node.PowerOff {
		t.Error("the machine is still on")
	}
}

func testNoPassword(t *testing.T, top *Topology, good, refused *sim.Server) {
	const wrong = "planted-wrong-password"
	s, places := top.On(t), map[string]string{}
	places["replies"] = string(s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+refused.Node().Name,
		`[{"op":"replace","path":"/driver_info/redfish_password","value":"`+wrong+`"}]`).Body)
	for _, name := range []string{good.Node().Name, refused.Node().Name} {
		s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+name+"/states/power", `{"target":"power off"}`)
		result := s.CLI("inspect", name, "--wait", "-o", "json")
		places["replies"] += result.Stdout + result.Stderr
		for _, url := range []string{"/v1/nodes/detail", "/v1/nodes/" + name + "/validate", "/v1/nodes/" + name + "/management/boot_device", "/v1/nodes/" + name + "/inventory"} {
			reply, err := Try(http.MethodGet, s.Baremetal+url, nil)
			check(t, err)
			places["replies"] += string(reply.Body)
		}
		for _, command := range [][]string{{"timeline"}, {"show"}, {"history"}, {"policy", "explain"}} {
			result := s.CLI(append(command, name, "-o", "json")...)
			places["replies"] += result.Stdout + result.Stderr
		}
	}
	for _, member := range slices.Concat(top.APIs, top.Workers, []*Member{top.Temporal}) {
		places["logs"] += member.Output()
	}
	places["database"] = Run(t, nil, top.Postgres.Program("pg_dump"), top.Postgres.URL("postgres")).OK(t)
	temporal := Temporal(t, top.TemporalAddress)
	listed, err := temporal.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000, Query: `WorkflowType IN ("inspect", "power")`})
	check(t, err)
	for _, workflow := range listed.Executions {
		raw, err := proto.Marshal(History(t, temporal, workflow.Execution.WorkflowId))
		check(t, err)
		places["histories"] += string(raw)
	}

	// Each place must hold what is known to be there, or finding nothing would prove nothing.
	for place, known := range map[string]string{"replies": secret.Masked, "logs": "password", "database": good.Node().Name, "histories": "password"} {
		Contains(t, places[place], known)
		for _, password := range []string{sim.Password, wrong} {
			for _, form := range []string{password, fmt.Sprintf("%x", password), base64.RawStdEncoding.EncodeToString([]byte(sim.Username + ":" + password))} {
				if strings.Contains(places[place], form) {
					t.Errorf("%s is in the %s", form, place)
				}
			}
		}
	}
	if strings.Contains(places["histories"], "SIM000") || strings.Contains(places["histories"], "mac_address") {
		t.Error("an inventory is in the histories")
	}
}

func testKeyRotation(t *testing.T, top *Topology, server *sim.Server) {
	i := slices.IndexFunc(top.Flags, func(flag string) bool { return strings.HasPrefix(flag, "database.key_file=") })
	path := strings.TrimPrefix(top.Flags[i], "database.key_file=")
	oldKey, err := os.ReadFile(path)
	check(t, err)
	newKey := Run(t, nil, Muster(t), "key", "new").OK(t)
	roll := func(keys string) {
		check(t, os.WriteFile(path, []byte(keys), 0o600))
		for _, member := range slices.Concat(top.APIs, top.Workers) {
			member.Kill()
			member.Revive()
		}
	}
	roll(newKey + string(oldKey))
	Contains(t, top.Muster("key", "rotate").OK(t), "can now be removed")
	roll(newKey)
	direct := Service{T: t, Introspection: top.APIs[0].URL}
	direct.CLI("inspect", server.Node().Name, "--wait").OK(t)
}

func TestProcessesWaitForTheirSchemaAndRefuseANewerOne(t *testing.T) {
	top, address := StartBackends(t), FreeAddress(t)
	api := top.StartRole("api", "http://"+address, "api.introspection_listen="+address, "api.baremetal_listen=127.0.0.1:0")
	Eventually(t, "a word on migrating", func() bool { return strings.Contains(api.Output(), "muster migrate") })
	Expect(t, http.StatusOK, http.MethodGet, api.URL+"/healthz", nil)
	Expect(t, http.StatusServiceUnavailable, http.MethodGet, api.URL+"/v1/introspection", nil)
	top.Muster("migrate").OK(t)
	top.Muster("migrate").OK(t)
	AwaitReady(t, api.Process, api.URL)

	t.Run("Temporal over mutual TLS", func(t *testing.T) { testMutualTLS(t, top) })

	check(t, top.Postgres.Crash())
	Contains(t, string(Expect(t, http.StatusServiceUnavailable, http.MethodGet, api.URL+"/readyz", nil).Body), `"database":false`)
	check(t, top.Postgres.Start())
	AwaitReady(t, api.Process, api.URL)

	Run(t, nil, top.Postgres.Program("psql"), top.Postgres.URL("postgres"), "-c", "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)").OK(t)
	worker := top.StartRole("worker", "")
	if worker.Wait() != 1 || !strings.Contains(worker.Output(), "newer than this binary") {
		t.Errorf("a newer schema was not refused: %s", worker.Output())
	}
}

func TestProductionBuildHasNoTemporalServer(t *testing.T) {
	imports := func(args ...string) string {
		return Run(t, nil, append([]string{"go", "list", "-C", needs.Checkout(), "-deps"}, args...)...).OK(t)
	}
	Contains(t, imports("./cmd/muster"), "go.temporal.io/server")
	if all := imports("-tags", "production", "./cmd/muster"); strings.Contains(all, "go.temporal.io/server") || strings.Contains(all, "ui-server") {
		t.Error("the production build imports the Temporal server")
	}
	if all := imports("./cmd/muster-agent"); strings.Contains(all, "temporal") || strings.Contains(all, "open-policy-agent") {
		t.Error("the agent imports Temporal or OPA")
	}
}

func TestDeploymentFilesAreValid(t *testing.T) {
	t.Run("docker-compose.yml", func(t *testing.T) {
		compose := []string{needs.Program(t, "docker-compose", "docker-compose"), "-f", needs.Checkout("docker-compose.yml"), "config"}
		resolved := Run(t, []string{"POSTGRES_PASSWORD=example"}, compose...).OK(t)
		// Muster itself must accept the variables, up to the key file that only a container has.
		var env []string
		for line := range strings.Lines(resolved) {
			if name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); strings.HasPrefix(name, "MUSTER_") {
				env = append(env, name+"="+value)
			}
		}
		Contains(t, Run(t, env, Muster(t), "migrate").Stderr, "/run/secrets/keys")
	})
	t.Run("systemd units", func(t *testing.T) {
		analyze := needs.Program(t, "systemd-analyze", "systemd")
		units, err := filepath.Glob(needs.Checkout("deploy", "systemd", "*.service"))
		if err != nil || len(units) == 0 {
			t.Fatalf("no units: %v", err)
		}
		for _, unit := range units {
			text, err := os.ReadFile(unit)
			check(t, err)
			installed := WriteFile(t, filepath.Base(unit), strings.ReplaceAll(string(text), "/usr/local/bin/muster", Muster(t)))
			if result := Run(t, nil, analyze, "verify", installed); result.Status != 0 || strings.Contains(result.Stderr, filepath.Base(unit)) {
				t.Errorf("%s: %s", unit, result.Stderr)
			}
		}
	})
}
