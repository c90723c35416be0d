//go:build linux

// Package metal tests the path from power-on to the report against real peers,
// in a network namespace of its own.
package metal

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"muster/e2e/harness"
	"muster/internal/platform/secret"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) {
	// The programs are built where there is no network, so their modules are fetched now. The build reports a failure.
	_ = exec.Command("go", "list", "-deps", "muster/cmd/...").Run()
	lab.Isolate()
	m.Run()
}

const (
	inspected = "52:54:00:00:1f:0a"
	idle      = "52:54:00:00:1f:01"
	unknown   = "52:54:00:00:1f:ff"
)

func macs(list ...string) []string { return list }

func report(macs ...string) string {
	nics := ""
	for i, mac := range macs {
		nics += fmt.Sprintf(`,{"name": "eth%d", "mac_address": %q, "ipv4_address": "192.0.2.%d"}`, i, mac, 20+i)
	}
	return `{"inventory": {"cpu": {"architecture": "x86_64"}, "interfaces": [` + nics[1:] + `]}}`
}

// cluster is an API and a worker on PostgreSQL that expect a filter, and have none yet.
type cluster struct {
	harness.Service
	flags []string
	peers []string // the addresses of the database and of Temporal
}

func startCluster(t testing.TB, settings ...string) cluster {
	postgres := storetest.StartPostgres(t)
	// Only its Temporal is used, in another Temporal namespace.
	dev := harness.StartDev(t)
	introspection, baremetal := harness.FreeAddress(t), harness.FreeAddress(t)
	c := cluster{
		Service: harness.Service{T: t, Introspection: "http://" + introspection, Baremetal: "http://" + baremetal},
		peers:   []string{fmt.Sprintf("127.0.0.1:%d", postgres.Port), dev.Temporal},
		flags: harness.Set(
			"database.url="+postgres.NewDatabase(t), "database.key_file="+harness.WriteFile(t, "keys", secret.NewKey()),
			"temporal.address="+dev.Temporal, "temporal.namespace=metal",
			"api.introspection_listen="+introspection, "api.baremetal_listen="+baremetal,
			"pxe_filter.driver=iptables", "pxe_filter.interface="+lab.Interface),
	}
	c.flags = append(c.flags, harness.Set(settings...)...)
	harness.Run(t, nil, c.command("migrate")...).OK(t)
	harness.Start(t, c.command("worker")...)
	harness.AwaitReady(t, harness.Start(t, c.command("api")...), c.Introspection)
	return c
}

func (c cluster) command(args ...string) []string {
	return slices.Concat([]string{harness.Muster(c.T)}, args, c.flags)
}
