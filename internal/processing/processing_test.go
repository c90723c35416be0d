package processing_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/config"
	"muster/internal/hardware/acceptance"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/processing"
	"muster/internal/processing/hooks"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
	"muster/policies"
)

const (
	nodeUUID = "00000000-0000-4000-8000-000000000001"
	mac      = "52:54:00:00:00:01"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fakeJudge gives a set judgement on the node it is shown, and keeps its inputs.
type fakeJudge struct {
	judgement policies.Judgement
	err       error
	inputs    []policies.Input
}

func (*fakeJudge) Expectations() *acceptance.Expectations { return nil }

func (j *fakeJudge) Judge(_ context.Context, in policies.Input) (policies.Judgement, error) {
	j.inputs = append(j.inputs, in)
	judgement := j.judgement
	judgement.Node = in.Node.Clone()
	judgement.Node.Extra["judged"] = true
	return judgement, j.err
}

// report is a usable report, told from others by its host name. Its second NIC causes a warning.
func report(hostname string) string {
	return fmt.Sprintf(`{"inventory": {
		"hostname": %q,
		"cpu": {"architecture": "x86_64", "count": 4},
		"system_vendor": {"manufacturer": "Acme", "product_name": "R1"},
		"interfaces": [{"name": "eth0", "mac_address": %q}, {"name": "eth1"}]}}`, hostname, mac)
}

const hookWarning = "interface eth1 was skipped: it has no MAC"

func machine() plan.Machine {
	return plan.Machine{Node: node.Node{UUID: nodeUUID, ProvisionState: node.Manageable}.Clone()}
}

func newProcessor(t *testing.T, db *store.Store, judge processing.Judge, moreHooks ...string) *processing.Processor {
	t.Helper()
	settings := config.Default().Inspection.Processing
	settings.Hooks = append(settings.Hooks, moreHooks...)
	settings.KeepPorts = "present"
	pipeline, err := hooks.New(settings)
	must(t, err)
	return processing.New(db, pipeline, processing.Always(judge), 50)
}

// addRun stores a new run of the node with its report.
func addRun(t *testing.T, db *store.Store, body string) run.Run {
	t.Helper()
	ctx := t.Context()
	added := run.Run{
		ID:        uuid.NewString(),
		NodeUUID:  nodeUUID,
		Kind:      run.Inspection,
		State:     run.Starting,
		StartedAt: run.Now(),
	}
	must(t, db.Atomically(ctx, func(tx *store.Store) error {
		last, err := tx.LockLatestRun(ctx, nodeUUID)
		if err != nil {
			return err
		}
		_, err = tx.AddRun(ctx, added, last, nil)
		return err
	}))
	reported, _, err := db.AcceptReport(ctx, added.ID, run.Report{Digest: added.ID, Body: []byte(body)}, run.Event{})
	must(t, err)
	return reported
}

// ending is how far an earlier run got.
type ending string

const (
	accepted   ending = "accepted"
	failed     ending = "failed by a policy"
	notApplied ending = "not applied"
)

// addEndedRun stores a whole run that owns one effect, whose key is name.
func addEndedRun(t *testing.T, db *store.Store, name, body string, end ending) {
	t.Helper()
	ctx := t.Context()
	id := addRun(t, db, body).ID
	effects, err := json.Marshal([]policies.Effect{{Key: name}})
	must(t, err)
	_, err = db.SaveResult(ctx, id, store.Result{Effects: effects, PluginData: jsondoc.Object{}}, nil)
	must(t, err)
	if end != notApplied {
		must(t, db.MarkApplied(ctx, id, end == accepted, nil))
	}
	_, _, err = db.Finish(ctx, id, "")
	must(t, err)
}

func TestTheResultJoinsHooksAndVerdict(t *testing.T) {
	db := storetest.SQLite(t)
	judge := &fakeJudge{judgement: policies.Judgement{
		Revision:       "r1",
		Failures:       []string{"too small", "too old"},
		Warnings:       []string{"from a policy"},
		Owned:          []policies.Effect{{Kind: "trait", Key: "CUSTOM_A"}},
		Trace:          policies.Trace{Revision: "r1"},
		KeepInterfaces: true,
	}}
	result, warnings, err := newProcessor(t, db, judge).Process(t.Context(), addRun(t, db, report("now")), machine())
	must(t, err)

	same(t, "revision", result.Revision, "r1")
	same(t, "failure", result.Failure, "too small; too old")
	same(t, "warnings", warnings, []string{hookWarning, "from a policy"})
	same(t, "effects", string(result.Effects), `[{"kind":"trait","key":"CUSTOM_A"}]`)
	same(t, "trace", string(result.Trace), `{"revision":"r1"}`)
	same(t, "model", result.Facts.Model, "Acme R1")
	same[any](t, "MACs in the plugin data", result.PluginData["macs"], []any{mac})

	architecture := plan.Change{Path: "/properties/cpu_arch", Value: "x86_64", Before: &plan.Slot{}}
	ports := []node.Port{node.Port{NodeUUID: nodeUUID, Address: mac}.Clone()}
	same(t, "plan", result.Plan, plan.Plan{
		Node:           []plan.Change{{Path: "/extra/judged", Value: true, Before: &plan.Slot{}}, architecture},
		FromHooks:      []plan.Change{architecture},
		AddPorts:       ports,
		KeepInterfaces: true,
	})

	in := judge.inputs[0]
	same(t, "the judge's ports", in.Ports, ports)
	same(t, "the judge's plugin data", in.PluginData, result.PluginData)
	same(t, "the judge's inventory", in.Inventory["hostname"], "now")
	same[any](t, "MACs in the legacy document", in.Legacy()["macs"], []any{mac})
}

func TestFailingHooksAreAResult(t *testing.T) {
	db := storetest.SQLite(t)
	judge := &fakeJudge{}
	body := `{"error": "no disks", ` + report("now")[1:]
	result, warnings, err := newProcessor(t, db, judge).Process(t.Context(), addRun(t, db, body), machine())
	must(t, err)
	same(t, "result", result, store.Result{Failure: "the ramdisk reported an error: no disks"})
	same(t, "warnings", warnings, []string{hookWarning})
	same(t, "calls of the judge", len(judge.inputs), 0)
}

func TestWhatEarlierRunsPassOn(t *testing.T) {
	for _, c := range []struct {
		name         string
		earlier      []ending // named "1", "2" and so on
		wantPrevious any
		wantOwned    []policies.Effect
	}{
		{name: "a first inspection"},
		{name: "the newest accepted", earlier: []ending{accepted, accepted}, wantPrevious: "2", wantOwned: []policies.Effect{{Key: "2"}}},
		{name: "a failed run gives only effects", earlier: []ending{accepted, failed}, wantPrevious: "1", wantOwned: []policies.Effect{{Key: "2"}}},
		{name: "none accepted", earlier: []ending{failed}, wantOwned: []policies.Effect{{Key: "1"}}},
		{name: "S12 a plan not marked as applied may be on the node", earlier: []ending{accepted, accepted, notApplied}, wantPrevious: "2", wantOwned: []policies.Effect{{Key: "2"}, {Key: "3"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := storetest.SQLite(t)
			for i, end := range c.earlier {
				name := fmt.Sprint(i + 1)
				addEndedRun(t, db, name, report(name), end)
			}
			judge := &fakeJudge{}
			_, _, err := newProcessor(t, db, judge).Process(t.Context(), addRun(t, db, report("now")), machine())
			must(t, err)
			same(t, "previous inventory", judge.inputs[0].Previous["hostname"], c.wantPrevious)
			same(t, "owned effects", judge.inputs[0].Owned, c.wantOwned)
		})
	}
}

func TestAnAcceptedReportIsNotItsOwnPrevious(t *testing.T) {
	db := storetest.SQLite(t)
	addEndedRun(t, db, "old", report("old"), accepted)
	addEndedRun(t, db, "new", report("new"), accepted)
	latest, err := db.LatestRun(t.Context(), nodeUUID)
	must(t, err)
	current, previous, err := processing.Reports(t.Context(), db, latest)
	must(t, err)
	same(t, "report", current.Document["hostname"], "new")
	same(t, "previous report", previous.Document["hostname"], "old")
}

func TestHooksSeeThePreviousInventory(t *testing.T) {
	const (
		start = `{"inventory": {"interfaces": [{"name": "eth0", "mac_address": "` + mac + `"}], "disks": [{"name": "/dev/sda", "serial": "old"}`
		added = `, {"name": "/dev/sdb", "serial": "new"}`
		end   = `]}}`
	)
	db := storetest.SQLite(t)
	addEndedRun(t, db, "old", start+end, accepted)
	judge := &fakeJudge{}
	_, _, err := newProcessor(t, db, judge, "raid-device").Process(t.Context(), addRun(t, db, start+added+end), machine())
	must(t, err)
	same[any](t, "root device", judge.inputs[0].Node.Properties["root_device"], jsondoc.Object{"serial": "new"})
}

func TestHooksAreToldOfTheRunAndTheNode(t *testing.T) {
	db := storetest.SQLite(t)
	processor := newProcessor(t, db, &fakeJudge{})
	reported := addRun(t, db, report("now"))
	for _, c := range []struct {
		name           string
		kind           run.Kind
		state          node.ProvisionState
		wantDeleted    int
		wantDiscovered bool
	}{
		{name: "inspection", kind: run.Inspection, state: node.Manageable, wantDeleted: 1},
		{name: "discovery", kind: run.Discovery, state: node.Enroll, wantDeleted: 1, wantDiscovered: true},
		{name: "a node in service keeps its ports", kind: run.Reapply, state: node.Active, wantDeleted: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			reported.Kind = c.kind
			before := machine()
			before.Node.ProvisionState = c.state
			before.Ports = []node.Port{node.Port{Address: "52:54:00:00:00:99"}.Clone()}
			result, _, err := processor.Process(t.Context(), reported, before)
			must(t, err)
			same(t, "failure", result.Failure, "")
			same(t, "deleted ports", len(result.Plan.DeletePorts), c.wantDeleted)
			same(t, "auto_discovered", result.PluginData["auto_discovered"] == true, c.wantDiscovered)
		})
	}
}

func TestAJudgesErrorIsPassedOn(t *testing.T) {
	db := storetest.SQLite(t)
	judge := &fakeJudge{err: errors.New("the policies are not loaded")}
	processor := newProcessor(t, db, judge)
	reported := addRun(t, db, report("now"))
	result, _, err := processor.Process(t.Context(), reported, machine())
	if !errors.Is(err, judge.err) {
		t.Fatalf("got %v, want the judge's error", err)
	}
	same(t, "result", result, store.Result{})
}

type panickingJudge struct{ *fakeJudge }

func (panickingJudge) Judge(context.Context, policies.Input) (policies.Judgement, error) {
	panic("illegal value")
}

func TestS23APanicFailsTheNodeAtOnce(t *testing.T) {
	db := storetest.SQLite(t)
	result, _, err := newProcessor(t, db, panickingJudge{}).Process(t.Context(), addRun(t, db, report("now")), machine())
	must(t, err)
	same(t, "failure", result.Failure, "processing crashed on this node's data: illegal value")
}

func TestAMissingReportIsAnError(t *testing.T) {
	processor := newProcessor(t, storetest.SQLite(t), &fakeJudge{})
	_, _, err := processor.Process(t.Context(), run.Run{NodeUUID: nodeUUID, ReportID: "gone"}, machine())
	same(t, "kind of error", fault.KindOf(err), fault.NotFound)
}

func TestNothingIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "muster.db")
	db := storetest.Open(t, store.SQLiteURL(path), secret.NewKey())
	addEndedRun(t, db, "old", report("old"), accepted)
	reported := addRun(t, db, report("now"))
	// SQLite puts every commit in its write-ahead log.
	digest := func() string {
		log, err := os.ReadFile(path + "-wal")
		must(t, err)
		return fmt.Sprintf("%x", sha256.Sum256(log))
	}
	before := digest()
	given := machine()

	_, _, err := newProcessor(t, db, &fakeJudge{}).Process(t.Context(), reported, given)
	must(t, err)
	same(t, "the database", digest(), before)
	same(t, "the caller's machine", given, machine())
}
