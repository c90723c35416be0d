package neutron_test

import (
	"net/http"

	. "muster/e2e/harness"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// addNIC gives the node a second port, whose bindings have the outcome given.
func (c scene) addNIC(outcome string) string {
	mac := "06" + c.mac[2:]
	c.Metal(http.StatusCreated, http.MethodPost, "/v1/ports", jsondoc.Object{"node_uuid": c.uuid, "address": mac})
	c.neutron.outcome(c.t, mac, outcome)
	return mac
}

func provisioning(c scene) {
	c.expectFailure(c.change("add-cleaning"), `Neutron has no network named "absent"`)
	Contains(c.t, c.Node(c.uuid).LastError, "add_cleaning_network failed")
	c.expectDetached()

	c.addNIC("stall")
	Contains(c.t, c.change("add-provisioning").OK(c.t), "is ACTIVE", "is DOWN")
	before := c.network().Ports[0].VIF
	c.change("add_provisioning_network").OK(c.t)
	c.expect("port after a second add", c.network().Ports[0].VIF, before)
	c.neutron.expectPorts(c.t, c.uuid, 2)
	Contains(c.t, c.CLI("network", "show", c.uuid).OK(c.t), "provisioning", before, "ACTIVE", "add_cleaning_network")

	c.expectFailure(c.change("add-inspection"), "run remove_provisioning_network first")
	c.Begin(c.uuid)
	Contains(c.t, c.AwaitError(c.uuid), "run remove_provisioning_network first")
	c.change("remove-cleaning").OK(c.t)
	c.neutron.expectPorts(c.t, c.uuid, 2)

	c.change("remove-provisioning").OK(c.t)
	c.expectDetached()
	c.expect("network_status", c.network().Ports[0].Status, neutron.Deleted)
}

func tenant(c scene) {
	second, a, b := c.addNIC("active"), c.neutron.vif(c.t), c.neutron.vif(c.t)
	c.change("configure-tenant", "--vif", a+"="+second, "--vif", b).OK(c.t)
	for _, port := range c.neutron.expectPorts(c.t, c.uuid, 2) {
		c.expect("status", port.Status, neutron.Active)
		c.expect("MAC", port.MAC, map[string]string{a: second, b: c.mac}[port.ID])
		c.expect("tenant_vif_port_id", c.Ports(c.uuid)[port.MAC].InternalInfo["tenant_vif_port_id"], port.ID)
	}
	Contains(c.t, c.CLI("node", "delete", c.uuid).Stderr, "run unconfigure_tenant_networks first")

	other := c.scene(c.t)
	other.expectFailure(other.change("configure-tenant", "--vif", a), "is in use on host "+c.uuid)
	c.neutron.expectPorts(c.t, c.uuid, 2)

	c.change("unconfigure-tenant").OK(c.t)
	c.expectDetached()
	c.expect("provision state", c.Node(c.uuid).ProvisionState, node.Enroll)
	if port := c.neutron.ports(c.t, "id="+b)[0]; port.Status != neutron.Down || port.MAC == c.mac || len(port.Profile) > 0 {
		c.t.Errorf("the tenant's port was not handed back: %+v", port)
	}
}

func tenantFailures(c scene) {
	c.expectFailure(c.change("configure-tenant"), "at least one VIF")
	c.expectFailure(c.change("configure-tenant", "--vif", otherPort), "Neutron has no port "+otherPort)
	second, a, b := c.addNIC("error"), c.neutron.vif(c.t), c.neutron.vif(c.t)
	c.expectFailure(c.change("configure-tenant", "--vif", a, "--vif", b), second+" went to ERROR")
	c.expectDetached()
	c.expect("the tenant's ports", len(c.neutron.ports(c.t, "id="+a+"&id="+b)), 2)
}

func deleteWait(c scene) {
	c.Provision(c.uuid, "manage", node.Manageable)
	c.change("configure-tenant", "--vif", c.neutron.vif(c.t)).OK(c.t)
	c.Provision(c.uuid, "adopt", node.Active)
	mend := c.neutron.meddleWith(c.t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	c.Provision(c.uuid, "deleted", node.DeleteWait)
	c.expect("waiting_for", c.waitingFor(), "[network.unconfigure_tenant_networks]")
	c.expectFailure(c.change("add-provisioning"), "locked by a network operation")
	Eventually(c.t, "the trouble to show", func() bool { return c.network().Changes[0].Detail != "" })
	mend()
	Eventually(c.t, "the teardown", func() bool { return c.Node(c.uuid).ProvisionState == node.Available })
	c.expectDetached()
}

func deletedOnProvisioning(c scene) {
	Eventually(c.t, "an add within the short timeout", func() bool { return c.change("add-provisioning").Status == 0 })
	c.CLI("node", "delete", c.uuid).OK(c.t)
	Eventually(c.t, "the repair", func() bool { return len(c.neutron.portsOn(c.t, c.uuid)) == 0 })
}

// A terminated change is taken up again by the repair pass. A cancelled one takes its port back.
func terminatedThenCancelled(c scene) {
	c.neutron.outcome(c.t, c.mac, "stall")
	id := Decode[network.Change](c.t, c.CLI("network", "add-provisioning", c.uuid, "-o", "json").OK(c.t)).WorkflowID
	Eventually(c.t, "the add to wait", func() bool { return c.network().Changes[0].Detail != "" })
	temporal := Temporal(c.t, c.dev.Temporal)
	if err := temporal.TerminateWorkflow(c.t.Context(), id, "", "a test"); err != nil {
		c.t.Fatal(err)
	}
	Eventually(c.t, "a new workflow to take the cancellation", func() bool {
		_ = temporal.CancelWorkflow(c.t.Context(), id, "") // refused, or ignored, until there is one
		return c.network().Changes[0].State == network.Errored
	})
	Contains(c.t, c.Node(c.uuid).LastError, "add_provisioning_network failed: it was cancelled")
	c.expectDetached()
}
