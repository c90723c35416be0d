package search_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type rig struct {
	search.Service
	t     *testing.T
	db    *store.Store
	nodes *builtin.Registry
}

func each(t *testing.T, test func(r rig)) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		nodes := &builtin.Registry{Store: db}
		r := rig{t: t, db: db, nodes: nodes, Service: search.Service{Registry: nodes, Store: db, CheckUpgraded: func(context.Context) error { return nil }}}
		if db.KeepsTerms() {
			r.Index = db
		}
		for i, name := range []string{"a", "b"} {
			n := node.Node{Name: name, Driver: "ipmi", DriverInfo: jsondoc.Object{"ipmi_address": "BMC-" + name + ".example"}, Extra: jsondoc.Object{"rack": "R1"}}
			_, err := nodes.CreateMachine(t.Context(), n, []node.Port{{Address: fmt.Sprintf("52:54:00:00:0d:0%d", i)}})
			r.ok(err)
		}
		test(r)
	})
}

func (r rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) same(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r rig) begin(name string, kind run.Kind) run.Run {
	ctx := r.t.Context()
	n, err := r.db.Node(ctx, name)
	r.ok(err)
	last, err := r.db.LockLatestRun(ctx, n.UUID)
	r.ok(err)
	added, err := r.db.AddRun(ctx, run.New(n.UUID, name, kind, run.Starting), last, nil)
	r.ok(err)
	return added
}

// inspect stores a whole run, whose report has these keys in its inventory.
func (r rig) inspect(name string, kind run.Kind, keys string) {
	ctx := r.t.Context()
	id := r.begin(name, kind).ID
	body := []byte(`{"inventory": {` + keys + `}}`)
	report, err := inventory.Parse(body)
	r.ok(err)
	reported, _, err := r.db.AcceptReport(ctx, id, run.Report{Body: body})
	r.ok(err)
	_, known, err := r.db.JudgedNode(ctx, reported.NodeUUID)
	r.ok(err)
	_, err = r.db.SaveResult(ctx, id, store.Result{PluginData: jsondoc.Object{}, Machine: identifier.Of(report), Hardware: new(known.With(reported, report))}, nil)
	r.ok(err)
	_, _, err = r.db.Finish(ctx, id, "")
	r.ok(err)
}

func (r rig) find(text string) string {
	r.t.Helper()
	found, err := r.Find(r.t.Context(), text)
	r.ok(err)
	var lines []string
	for _, m := range found.Matches {
		line := strings.TrimSpace(fmt.Sprint(m.Node, " ", m.Kind, " ", m.Part))
		if !m.Present {
			line += " before"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func (r rig) selected(where ...string) (names string) {
	r.t.Helper()
	nodes, err := r.SelectNodes(r.t.Context(), selection.Request{Where: where})
	r.ok(err)
	for _, n := range nodes {
		names += n.Name
	}
	return names
}

func disk(serial string) string {
	return `"disks": [{"name": "/dev/sda", "size": 960197124096, "serial": "` + serial + `"}]`
}

func TestFindTakesAnySpelling(t *testing.T) {
	each(t, func(r rig) {
		text := func(s string) string { return hex.EncodeToString([]byte(s)) }
		r.inspect("a", run.Inspection, `"bmc_address": "192.0.2.7", "bmc_v6address": "2001:db8::7",
			"system_vendor": {"serial_number": "7XK29Q3"}, "memory": {"modules": [{"slot": "A1", "serial": "80AD01"}, {"slot": "A2", "serial": "Not Specified"}]},
			"disks": [{"name": "/dev/sda", "size": 960197124096, "serial": "S64F", "wwn": "0x5002538e1092bd11"}],
			"interfaces": [{"name": "eno1", "mac_address": "52:54:00:00:0d:03", "lldp": [[1, "04525400000f01"], [2, "05`+text("Ethernet1/7")+`"], [5, "`+text("tor-1.example")+`"]]}]`)
		for typed, want := range map[string]string{
			"A":                         "a name",
			"5254.0000.0D03":            "a mac eno1",
			"52-54-00-00-0D-03":         "a mac eno1",
			"525400000d01":              "b mac port",
			"192.0.2.7":                 "a bmc_address",
			"https://192.0.2.7:443/":    "a bmc_address",
			"2001:DB8:0::7":             "a bmc_address",
			"bmc-b.example":             "b bmc_address",
			" 7xk29q3 ":                 "a serial",
			"K29Q":                      "a serial",
			"s64f":                      "a disk /dev/sda",
			"5002538E1092BD11":          "a disk /dev/sda",
			"80AD01":                    "a memory A1",
			"Eth1/7":                    "a switch_port eno1",
			"tor-1":                     "a switch_port eno1",
			"tor-1.example Ethernet1/7": "a switch_port eno1",
			"TOR-1:et1/7":               "a switch_port eno1",
			"tor-1 Eth1/8":              "",
			"tor-1.example Eth1/70":     "",
			"tor-2 Eth1/7":              "",
			"Not Specified":             "",
			"192.0.2.70":                "",
			"%":                         "",
		} {
			r.same(typed, r.find(typed), want)
		}
	})
}

func TestFindTellsWhereAPartWasBefore(t *testing.T) {
	each(t, func(r rig) {
		r.inspect("a", run.Inspection, disk("D1"))
		r.inspect("b", run.Inspection, disk("D1"))
		r.same("before a is inspected again", r.find("D1"), "b disk /dev/sda, a disk /dev/sda before")
		r.inspect("a", run.Inspection, disk("D1"))
		r.same("both have one of that serial", r.find("D1"), "a disk /dev/sda, b disk /dev/sda")
		r.inspect("a", run.Inspection, disk("D2"))
		r.inspect("b", run.Inspection, disk("D3"))
		r.same("it has gone from both", r.find("D1"), "b disk /dev/sda before, a disk /dev/sda before")
		r.inspect("a", run.Inspection, disk("D1"))
		r.same("it is back", r.find("D1"), "a disk /dev/sda, b disk /dev/sda before")
	})
}

func TestSummariesFollowWhatTheySumUp(t *testing.T) {
	each(t, func(r rig) {
		ctx := r.t.Context()
		r.same("at first", r.selected("rack=R1", "state=none", "verdict=unknown"), "ab")
		b, err := r.db.UpdateNode(ctx, "b", func(n *node.Node) error {
			n.Extra["rack"] = "R2"
			n.Traits = []string{"CUSTOM_A"}
			n.Maintenance = true
			return nil
		})
		r.ok(err)
		r.same("after an edit", r.selected("rack=R2", "trait=CUSTOM_A", "maintenance=true", "provision_state=enroll"), "b")

		r.inspect("a", run.OutOfBand, `"system_vendor": {"product_name": "by BMC", "serial_number": "B1"}`)
		r.same("from the BMC", r.selected("model=by BMC", "serial=B1", "state=finished", "verdict=pass"), "a")
		r.inspect("a", run.Inspection, `"system_vendor": {"product_name": "R650", "serial_number": "Default string"}`)
		r.inspect("a", run.OutOfBand, `"system_vendor": {"product_name": "by BMC", "serial_number": "B1"}`)
		r.same("the ramdisk's wins where it knows", r.selected("model=R650", "serial=B1"), "a")

		for _, c := range []struct {
			outcome run.Outcome
			verdict string
		}{{run.Aborted, "pass"}, {run.TimedOut, "fail"}} {
			id := r.begin("a", run.Inspection).ID
			r.same("during a run", r.selected("state=starting"), "a")
			_, err = r.db.Decide(ctx, id, c.outcome, "it ended")
			r.ok(err)
			_, _, err = r.db.Finish(ctx, id, "")
			r.ok(err)
			r.same(string(c.outcome), r.selected("state=error", "verdict="+c.verdict), "a")
		}
		r.ok(r.db.DeleteNode(ctx, b.UUID))
		r.same("after a deletion", r.selected("name=*"), "a")
	})
}
