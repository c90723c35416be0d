package registrytest

import (
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

func (c *contract) testListings(t *testing.T) {
	var uuids []string
	var ports []node.Port
	for range 3 {
		machine := c.addMachine(t, 2)
		equal(t, "number of ports", len(machine.Ports), 2)
		uuids = append(uuids, machine.Node.UUID)
		ports = append(ports, machine.Ports...)
	}

	page := func(marker string) (listed []string) {
		nodes, err := c.Registry.Nodes(t.Context(), marker, 2)
		must(t, err)
		for _, n := range nodes {
			listed = append(listed, n.UUID)
		}
		return listed
	}
	equal(t, "first page", page(""), uuids[:2])
	equal(t, "second page", page(uuids[1]), uuids[2:])
	equal(t, "past the end", page(uuids[2]), nil)

	all, err := c.Registry.AllPorts(t.Context())
	must(t, err)
	equal(t, "all ports", addresses(all), addresses(ports))

	found, err := c.Registry.PortsByAddress(t.Context(), []string{ports[0].Address, c.newMAC(), ports[5].Address})
	must(t, err)
	owners := map[string]string{}
	for _, port := range found {
		owners[port.Address] = port.NodeUUID
	}
	equal(t, "owners by MAC", owners, map[string]string{ports[0].Address: uuids[0], ports[5].Address: uuids[2]})

	found, err = c.Registry.PortsByAddress(t.Context(), nil)
	must(t, err)
	equal(t, "ports for no MACs", found, nil)
}

func (c *contract) testNode(t *testing.T) {
	id := c.AddNode(t, node.Node{Name: "by-name", Driver: "fake-hardware", Extra: jsondoc.Object{"rack": "r1"}})
	for _, ident := range []string{id, "by-name"} {
		n, err := c.Registry.Node(t.Context(), ident)
		must(t, err)
		equal(t, "UUID", n.UUID, id)
		equal(t, "name", n.Name, "by-name")
		equal(t, "extra", n.Extra, jsondoc.Object{"rack": "r1"})
	}
}

func (c *contract) testUnknownNode(t *testing.T) {
	for _, ident := range []string{uuid.NewString(), "no-such-node", "detail", "not a name"} {
		_, err := c.Registry.Node(t.Context(), ident)
		if !errors.Is(err, fault.NotFound) {
			t.Errorf("node %q: got %v, want not found", ident, err)
		}
	}
}

func (c *contract) testEnroll(t *testing.T) {
	id := uuid.NewString()
	first := jsondoc.Object{"attempt": "first"}
	second := jsondoc.Object{"attempt": "second"}
	must(t, c.Registry.Enroll(t.Context(), node.Node{UUID: id, Driver: "fake-hardware", DriverInfo: first}))
	must(t, c.Registry.Enroll(t.Context(), node.Node{UUID: id, Driver: "fake-hardware", DriverInfo: second}))
	n := c.read(t, id).Node
	equal(t, "provision state", n.ProvisionState, node.Enroll)
	equal(t, "driver_info", n.DriverInfo, first)
}

func (c *contract) testCheckPower(t *testing.T) {
	must(t, c.Registry.CheckPower(t.Context(), c.addMachine(t, 0).Node))

	id := c.AddNode(t, node.Node{Name: "no-bmc-address", Driver: "ipmi"})
	err := c.Registry.CheckPower(t.Context(), c.read(t, id).Node)
	if !errors.Is(err, fault.Invalid) {
		t.Errorf("a node without a BMC address: got %v, want invalid", err)
	}
}

func (c *contract) testPower(t *testing.T) {
	n := c.addMachine(t, 0).Node
	must(t, c.Registry.PrepareBoot(t.Context(), n))
	for range 2 {
		must(t, c.Registry.Boot(t.Context(), n))
		n = c.awaitPower(t, n.UUID, node.PowerOn)
	}
	for range 2 {
		must(t, c.Registry.PowerOff(t.Context(), n))
		n = c.awaitPower(t, n.UUID, node.PowerOff)
	}
}

// awaitPower polls, as a registry may switch the machine in the background.
func (c *contract) awaitPower(t *testing.T, nodeUUID string, want node.PowerState) node.Node {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		n := c.read(t, nodeUUID).Node
		if n.PowerState == want && n.TargetPowerState == "" {
			return n
		}
		if time.Now().After(deadline) {
			t.Fatalf("power state is %q, want %q; last error: %q", n.PowerState, want, n.LastError)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
