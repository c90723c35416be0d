package ironic_test

import (
	"testing"

	"muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/registry/ironic"
	"muster/internal/registry/registrytest"
	"muster/internal/testenv/storetest"
)

func TestRegistryContract(t *testing.T) {
	t.Parallel()
	settings := config.Default().Ironic
	settings.URL = peer.StartIronic(t, peer.Options{IronicConf: ironicConf}).URL
	db := storetest.SQLite(t)
	nodes, err := ironic.New(settings, db)
	check(t, err)
	registrytest.Run(t, registrytest.Fixture{
		Registry: nodes,
		Store:    db,
		AddNode: func(t *testing.T, n node.Node, macs ...string) string {
			return harness.Service{T: t, Baremetal: settings.URL}.Enrol(n, macs...)
		},
	})
}
