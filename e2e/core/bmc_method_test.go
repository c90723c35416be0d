package core_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/bmc/protocol"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/redfishtest"
)

func want[T any](t *testing.T, what string, got, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheBMCMethod(t *testing.T) {
	t.Parallel()
	d := StartDev(t, "policies.source=examples", "inspection.hooks=$all_hooks", "bmc.timeout=5s")
	servers := d.Simulate(sim.Options{Count: 5})
	each := func(name string, test func(t *testing.T, s Service)) {
		t.Run(name, func(t *testing.T) { test(t, d.On(t)) })
	}
	each("from a BMC address alone to a boot, with no false drift", func(t *testing.T, s Service) { bothMethodsInTurn(t, s, servers[0]) })
	each("a machine in service", func(t *testing.T, s Service) { readInService(t, s, servers[1]) })
	each("failures name their cause", func(t *testing.T, s Service) { readingsThatFail(t, s, servers[2]) })
	each("node check", func(t *testing.T, s Service) { checkNodes(t, s, servers[3], servers[4]) })
	each("recordings", readRecordings)
	each("a drive that cannot be read", readWithoutADrive)
	each("a namespace without the attributes for rack and batch", func(t *testing.T, s Service) { startWithoutAttributes(t, s, Temporal(t, d.Temporal)) })
}

func inventoryOf(t *testing.T, s Service, ident, query string) inventory.Inventory {
	t.Helper()
	reply := s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+ident+"/inventory"+query, nil)
	return Decode[struct{ Inventory inventory.Inventory }](t, reply.Body).Inventory
}

func bothMethodsInTurn(t *testing.T, s Service, server *sim.Server) {
	name := server.Node().Name
	s.Enrol(server.Node())
	s.CLI("inspect", name, "--method", "bmc", "--wait").OK(t)
	want(t, "writes to the BMC", len(server.Writes()), 0)
	want(t, "the boot NIC has a port that the filter opens for", s.Ports(name)[server.Ports()[0].Address].PXEEnabled, true)
	fromBMC := inventoryOf(t, s, name, "")
	s.Metal(http.StatusNotFound, http.MethodGet, "/v1/nodes/"+name+"/inventory?source=ramdisk", nil)

	s.CLI("inspect", name, "--wait").OK(t)
	booted := s.Node(name)
	fromRamdisk := inventoryOf(t, s, name, "")
	want(t, "threads", fromBMC.CPU.Count, fromRamdisk.CPU.Count)
	want(t, "memory", fromBMC.Memory.PhysicalMB, fromRamdisk.Memory.PhysicalMB)
	for _, method := range []string{"bmc", "ramdisk", "bmc"} {
		s.CLI("inspect", name, "--method", method, "--wait").OK(t)
		n := s.Node(name)
		want(t, "the node after "+method, []any{n.Properties, n.Traits, n.Maintenance}, []any{booted.Properties, booted.Traits, false})
	}
	want(t, "boots", server.Boots(), 2)
	want(t, "the default inventory", inventoryOf(t, s, name, "").Disks, fromRamdisk.Disks)
	want(t, "the BMC's inventory", inventoryOf(t, s, name, "?source=bmc").Disks, fromBMC.Disks)

	runs := Decode[history.History](t, s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+name+"/history", nil).Body).Runs
	for i, r := range runs[:3] {
		want(t, "changes", r.Changes, []inventory.Change{})
		want(t, "compared with", *r.ComparedWith, runs[i+2].Run)
	}
	Contains(t, s.CLI("diff", name, runs[1].Run, runs[0].Run).Stderr, "only runs of one source can be compared")
	Contains(t, s.CLI("show", name, "--source", "bmc").OK(t), "its BMC", "Health", "Modules")
	Contains(t, s.CLI("fleet", "find", `input.source == "bmc"`, "--source", "bmc").OK(t), name)
	want(t, "servers read", Decode[fleet.Outliers](t, s.API(http.StatusOK, http.MethodGet, "/v1/fleet/outliers?source=bmc", nil).Body).Nodes, 1)
	s.API(http.StatusBadRequest, http.MethodGet, "/v1/introspection/"+name+"/data?source=redfish", nil)

	s.CLI("reapply", name, "--source", "bmc", "--wait").OK(t)
	want(t, "the source of a reapply", s.Diff(name).Source, run.FromBMC)
}

func readInService(t *testing.T, s Service, server *sim.Server) {
	uuid := s.EnrolServer(server)
	s.Provision(uuid, "manage", node.Manageable)
	s.Provision(uuid, "adopt", node.Active)
	server.SetPower(true)
	before, ports := s.Node(uuid), s.Ports(uuid)
	s.ReadBMC(uuid)
	server.EditHardware(func(h *sim.Hardware) { h.Disks = h.Disks[1:] })
	s.ReadBMC(uuid)

	after := s.Node(uuid)
	want(t, "properties", after.Properties, before.Properties)
	want(t, "ports", s.Ports(uuid), ports)
	want(t, "state", after.ProvisionState, node.Active)
	want(t, "writes to the BMC", len(server.Writes()), 0)
	want(t, "power", server.Power(), node.PowerOn)
	want(t, "the lost disk put it in maintenance", after.Maintenance, true)
}

func readingsThatFail(t *testing.T, s Service, server *sim.Server) {
	start := func(status int, uuid string) Reply {
		return s.API(status, http.MethodPost, "/v1/introspection/"+uuid+"/out-of-band", nil)
	}
	Contains(t, string(start(http.StatusBadRequest, s.Enrol(node.Node{})).Body), "no redfish_address")

	n := server.Node()
	n.Name = "wrong-password"
	n.DriverInfo["redfish_password"] = "wrong"
	start(http.StatusAccepted, s.Enrol(n))
	Contains(t, s.AwaitError(n.Name), "could not read the BMC", "refused the user name or password")

	server.SetSilent(true)
	uuid := s.EnrolServer(server)
	start(http.StatusAccepted, uuid)
	s.CLI("abort", uuid).OK(t)
	want(t, "the error", s.AwaitError(uuid), run.AbortedText)
}

func checkNodes(t *testing.T, s Service, good, other *sim.Server) {
	s.EnrolServer(good)
	Contains(t, s.CLI("node", "check", good.Node().Name).OK(t), "power off", "ok")
	for name, change := range map[string]jsondoc.Object{
		"check-password": {"redfish_password": "wrong"},
		"check-route":    {"redfish_address": "http://" + FreeAddress(t)},
	} {
		n := other.Node()
		n.Name = name
		for key, value := range change {
			n.DriverInfo[key] = value
		}
		s.Enrol(n)
	}
	result := s.CLI("node", "check", "check-password", "check-route", good.Node().Name, "-o", "json")
	want(t, "exit status", result.Status, 1)
	causes := map[string][]protocol.Cause{}
	for _, check := range Decode[[]client.NodeCheck](t, result.Stdout) {
		for _, problem := range check.Problems {
			causes[check.Name] = append(causes[check.Name], problem.Cause)
		}
	}
	want(t, "causes", causes, map[string][]protocol.Cause{"check-password": {protocol.Password}, "check-route": {protocol.NoRoute}})
	want(t, "writes to the BMCs", len(good.Writes())+len(other.Writes()), 0)
	s.API(http.StatusOK, http.MethodPost, "/v1/fleet/nodes/check-route/check", nil) // for the OpenAPI description
}

// enrolRecording serves a vendor's tree, and enrols its first system.
func enrolRecording(t *testing.T, s Service, name string) (uuid string, bmc *redfishtest.BMC) {
	tree := redfishtest.Load(t, name)
	bmc = redfishtest.Serve(t, tree, redfishtest.Options{Expand: true})
	info := bmc.DriverInfo()
	info["redfish_system_id"] = tree.Systems()[0]
	return s.Enrol(node.Node{Driver: "redfish", DriverInfo: info}), bmc
}

func readRecordings(t *testing.T, s Service) {
	for _, name := range redfishtest.Names(t) {
		t.Run(name, func(t *testing.T) {
			s := s.On(t)
			uuid, bmc := enrolRecording(t, s, name)
			s.ReadBMC(uuid)
			first := s.Node(uuid)
			s.ReadBMC(uuid)
			diff := s.Diff(uuid)
			want(t, "compared", diff.From != nil, true)
			want(t, "changes", diff.Changes, []inventory.Change{})
			want(t, "properties", s.Node(uuid).Properties, first.Properties)
			for key, value := range first.Properties {
				want(t, key+" is zero", value == json.Number("0"), false)
			}
			want(t, "writes and open sessions", []int{len(bmc.Writes()), bmc.OpenSessions()}, []int{0, 0})
			s.CLI("show", uuid).OK(t)
		})
	}
}

func readWithoutADrive(t *testing.T, s Service) {
	uuid, bmc := enrolRecording(t, s, "lenovo-sr670v2-xcc")
	s.ReadBMC(uuid)
	drive := inventoryOf(t, s, uuid, "").Disks[0]
	bmc.SetStatus(drive.RedfishPath, http.StatusInternalServerError)
	for range 2 {
		s.ReadBMC(uuid)
		want(t, "changes", s.Diff(uuid).Changes, []inventory.Change{})
	}
	want(t, "maintenance", s.Node(uuid).Maintenance, false)
	warned := slices.ContainsFunc(s.Timeline(uuid).Events, func(e history.TimelineStep) bool {
		return e.Level == run.Warning && strings.Contains(e.Message, drive.RedfishPath)
	})
	want(t, "a warning names the link", warned, true)

	// The drive then turns out to have gone while it could not be read.
	bmc.SetBody(drive.RedfishPath, `{"@odata.id": "`+drive.RedfishPath+`", "Status": {"State": "Absent"}}`)
	s.ReadBMC(uuid)
	changes := s.Diff(uuid).Changes
	if len(changes) != 1 || !changes[0].Lost || !strings.Contains(changes[0].Summary, drive.Serial) {
		t.Errorf("changes: %+v, want the loss of %s", changes, drive.Serial)
	}
	want(t, "maintenance", s.Node(uuid).Maintenance, true)
}
