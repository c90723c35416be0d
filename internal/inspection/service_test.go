package inspection_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// No Temporal takes part in these tests: whatever the service acknowledges is in the database.

func TestMain(m *testing.M) { storetest.Main(m) }

type object = jsondoc.Object

type noOutbox struct{}

func (noOutbox) SendRun(string)  {}
func (noOutbox) SendBoot(string) {}

type hosts map[string]string

func (h hosts) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	address, err := netip.ParseAddr(h[host])
	if err != nil {
		return nil, errors.New("no such host")
	}
	return []netip.Addr{address}, nil
}

type rig struct {
	*inspection.Service
	t     *testing.T
	nodes *builtin.Registry
	db    *store.Store
}

func newRig(t *testing.T, db *store.Store, settings ...string) rig {
	loaded, err := config.Load(config.Sources{Set: settings})
	if err != nil {
		t.Fatal(err)
	}
	nodes := &builtin.Registry{Store: db}
	return rig{t: t, db: db, nodes: nodes, Service: &inspection.Service{
		Store: db, Registry: nodes, Outbox: noOutbox{}, Resolver: hosts{"bmc-a.example": "192.0.2.11"}, Config: loaded, Log: slog.New(slog.DiscardHandler),
	}}
}

func (r rig) history() *history.Service { return &history.Service{Store: r.db, Nodes: r.nodes} }

var discovery = []string{"auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware"}

// machine is an enrolled node. Its ports boot; its extras are ports that an earlier inspection added.
type machine struct {
	info          object
	ports, extras []string
	idle          bool
}

func (r rig) enrol(name string, m machine) string {
	r.t.Helper()
	var ports []node.Port
	for i, mac := range append(m.ports, m.extras...) {
		ports = append(ports, node.Port{Address: mac, PXEEnabled: i < len(m.ports)})
	}
	n, err := r.nodes.CreateMachine(r.t.Context(), node.Node{Name: name, Driver: "fake-hardware", DriverInfo: m.info}, ports)
	if err != nil {
		r.t.Fatal(err)
	}
	if !m.idle {
		r.start(name)
	}
	return n.UUID
}

func (r rig) start(name string) run.Run {
	r.t.Helper()
	current, err := r.Start(r.t.Context(), inspection.Start{Node: name, ManageBoot: true})
	if err != nil {
		r.t.Error(err)
	}
	return current
}

func (r rig) status(name string) run.Run {
	r.t.Helper()
	current, err := r.Status(r.t.Context(), name)
	if err != nil {
		r.t.Fatal(err)
	}
	return current
}

func body(inventory object, macs ...any) []byte {
	inventory = jsondoc.CloneObject(inventory)
	var nics []object
	for i, mac := range macs {
		nics = append(nics, object{"name": fmt.Sprint("eth", i), "mac_address": mac})
	}
	inventory["interfaces"] = nics
	text, _ := json.Marshal(object{"inventory": inventory})
	return text
}

func (r rig) report(body []byte) (string, error) {
	receipt, err := r.Report(r.t.Context(), inspection.Callback{Body: body})
	return receipt.NodeUUID, err
}

func (r rig) lastRefusal() string {
	refusals, err := r.db.Refusals(r.t.Context(), 0, 1)
	if err != nil || len(refusals) == 0 {
		r.t.Fatalf("no refusal was kept: %v", err)
	}
	return refusals[0].Reason
}

const (
	macA, macB, macNew = "52:54:00:00:00:0a", "52:54:00:00:00:0b", "52:54:00:00:00:0c"
	vendorMAC          = "b0:3a:f2:00:00:01"
)

func list(macs ...string) []string { return macs }

func TestLookup(t *testing.T) {
	type nodes = map[string]machine
	ipmi := func(address string) object { return object{"ipmi_address": address} }
	redfish := func(address string) object { return object{"redfish_address": address} }
	bmc := func(address any) object { return object{"bmc_address": address} }
	bmc6 := object{"bmc_address": "0.0.0.0", "bmc_v6address": "2001:DB8:0::12"}
	bridged := object{"ipmi_address": "192.0.2.13", "ipmi_bridging": "single"}
	pair := func(info object) nodes {
		return nodes{"a": {info: info, ports: list(macA)}, "b": {info: info, ports: list(macB)}}
	}
	sharing := func(mac string, idleB bool) nodes {
		return nodes{"a": {ports: list(macA), extras: list(mac)}, "b": {ports: list(macB), idle: idleB}}
	}

	for name, c := range map[string]struct {
		nodes   nodes
		body    []byte
		names   string // the node that the ramdisk says it is
		want    string
		refused string
	}{
		"F01 placeholders are no BMC": {nodes: nodes{"a": {ports: list(macA)}, "b": {info: ipmi("0.0.0.0"), ports: list(macB)}},
			body: body(object{"bmc_address": "0.0.0.0", "bmc_v6address": "::/0"}, macA), want: "a"},
		"F01 an empty BMC address":  {nodes: pair(nil), body: body(bmc(""), macA), want: "a"},
		"F02 null BMC addresses":    {nodes: pair(nil), body: body(object{"bmc_address": nil, "bmc_v6address": nil}, macA), want: "a"},
		"a MAC in capitals":         {nodes: pair(nil), body: body(nil, strings.ToUpper(macB)), want: "b"},
		"F03 a BMC's name":          {nodes: nodes{"a": {info: ipmi("bmc-a.example")}, "b": {info: ipmi("nowhere.example"), ports: list(macB)}}, body: body(bmc("192.0.2.11"), macNew), want: "a"},
		"F04 a URL with a port":     {nodes: nodes{"a": {info: redfish("https://192.0.2.12:8443/redfish/v1")}}, body: body(bmc("192.0.2.12"), macNew), want: "a"},
		"F04 a host with a port":    {nodes: nodes{"a": {info: redfish(" bmc-a.example:8443")}}, body: body(bmc("192.0.2.11"), macNew), want: "a"},
		"F04 IPv6 in brackets":      {nodes: nodes{"a": {info: redfish("[2001:db8::12]")}}, body: body(bmc6, macNew), want: "a"},
		"F04 bare IPv6":             {nodes: nodes{"a": {info: redfish("2001:db8::12")}}, body: body(bmc6, macNew), want: "a"},
		"F04 IPv6 in a URL":         {nodes: nodes{"a": {info: redfish("https://[2001:db8::12]:443/")}}, body: body(bmc6, macNew), want: "a"},
		"F05 a shared BMC":          {nodes: pair(ipmi("192.0.2.13")), body: body(bmc("192.0.2.13"), macB), want: "b"},
		"F05 shared, no MAC":        {nodes: pair(ipmi("192.0.2.13")), body: body(bmc("192.0.2.13"), macNew), refused: "is shared by"},
		"F05 loopback is no key":    {nodes: pair(ipmi("127.0.0.1")), body: body(bmc("127.0.0.1"), macNew), refused: "no node has"},
		"F05 bridged is no key":     {nodes: nodes{"a": {info: bridged, ports: list(macA)}}, body: body(bmc("192.0.2.13"), macNew), refused: "no node has"},
		"F06 both waiting":          {nodes: sharing("fa:4b:7f:00:00:01", false), body: body(nil, macB, "fa:4b:7f:00:00:01"), want: "b"},
		"F06 another such MAC":      {nodes: sharing("02:00:00:00:00:02", false), body: body(nil, "02:00:00:00:00:02", macB), want: "b"},
		"F06 a vendor's MAC":        {nodes: sharing(vendorMAC, false), body: body(nil, macB, vendorMAC), want: "b"},
		"F06 an idle twin":          {nodes: sharing(vendorMAC, true), body: body(nil, macB, vendorMAC), refused: "node b is not being inspected"},
		"F06 an unknown twin":       {nodes: sharing("02:00:00:00:00:02", true), body: body(nil, macNew, "02:00:00:00:00:02"), refused: "no node has"},
		"a replaced boot NIC":       {nodes: sharing(vendorMAC, true), body: body(nil, macNew, vendorMAC), want: "a"},
		"no port boots":             {nodes: nodes{"a": {extras: list(macA, macB)}}, body: body(nil, macA, macB), want: "a"},
		"F07 MACs on two nodes":     {nodes: pair(nil), body: body(nil, macA, macB), refused: "b (" + macB + ")"},
		"F09 zero and null MACs":    {nodes: nodes{"a": {ports: list(macA)}, "b": {ports: list("00:00:00:00:00:00")}}, body: body(nil, macA, "00:00:00:00:00:00", nil), want: "a"},
		"MAC against BMC":           {nodes: nodes{"a": {ports: list(macA)}, "b": {info: ipmi("192.0.2.14")}}, body: body(bmc("192.0.2.14"), macA), refused: "BMC address is that of b"},
		"an idle MAC against BMC":   {nodes: nodes{"a": {ports: list(macA), idle: true}, "b": {info: ipmi("192.0.2.14")}}, body: body(bmc("192.0.2.14"), macA), refused: "BMC address is that of b"},
		"UUID alone":                {nodes: pair(nil), body: []byte(`{"error": "no such collector"}`), names: "b", want: "b"},
		"UUID against MAC":          {nodes: pair(nil), body: body(nil, macA), names: "b", refused: "its MACs are on a"},
		"a failed ramdisk's BOOTIF": {nodes: pair(nil), body: []byte(`{"error": "x", "boot_interface": "01-52-54-00-00-00-0b"}`), want: "b"},
	} {
		t.Run(name, func(t *testing.T) {
			r, uuids := newRig(t, storetest.SQLite(t)), map[string]string{}
			for name, m := range c.nodes {
				uuids[name] = r.enrol(name, m)
			}
			got, err := r.Report(t.Context(), inspection.Callback{Body: c.body, NodeUUID: uuids[c.names]})
			if got.NodeUUID != uuids[c.want] && err == nil || errors.Is(err, inspection.ErrRefused) != (c.refused != "") {
				t.Fatalf("got node %q and error %v, want node %q", got.NodeUUID, err, uuids[c.want])
			}
			if c.refused != "" && !strings.Contains(r.lastRefusal(), c.refused) {
				t.Errorf("refused because %q, want %q", r.lastRefusal(), c.refused)
			}
			for name, m := range c.nodes {
				if !m.idle && (r.status(name).State == run.Processing) != (name == c.want) {
					t.Errorf("node %s is %s", name, r.status(name).State)
				}
			}
		})
	}
}

func TestF03AnUnresolvedNameIsOnlyAWarning(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), discovery...)
	strict := newRig(t, r.db)
	strict.enrol("b", machine{info: object{"ipmi_address": "nowhere.example"}})
	if current := r.status("b"); current.Outcome != run.Undecided {
		t.Errorf("the run has ended: %s", current.Error)
	}
	timeline, err := r.history().Timeline(t.Context(), "b", "")
	if err != nil || !strings.Contains(fmt.Sprint(timeline.Events), `"nowhere.example" does not resolve`) {
		t.Errorf("%+v, %v", timeline, err)
	}
	if _, err := r.report(body(nil, macNew)); err != nil {
		t.Errorf("discovery: %v", err)
	}
}

func TestF01F08Discovery(t *testing.T) {
	r, seen := newRig(t, storetest.SQLite(t), append(discovery, "auto_discovery.max_nodes=2")...), map[string]bool{}
	twin := object{"bmc_address": "0.0.0.0", "bmc_v6address": "::/0", "system_vendor": object{"serial_number": "SAME"}}
	for _, mac := range list(macA, macB) {
		uuid, err := r.report(body(twin, mac, "02:00:00:00:00:02"))
		if err != nil {
			t.Fatal(err)
		}
		n, err := r.nodes.Node(t.Context(), uuid)
		if err != nil || seen[uuid] || !n.AutoDiscovered || len(n.DriverInfo) > 0 {
			t.Errorf("want a new node with no BMC address: %+v, %v", n, err)
		}
		seen[uuid] = true
	}
	if _, err := r.report(body(twin, macNew)); err == nil || !strings.Contains(r.lastRefusal(), "max_nodes") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestF06ASharedVendorMACDoesNotKeepAMachineFromDiscovery(t *testing.T) {
	for _, idle := range []bool{true, false} {
		r := newRig(t, storetest.SQLite(t), discovery...)
		known := r.enrol("a", machine{info: object{"ipmi_address": "192.0.2.1"}, ports: list(macA), extras: list(vendorMAC), idle: idle})
		if uuid, err := r.report(body(object{"bmc_address": "192.0.2.2"}, macB, vendorMAC)); err != nil || uuid == known {
			t.Errorf("beside an idle (%t) node: %q, %v", idle, uuid, err)
		}
	}
}

func TestANICWithoutANameEnrolsNothing(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), discovery...)
	if _, err := r.report([]byte(`{"inventory": {"interfaces": [{"mac_address": "` + macA + `"}]}}`)); !errors.Is(err, inspection.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestSimultaneousRequestsActOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db, discovery...)
		uuid := r.enrol("a", machine{ports: list(macA), idle: true})
		together := func(do func(i int)) {
			var racers sync.WaitGroup
			for i := range 8 {
				racers.Go(func() { do(i) })
			}
			racers.Wait()
		}
		together(func(int) { r.start("a") })
		together(func(int) {
			if got, err := r.report(body(nil, macA)); got != uuid || err != nil {
				t.Errorf("a repeated report: %q, %v", got, err)
			}
		})
		together(func(i int) {
			if _, err := r.report(body(object{"hostname": fmt.Sprint(i)}, macNew)); err != nil && !errors.Is(err, inspection.ErrRefused) {
				t.Error(err)
			}
		})
		runs, _ := db.OpenRuns(t.Context())
		nodes, _ := r.nodes.Nodes(t.Context(), "", 10)
		if len(runs) != 2 || len(nodes) != 2 || r.status("a").Version != 2 {
			t.Errorf("want one run with one report, and one discovery; have %d nodes and %+v", len(nodes), runs)
		}
	})
}

func TestAReportThatCameFirstStands(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	r.enrol("a", machine{ports: list(macA)})
	if _, err := r.report(body(nil, macA)); err != nil {
		t.Fatalf("while starting: %v", err)
	}
	kept := r.status("a")
	_, second := r.report(body(object{"hostname": "other"}, macA))
	_, abort := r.Abort(t.Context(), "a")
	_, start := r.Start(t.Context(), inspection.Start{Node: "a"})
	if !errors.Is(second, inspection.ErrRefused) || abort != nil || !errors.Is(start, fault.Invalid) || r.status("a") != kept {
		t.Errorf("second report: %v; abort: %v; start: %v; run: %+v", second, abort, start, r.status("a"))
	}
}

func TestStartJoinsAYoungRunAndSupersedesAnOldOne(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r, ctx := newRig(t, db), t.Context()
		uuid := r.enrol("a", machine{ports: list(macA), idle: true})
		old, err := db.AddRun(ctx, run.Run{
			ID: "old", NodeUUID: uuid, State: run.Waiting, ManageBoot: true, StartedAt: 1, BootedAt: 1, WaitingAt: run.Now().Add(-31e9),
		}, run.Run{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		young := r.start("a")
		if old, _ = db.Run(ctx, old.ID); old.Outcome != run.Superseded || old.Latest || !young.OwesPowerOff() {
			t.Errorf("old: %+v\nnew: %+v", old, young)
		}
		if _, err := db.MarkWaiting(ctx, young.ID, 0, run.Event{}); err != nil || r.start("a").ID != young.ID {
			t.Errorf("a run that has just begun to wait was not joined: %v", err)
		}
	})
}

func TestANodeThatCouldNotBeRecognisedFailsAtOnce(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	r.enrol("a", machine{})
	_, err := r.Start(t.Context(), inspection.Start{Node: "a"})
	if current := r.status("a"); current.Outcome != run.Failed || !strings.Contains(current.Error, "add a port") || !errors.Is(err, fault.Invalid) {
		t.Errorf("managed: %+v\nunmanaged: %v", current, err)
	}
}

func TestTimeoutFollowsTheBootFiles(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	r.enrol("a", machine{ports: list(macA)})
	for _, c := range [][2]string{
		{"power-on", "powered on, never fetched the boot script"}, {run.StepBootScript, "never the kernel"},
		{run.StepKernel, "never the ramdisk"}, {run.StepRamdisk, "fetched the ramdisk, never reported"},
	} {
		recorded := r.db.Record(t.Context(), r.status("a").ID, run.Event{Step: c[0]})
		text, err := history.ExplainTimeout(t.Context(), r.db, r.status("a"), history.Served{BootFiles: true})
		if errors.Join(recorded, err) != nil || !strings.HasPrefix(text, "Introspection timeout") || !strings.Contains(text, c[1]) {
			t.Errorf("after %s: %q, %v", c[0], text, err)
		}
	}
}

func TestTimelineSaysWhenTheServiceHoldsARunUp(t *testing.T) {
	r := newRig(t, storetest.SQLite(t))
	for i, c := range []struct {
		state     run.State
		step      string
		delivered bool
		want      string
	}{
		{run.Starting, "start", false, "Temporal has not taken it"}, {run.Starting, "start", true, "no worker is running"},
		{run.Starting, run.StepQueued, true, ""}, {run.Waiting, "power-on", true, ""},
	} {
		uuid := r.enrol(fmt.Sprint("n", i), machine{idle: true})
		current, err := r.db.AddRun(t.Context(), run.Run{ID: uuid, NodeUUID: uuid, State: c.state, Deadline: run.Now().Add(60e9)}, run.Run{}, nil)
		err = errors.Join(err, r.db.Record(t.Context(), current.ID, run.Event{At: run.Now().Add(-60e9), Step: c.step}))
		if c.delivered {
			err = errors.Join(err, r.db.MarkDelivered(t.Context(), current))
		}
		timeline, readErr := r.history().Timeline(t.Context(), uuid, "")
		if errors.Join(err, readErr) != nil || !strings.Contains(timeline.HeldUpBy, c.want) || (timeline.HeldUpBy == "") != (c.want == "") {
			t.Errorf("%+v: %q, %v, %v", c, timeline.HeldUpBy, err, readErr)
		}
	}
}
