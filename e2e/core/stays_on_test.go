package core_test

import (
	"net/http"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

func TestAMachineWithDisablePowerOffIsRebootedAtEveryEnding(t *testing.T) {
	d := StartDev(t, "inspection.timeout=5s", "policies.source="+policyDir(t, `
package muster.site
fail contains "this rack is not ours" if input.node.extra.stranger`))
	endings := map[string]struct {
		before    func(s Service, server *sim.Server, uuid string)
		abort     bool
		wantState run.State
	}{
		"success":       {before: func(Service, *sim.Server, string) {}, wantState: run.Finished},
		"abort":         {before: func(_ Service, server *sim.Server, _ string) { server.SetNeverReport(true) }, abort: true, wantState: run.Errored},
		"timeout":       {before: func(_ Service, server *sim.Server, _ string) { server.SetNeverReport(true) }, wantState: run.Errored},
		"ramdisk error": {before: func(_ Service, server *sim.Server, _ string) { server.SetRamdiskError("no disks") }, wantState: run.Errored},
		"policy": {wantState: run.Errored, before: func(s Service, _ *sim.Server, uuid string) {
			s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+uuid, `[{"op":"add","path":"/extra/stranger","value":true}]`)
		}},
	}
	next := rack(d, len(endings))
	for name, ending := range endings {
		parallel(t, d, name, func(t *testing.T, s Service) {
			server, uuid := next(s)
			server.SetPower(true)
			Expect(t, http.StatusOK, http.MethodPatch, s.Baremetal+"/v1/nodes/"+uuid, `[{"op":"add","path":"/disable_power_off","value":true}]`,
				"X-OpenStack-Ironic-API-Version: 1.95")
			ending.before(s, server, uuid)

			s.Begin(uuid)
			if ending.abort {
				s.Await(uuid, run.Waiting)
				s.CLI("abort", uuid).OK(t)
			}
			s.Await(uuid, ending.wantState)
			refusal := s.Metal(http.StatusConflict, http.MethodPut, "/v1/nodes/"+uuid+"/states/power", object{"target": node.PowerOff})
			Contains(t, string(refusal.Body), "Failed to set node power state to power off.")

			var writes []string
			for _, write := range server.Writes() {
				writes = append(writes, write.What)
			}
			equal(t, "writes to the BMC", strings.Join(writes, ", "), "boot Pxe, ForceRestart, ForceRestart")
			equal(t, "network boots", server.Boots(), 1)
			Contains(t, s.CLI("timeline", uuid).OK(t), "rebooted, and not powered off")
		})
	}
}
