// Package registrytest checks the behaviour that inspections need of any registry.
package registrytest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry"
	"muster/internal/store"
)

// Fixture is an empty registry that has the drivers fake-hardware and ipmi. No BMC is called.
type Fixture struct {
	Registry registry.Registry
	// Store is where the registry looks runs up.
	Store *store.Store
	// AddNode adds a node with the name, driver and extra of n, and a port for each MAC. It returns the UUID.
	AddNode func(t *testing.T, n node.Node, macs ...string) string
}

// Run checks the contract, one subtest after another.
func Run(t *testing.T, fixture Fixture) {
	c := &contract{Fixture: fixture}
	// The listings come first, while they know all that the registry holds.
	t.Run("listings", c.testListings)
	t.Run("node by UUID or name", c.testNode)
	t.Run("summaries", c.testSummaries)
	t.Run("unknown node", c.testUnknownNode)
	t.Run("enroll twice", c.testEnroll)
	t.Run("check power", c.testCheckPower)
	t.Run("boot and power off", c.testPower)
	t.Run("apply", c.testApply)
	t.Run("apply ends maintenance", c.testApplyEndsMaintenance)
	t.Run("apply warns of another node's MAC", c.testApplyTakenMAC)
	t.Run("apply is refused whole", c.testApplyRefused)
	t.Run("apply of a replaced run", c.testApplyReplacedRun)
}

type contract struct {
	Fixture
	serial int // makes names and MACs unique
}

func (c *contract) newMAC() string {
	c.serial++
	return fmt.Sprintf("52:54:00:c0:%02x:%02x", c.serial/256, c.serial%256)
}

// addMachine adds a fake-hardware node with so many ports.
func (c *contract) addMachine(t *testing.T, ports int) plan.Machine {
	t.Helper()
	macs := make([]string, ports)
	for i := range macs {
		macs[i] = c.newMAC()
	}
	c.serial++
	n := node.Node{
		Name:   fmt.Sprintf("contract-%d", c.serial),
		Driver: "fake-hardware",
		Extra:  jsondoc.Object{"kept": "yes", "stale": "yes"},
	}
	return c.read(t, c.AddNode(t, n, macs...))
}

// read returns a node with its ports. Traits and ports are sorted, as no order is promised.
func (c *contract) read(t *testing.T, nodeUUID string) plan.Machine {
	t.Helper()
	n, err := c.Registry.Node(t.Context(), nodeUUID)
	must(t, err)
	ports, err := c.Registry.Ports(t.Context(), nodeUUID)
	must(t, err)
	slices.Sort(n.Traits)
	slices.SortFunc(ports, func(a, b node.Port) int { return strings.Compare(a.Address, b.Address) })
	return plan.Machine{Node: n, Ports: ports}
}

func addresses(ports []node.Port) []string {
	var macs []string
	for _, port := range ports {
		macs = append(macs, port.Address)
	}
	slices.Sort(macs)
	return macs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal ignores UpdatedAt, which a registry may move on a write that changes nothing.
func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got,
		cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(node.Node{}, "UpdatedAt"),
		cmpopts.IgnoreFields(node.Port{}, "UpdatedAt"))
	if diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
