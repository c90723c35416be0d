package builtin_test

import (
	"testing"

	"muster/internal/node"
	"muster/internal/registry/registrytest"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestContract(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		f := newFixture(t, db)
		registrytest.Run(t, registrytest.Fixture{
			Registry: f.registry,
			Store:    db,
			AddNode: func(t *testing.T, n node.Node, macs ...string) string {
				return f.addNode(t, n, macs...).UUID
			},
		})
	})
}
