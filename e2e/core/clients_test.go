package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/noauth"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/drivers"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/nodes"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetal/v1/ports"
	inspector "github.com/gophercloud/gophercloud/v2/openstack/baremetalintrospection/noauth"
	"github.com/gophercloud/gophercloud/v2/openstack/baremetalintrospection/v1/introspection"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/needs"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherPeoplesClients(t *testing.T) {
	d := StartDev(t, "inspection.hooks=$all_hooks")
	servers := d.Simulate(sim.Options{Count: 3})
	cloud := []string{"OS_CLOUD=muster", "no_proxy=*", "OS_CLIENT_CONFIG_FILE=" + WriteFile(t, "clouds.yaml", fmt.Sprintf(
		"clouds: {muster: {auth_type: none, baremetal_endpoint_override: %q, baremetal_introspection_endpoint_override: %q}}", d.Baremetal, d.Introspection))}

	parallel(t, d, "gophercloud", func(t *testing.T, s Service) { useGophercloud(t, s, servers[0]) })
	parallel(t, d, "baremetal CLI", func(t *testing.T, _ Service) { useBaremetalCLI(t, cloud, servers[1]) })
	parallel(t, d, "openstacksdk", func(t *testing.T, _ Service) {
		const python = "/usr/bin/python3"
		if needs.Program(t, python, "python3"); Run(t, nil, python, "-c", "import openstack").Status != 0 {
			needs.Missing(t, "the package python3-openstacksdk (make deps)")
		}
		n := servers[2].Node()
		Contains(t, Run(t, cloud, python, "testdata/openstacksdk_client.py", n.DriverInfo["redfish_address"].(string),
			n.DriverInfo["redfish_system_id"].(string), sim.Username, sim.Password, servers[2].Ports()[0].Address).OK(t), "all steps passed")
	})
}

func useBaremetalCLI(t *testing.T, cloud []string, server *sim.Server) {
	program := needs.Program(t, "baremetal", "python3-ironicclient")
	try := func(command string) Result {
		return Run(t, cloud, append([]string{program}, strings.Fields(command)...)...)
	}
	r := func(command string) string { t.Helper(); return try(command).OK(t) }

	create, mac := "node create --driver redfish --name cli", server.Ports()[0].Address
	for key, value := range server.Node().DriverInfo {
		create += fmt.Sprintf(" --driver-info %s=%v", key, value)
	}
	uuid := strings.TrimSpace(r(create + " -f value -c uuid"))
	r("port create --node " + uuid + " " + mac)
	Contains(t, r("driver list --long"), "redfish", "ipmi", "fake-hardware")
	Contains(t, r("node validate cli"), "power")
	r("node manage cli --wait")
	r("node inspect cli --wait")
	r("node set cli --extra rack=7 --resource-class big")
	r("node add trait cli CUSTOM_BY_HAND")
	r("node maintenance set cli --reason cabling")
	Contains(t, r("node show cli -f json"), `"rack": 7`, "CUSTOM_BY_HAND", "cabling", `"memory_mb": 262144`, `"redfish_password": "******"`)
	Contains(t, r("node list --long --maintenance --sort name:desc"), uuid)
	Contains(t, r("port show --address "+mac), "tor-a1")
	r("node boot device set cli disk")
	Contains(t, r("node boot device show cli"), "disk")
	r("node maintenance unset cli")
	r("node provide cli --wait")
	if deploy := try("node deploy cli"); deploy.Status == 0 || !strings.Contains(deploy.Stderr, "does not deploy") {
		t.Errorf("%+v", deploy)
	}
	r("node delete cli")
	r("create " + WriteFile(t, "nodes.yaml", "nodes: [{name: from-file, driver: fake-hardware, ports: [{address: '52:54:00:00:40:01'}]}]"))
	Contains(t, r("port list --node from-file"), "52:54:00:00:40:01")
}

func useGophercloud(t *testing.T, s Service, server *sim.Server) {
	ctx := t.Context()
	metal := must(noauth.NewBareMetalNoAuth(noauth.EndpointOpts{IronicEndpoint: s.Baremetal + "/v1"}))(t)
	metal.Microversion = "1.81"
	inspect := must(inspector.NewBareMetalIntrospectionNoAuth(inspector.EndpointOpts{IronicInspectorEndpoint: s.Introspection + "/v1"}))(t)

	equal(t, "drivers", len(must(drivers.ExtractDrivers(must(drivers.ListDrivers(metal, drivers.ListDriversOpts{Detail: true}).AllPages(ctx))(t)))(t)), 3)
	uuid := must(nodes.Create(ctx, metal, nodes.CreateOpts{Name: "gopher", Driver: "redfish", DriverInfo: server.Node().DriverInfo}).Extract())(t).UUID
	must(ports.Create(ctx, metal, ports.CreateOpts{NodeUUID: uuid, Address: server.Ports()[0].Address}).Extract())(t)
	must(nodes.Update(ctx, metal, uuid, nodes.UpdateOpts{nodes.UpdateOperation{Op: nodes.AddOp, Path: "/extra/rack", Value: 7}}).Extract())(t)
	equal(t, "power validates", must(nodes.Validate(ctx, metal, uuid).Extract())(t).Power.Result, true)

	check(t, introspection.StartIntrospection(ctx, inspect, uuid, introspection.StartOpts{}).ExtractErr())
	s.Await(uuid, run.Finished)
	status := must(introspection.GetIntrospectionStatus(ctx, inspect, uuid).Extract())(t)
	equal(t, "finished, after it started", status.Finished && status.FinishedAt.After(status.StartedAt), true)
	data := must(introspection.GetIntrospectionData(ctx, inspect, uuid).Extract())(t)
	equal(t, "cpus and memory", [2]int{data.CPUs, data.MemoryMB}, [2]int{64, 262144})
	equal(t, "switch", data.AllInterfaces["eno1"].LLDPProcessed["switch_system_name"], "tor-a1")
	inventory := must(nodes.GetInventory(ctx, metal, uuid).Extract())(t)
	equal(t, "MACs in plugin_data", len(must(inventory.PluginData.AsStandardData())(t).MACs), len(inventory.Inventory.Interfaces))
	check(t, introspection.ReApplyIntrospection(ctx, inspect, uuid).ExtractErr())
	s.Await(uuid, run.Finished)
	check(t, introspection.AbortIntrospection(ctx, inspect, uuid).ExtractErr())

	paged := must(ports.ExtractPorts(must(ports.ListDetail(metal, ports.ListOpts{Node: "gopher", Limit: 1}).AllPages(ctx))(t)))(t)
	equal(t, "ports over all pages", len(paged), len(inventory.Inventory.Interfaces))
	check(t, nodes.ChangePowerState(ctx, metal, uuid, nodes.PowerStateOpts{Target: nodes.PowerOn}).ExtractErr())
	Eventually(t, "power on", func() bool { n := s.Node(uuid); return n.PowerState == node.PowerOn && n.TargetPowerState == "" })
	equal(t, "the machine's power", server.Power(), node.PowerOn)
	check(t, nodes.Delete(ctx, metal, uuid).ExtractErr())
	equal(t, "404 after deletion", gophercloud.ResponseCodeIs(nodes.Get(ctx, metal, uuid).Err, 404), true)
}
