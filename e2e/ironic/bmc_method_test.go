package ironic_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

func testTheBMCMethod(t *testing.T, s site, secretsDir string) {
	s.run(t, "the bmc method, with a password that Ironic hides", func(t *testing.T, s site) {
		server := s.Simulate(sim.Options{Count: 2})[1] // Another test has the first one's MAC.
		n := server.Node()
		n.Driver = "fake-hardware"
		uuid := s.Enrol(n)
		s.Provision(uuid, "manage", node.Manageable)

		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"/out-of-band", nil)
		Contains(t, s.AwaitError(uuid), "Ironic hides it", "bmc-user-"+sim.Username)

		check(t, os.WriteFile(filepath.Join(secretsDir, "bmc-user-"+sim.Username), []byte(sim.Password+"\n"), 0o600))
		s.CLI("node", "check", uuid).OK(t)
		s.ReadBMC(uuid)
		equal(t, "memory in Ironic", s.Node(uuid).Properties["memory_mb"], any(jsondoc.Int(256<<10)))
		equal(t, "ports in Ironic", len(s.Ports(uuid)), 2)
		equal(t, "writes to the BMC", len(server.Writes()), 0)
		equal(t, "our calls about boot and power", s.relay.count("PUT /v1/nodes/"+uuid+"/"), 0)
	})
}
