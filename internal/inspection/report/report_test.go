package report_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/config"
	"muster/internal/hardware/acceptance"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing"
	"muster/internal/processing/hooks"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
	"muster/policies"
	"muster/policies/isolated"
)

func TestMain(m *testing.M) { storetest.Main(m) }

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

// site processes reports with the code of a real run, and without Temporal.
type site struct {
	t   *testing.T
	db  *store.Store
	set *isolated.Set
	report.Service
}

func newSite(t *testing.T, db *store.Store) *site {
	s := &site{t: t, db: db}
	s.Verdicts = &verdicts.Service{Store: db, Registry: &builtin.Registry{Store: db}, Policies: s, SlowPercent: 50, CheckUpgraded: func(context.Context) error { return nil }}
	s.putInForce(nil)
	return s
}

func (s *site) Expectations(context.Context) (*acceptance.Expectations, string, error) {
	return s.set.Expectations(), s.set.Revision(), nil
}

func (s *site) putInForce(files policies.Files) {
	var err error
	s.set, err = isolated.Check(s.t.Context(), isolated.Source{Files: files}, isolated.Options{})
	must(s.t, err)
}

func (s *site) enrol(name string, extra jsondoc.Object) node.Node {
	n, err := s.db.AddNode(s.t.Context(), node.Node{UUID: uuid.NewString(), Name: name, Driver: "ipmi", ProvisionState: node.Manageable, Extra: extra}.Clone())
	must(s.t, err)
	return n
}

// server is what differs between the reports of these tests.
type server struct {
	serial, model string
	memoryGiB     int
	more          string // keys of the report
}

const mac = "52:54:00:00:00:01"

func (s *site) inspect(name string, m server) store.Result {
	t, ctx := s.t, s.t.Context()
	t.Helper()
	n, err := s.db.Node(ctx, name)
	must(t, err)
	vendor, _ := json.Marshal(jsondoc.Object{"serial_number": m.serial, "product_name": m.model})
	body := fmt.Sprintf(`{%s "inventory": {"system_vendor": %s, "memory": {"physical_mb": %d}, "cpu": {"model_name": "X1", "count": 4},
		"interfaces": [{"name": "eth0", "mac_address": %q}]}}`, m.more, vendor, m.memoryGiB<<10, mac)
	r := run.New(n.UUID, n.Name, run.Inspection, run.Starting)
	must(t, s.db.Atomically(ctx, func(tx *store.Store) error {
		last, err := tx.LockLatestRun(ctx, n.UUID)
		must(t, err)
		_, err = tx.AddRun(ctx, r, last, nil)
		return err
	}))
	r, _, err = s.db.AcceptReport(ctx, r.ID, run.Report{Digest: r.ID, Body: []byte(body)})
	must(t, err)
	pipeline, err := hooks.New(config.Default().Inspection.Processing)
	must(t, err)
	result, _, err := processing.New(s.db, pipeline, processing.Always(s.set), 50).Process(ctx, r, plan.Machine{Node: n})
	must(t, err)
	_, err = s.db.SaveResult(ctx, r.ID, result, nil)
	must(t, err)
	if result.HooksPassed() {
		must(t, s.db.MarkApplied(ctx, r.ID, result.Failure == "", nil))
	}
	_, _, err = s.db.Finish(ctx, r.ID, result.Failure)
	must(t, err)
	return result
}

func (s *site) report() report.Report {
	made, err := s.Report(s.t.Context(), report.Request{})
	must(s.t, err)
	return made
}

// expect compares each node's name, verdict and checks with the report, and its verdict with the summary that selections read.
func (s *site) expect(what string, want ...string) {
	s.t.Helper()
	var got []string
	for _, n := range s.report().Nodes {
		line := n.Name + " " + string(n.Verdict)
		for _, f := range n.Findings {
			line += " " + string(f.Check)
		}
		got = append(got, line)
		rows, err := s.db.SummariesOf(s.t.Context(), []string{n.UUID})
		must(s.t, err)
		same(s.t, what+": the summary of "+n.Name, rows[n.UUID].Verdict, n.Verdict)
	}
	same(s.t, what, got, want)
}

func TestVerdictsFollowChangesWithoutARun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := newSite(t, db)
		setExtra := func(name, key, value string) {
			_, err := db.UpdateNode(t.Context(), name, func(n *node.Node) error { n.Extra[key] = value; return nil })
			must(t, err)
		}
		a := s.enrol("a", jsondoc.Object{"rack": "R1", "serial": "007"})
		s.enrol("b", jsondoc.Object{"rack": "R2"})
		s.expect("before any run", "a unknown", "b unknown")
		s.inspect("a", server{serial: "7", memoryGiB: 64})
		s.inspect("b", server{serial: "8", memoryGiB: 64})
		s.expect("with nothing asked", "a pass", "b pass")

		s.putInForce(policies.Files{"o.expect.yaml": "where: [rack=R1]\nmemory: {total: 128 GB}\n"})
		s.expect("an order", "a fail missing_memory", "b pass")
		setExtra("b", "rack", "R1")
		s.expect("a move to that rack", "a fail missing_memory", "b fail missing_memory")
		s.inspect("a", server{serial: "7"})
		s.expect("a report that does not tell the memory", "a fail missing_memory", "b fail missing_memory")
		s.putInForce(policies.Files{"o.expect.yaml": "firmware: {bios: 2.1}\n"})
		s.expect("what no report has told", "a unknown", "b unknown")
		s.putInForce(nil)

		setExtra("a", "serial", "9")
		must(t, db.SetSheetMACs(t.Context(), a.UUID, []string{mac, "52:54:00:00:00:02"}))
		s.expect("another sheet", "a fail sheet_serial sheet_mac", "b pass")
		s.inspect("a", server{serial: "9"})
		s.inspect("b", server{serial: "9"})
		s.expect("one serial twice", "a warn sheet_mac shared_serial", "b warn shared_serial")
		s.inspect("b", server{serial: "8"})
		s.expect("a serial each", "a warn sheet_mac", "b pass")
	})
}

func TestAJudgementThatARunHasOvertakenIsDropped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := newSite(t, db)
		n := s.enrol("a", nil)
		s.putInForce(policies.Files{"o.expect.yaml": "memory: {total: 128 GB}\n"})
		s.inspect("a", server{memoryGiB: 64})
		old, _, err := db.JudgedNode(t.Context(), n.UUID)
		must(t, err)
		s.inspect("a", server{memoryGiB: 128})
		late := store.Rejudged{Node: run.NoticeNode{UUID: n.UUID}, RunID: old.RunID, Asked: old.Asked, Groups: old.Record.Groups}
		deleted := store.Rejudged{Node: run.NoticeNode{UUID: uuid.NewString()}}
		saved, err := db.SaveRejudged(t.Context(), []store.Rejudged{deleted, late})
		must(t, err)
		same(t, "nodes saved", len(saved), 1)
		s.expect("after the late judgement", "a pass")
	})
}

func TestASlowPartCountsOnceItsLikeHaveBeenTested(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := newSite(t, db)
		test := func(name string, speed int) {
			s.enrol(name, nil)
			s.inspect(name, server{more: fmt.Sprintf(`"tests": {"cpu": {"threads": 4, "rounds_per_second": %d}},`, speed)})
		}
		test("a", 10)
		s.expect("alone", "a pass")
		test("b", 100)
		test("c", 100)
		s.expect("among others", "a warn cpu_test", "b pass", "c pass")
	})
}

func TestPoliciesReadFindingsAndMakeThem(t *testing.T) {
	s := newSite(t, storetest.SQLite(t))
	s.enrol("a", nil)
	s.putInForce(policies.Files{
		"o.expect.yaml": "where: [trait=CUSTOM_BIG]\ncpu: {threads: 8}\n---\nmemory: {total: 128 GB}\n",
		"p.rego": `package muster.p
warn contains f.check if { some f in input.findings; not f.accepted }
traits contains "CUSTOM_BIG" if input.inventory.system_vendor.product_name == "big"`,
	})
	s.inspect("a", server{memoryGiB: 64})
	s.inspect("a", server{memoryGiB: 64})
	s.expect("a policy that repeats findings", "a fail missing_memory policy")

	ctx := audit.WithOrigin(t.Context(), audit.Origin{Actor: audit.Actor{User: "operator", Auth: "basic"}})
	decided, err := s.Verdicts.Accept(ctx, "a", verdicts.Accept{Reason: " agreed ", By: "somebody else", Findings: []string{"hardware"}})
	must(t, err)
	same(t, "the signer and the reason", decided.Findings[0].Accepted.By+" "+decided.Findings[0].Accepted.Reason, "operator agreed")
	s.inspect("a", server{memoryGiB: 64})
	s.expect("after a new run", "a pass missing_memory")

	s.inspect("a", server{memoryGiB: 64, more: `"error": "no disks",`})
	s.expect("a report that the hooks refuse", "a fail missing_memory hooks")
	result := s.inspect("a", server{memoryGiB: 128, model: "big"})
	same(t, "by the trait that this run gives", string(result.Findings["expectations"].Findings[0].Check), "different_threads")
}

func TestAMachinesTextStaysTextInThePage(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	s := newSite(t, storetest.SQLite(t))
	s.enrol("a", jsondoc.Object{"rack": markup, "serial": "S1"})
	s.inspect("a", server{serial: markup, model: markup})
	for _, made := range []report.Report{s.report(), s.report().OnlyVendors()} {
		var page strings.Builder
		must(t, made.WritePage(&page))
		if strings.Contains(page.String(), "<img") || strings.Count(page.String(), "&lt;img src=x onerror=alert(1)&gt;") < 5 {
			t.Errorf("the page is:\n%s", page.String())
		}
	}
	_, err := s.Verdicts.Accept(t.Context(), "a", verdicts.Accept{Reason: markup, By: markup})
	must(t, err)
	var page strings.Builder
	must(t, s.report().WritePage(&page))
	if strings.Contains(page.String(), "<img") || !strings.Contains(page.String(), "&gt; (not logged in)") {
		t.Errorf("the page is:\n%s", page.String())
	}
	same(t, "for the vendor, once accepted", len(s.report().OnlyVendors().Nodes), 0)
}
