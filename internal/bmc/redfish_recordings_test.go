package bmc_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/bmc"
	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/redfishtest"
)

const (
	systems = "/redfish/v1/Systems/"
	cray    = "hpe-cray-ex425"
)

// recordedBoots says where each recording's override is written, and with which boot mode, if any.
var recordedBoots = map[string]struct{ system, settings, mode string }{
	"dell-r750-idrac9-v6":       {system: "System.Embedded.1"},
	"hpe-dl385-gen10plus-ilo5":  {system: "1"},
	"hpe-dl360-gen12-ilo7":      {system: "1"},
	"lenovo-sr670v2-xcc":        {system: "1"},
	"supermicro-sys-821ge":      {system: "1", mode: "UEFI"},
	"supermicro-x10sdv":         {system: "1", mode: "UEFI"},
	"gigabyte-h262-z63-ami":     {system: "Self", mode: "Legacy"},
	"nvidia-dgx-h100-ami":       {system: "DGX", settings: "/SD", mode: "UEFI"},
	"nvidia-gb200-openbmc":      {system: "System_0", settings: "/Settings"},
	"nvidia-bluefield3-openbmc": {system: "Bluefield", settings: "/Settings"},
	"openbmc-stock":             {system: "system"},
	"dmtf-rackmount1":           {system: "437XR1138R2"},
	"dmtf-applications":         {system: "437XR1138R2"},
}

func TestBootingTheRecordedServers(t *testing.T) {
	for name, c := range recordedBoots {
		t.Run(name, func(t *testing.T) {
			recording := serveRecording(t, name)
			recording.setPower(systems+c.system, "On")
			wantProblems(t, recording.node)
			must(t, networkBoot(t, recording.node))

			boot := `"BootSourceOverrideTarget":"Pxe","BootSourceOverrideEnabled":"Once"`
			if c.mode != "" {
				boot += `,"BootSourceOverrideMode":"` + c.mode + `"`
			}
			patch := "PATCH " + systems + c.system + c.settings + ` {"Boot":{` + boot + `}}`
			recording.wantWrites(reset(c.system, "ForceOff"), patch, reset(c.system, "On"))
		})
	}
}

func TestBootingARecordedBladeWithoutAnOverride(t *testing.T) {
	recording := serveRecording(t, cray)
	wantProblems(t, recording.node, protocol.SeveralSystems)

	second := with(recording.node, jsondoc.Object{"redfish_system_id": "Node1"})
	wantProblems(t, second, protocol.NoBootOverride)
	wantFault(t, networkBoot(t, second), fault.Invalid, "management_interface to noop")

	second.Other = jsondoc.Object{"management_interface": "noop"}
	wantProblems(t, second)
	must(t, networkBoot(t, second))
	recording.wantWrites(reset("Node1", "ForceOff"), reset("Node1", "On"))
}

func reset(system, resetType string) string {
	return "POST " + systems + system + `/Actions/ComputerSystem.Reset {"ResetType":"` + resetType + `"}`
}

// networkBoot does what an inspection does, and then what a retry of its last step would.
func networkBoot(t *testing.T, n node.Node) error {
	t.Helper()
	conn, err := connect(t, patient, n)
	must(t, err)
	defer conn.Close()
	must(t, conn.EnsurePower(t.Context(), node.PowerOff))
	if err := conn.SetBootDevice(t.Context(), bmc.PXE, false); err != nil {
		return err
	}
	if device, _, err := conn.BootDevice(t.Context()); device != bmc.PXE {
		t.Errorf("the boot device is %q, %v", device, err)
	}
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
	return conn.EnsurePower(t.Context(), node.PowerOn)
}

// writableRecording is a recording on which a reset, an insert and a boot override show, as the standard says they do.
type writableRecording struct {
	t        *testing.T
	recorded *redfishtest.BMC
	node     node.Node // it names no system

	mu   sync.Mutex
	tree redfishtest.Tree // with the writes so far
}

func serveRecording(t *testing.T, name string) *writableRecording {
	tree := redfishtest.Load(t, name)
	r := &writableRecording{t: t, recorded: redfishtest.New(tree, redfishtest.Options{}), tree: maps.Clone(tree)}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.recorded.URL = server.URL
	r.node = node.Node{Driver: "redfish", DriverInfo: r.recorded.DriverInfo()}
	return r
}

func (r *writableRecording) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	var write struct {
		ResetType string
		Boot      jsondoc.Object
		Image     string
	}
	_ = json.Unmarshal(body, &write) // A read has no body.

	system, _, _ := strings.Cut(request.URL.Path, "/Actions/")
	switch {
	case write.ResetType == "On":
		r.setPower(system, "On")
	case write.ResetType == "ForceOff":
		r.setPower(system, "Off")
	case write.Image != "":
		r.edit(system, func(slot jsondoc.Object) { maps.Copy(slot, jsondoc.Object{"Image": write.Image, "Inserted": true}) })
	case write.Boot != nil:
		r.edit(request.URL.Path, func(resource jsondoc.Object) {
			etag, _ := resource["@odata.etag"].(string)
			if got := request.Header.Get("If-Match"); got != etag {
				r.t.Errorf("If-Match is %q, and the resource has the ETag %q", got, etag)
			}
			maps.Copy(resource["Boot"].(jsondoc.Object), write.Boot)
		})
	}
	r.recorded.ServeHTTP(w, request)
}

func (r *writableRecording) setPower(system, state string) {
	r.edit(system, func(resource jsondoc.Object) { resource["PowerState"] = state })
}

func (r *writableRecording) edit(path string, change func(resource jsondoc.Object)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	path = strings.TrimSuffix(path, "/")
	var resource jsondoc.Object
	if err := json.Unmarshal(r.tree[path], &resource); err != nil {
		r.t.Errorf("a write to %s: %v", path, err)
		return
	}
	change(resource)
	r.tree[path], _ = json.Marshal(resource) // It holds only what JSON can.
	r.recorded.SetBody(path, string(r.tree[path]))
}

// wantWrites also checks that no session is open.
func (r *writableRecording) wantWrites(want ...string) {
	r.t.Helper()
	var got []string
	for _, write := range r.recorded.Writes() {
		got = append(got, write.Method+" "+write.Path+" "+write.Body)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("the writes (-want +got):\n%s", diff)
	}
	if open := r.recorded.OpenSessions(); open > 0 {
		r.t.Errorf("%d sessions are open", open)
	}
}
