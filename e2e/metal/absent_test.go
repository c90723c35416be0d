//go:build linux

package metal

import (
	"testing"

	"muster/e2e/harness"
	"muster/internal/sim"
)

func TestStartFailsWithoutAFilterHost(t *testing.T) {
	c := startCluster(t)
	server := c.Simulate(sim.Options{Count: 1})[0]
	uuid := c.EnrolServer(server)
	c.Begin(uuid)
	t.Parallel() // The other tests run while this one waits.

	harness.Contains(t, c.AwaitError(uuid), "no PXE filter host answered", "muster pxe-filter")
	if times := server.PowerOnTimes(); len(times) > 0 {
		t.Errorf("the machine was powered on at %v", times)
	}
}
