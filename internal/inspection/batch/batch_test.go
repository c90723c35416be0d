package batch_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/hardware/health"
	"muster/internal/inspection"
	"muster/internal/inspection/batch"
	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// No Temporal takes part: the tests call Advance as the workflow would, and end the runs themselves.

func TestMain(m *testing.M) { storetest.Main(m) }

type noOutbox struct{}

func (noOutbox) SendRun(string)      {}
func (noOutbox) SendBoot(string)     {}
func (noOutbox) SendBatch(string)    {}
func (noOutbox) SendSchedule(string) {}

type rig struct {
	*batch.Service
	t           *testing.T
	db          *store.Store
	inspections *inspection.Service
	id          string // of the batch
}

// newRig enrols n1, n2 and so on, each in the rack of its letter.
func newRig(t *testing.T, db *store.Store, racks string) *rig {
	nodes, quiet := &builtin.Registry{Store: db}, slog.New(slog.DiscardHandler)
	r := &rig{t: t, db: db, inspections: &inspection.Service{Store: db, Registry: nodes, Outbox: noOutbox{}, Config: config.Default(), Log: quiet}}
	selector := search.Service{Registry: nodes, Store: db, CheckUpgraded: func(context.Context) error { return nil }}
	r.Service = &batch.Service{Store: db, Selector: selector, Registry: nodes, Starter: r.inspections, Outbox: noOutbox{}, Log: quiet}
	for i, rack := range racks {
		n := node.Node{Name: fmt.Sprint("n", i+1), Driver: "fake-hardware", Extra: jsondoc.Object{"rack": string(rack)}}
		_, err := nodes.CreateMachine(t.Context(), n, []node.Port{{Address: fmt.Sprintf("52:54:00:00:00:%02x", i)}})
		r.ok(err)
	}
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) same(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) start(options batch.Options) {
	started, err := r.Start(r.t.Context(), batch.Request{All: true, Options: options}, batch.Guard{})
	r.ok(err)
	r.id = started.ID
}

// advance checks the batch's state, and a letter for each member: pending ., Running, Finished, failed X and Skipped.
func (r *rig) advance(want string) {
	r.t.Helper()
	_, err := r.Advance(r.t.Context(), r.id)
	r.ok(err)
	members, err := r.Members(r.t.Context(), r.id, "", 0, 0)
	r.ok(err)
	got := string(r.show().State) + " "
	for _, m := range members {
		got += map[run.MemberState]string{"pending": ".", "running": "R", "finished": "F", "failed": "X", "skipped": "S"}[m.State]
	}
	r.same("the batch", got, want)
}

func (r *rig) show() batch.Details {
	details, err := r.Show(r.t.Context(), r.id)
	r.ok(err)
	return details
}

func (r *rig) latest(name string) run.Run {
	latest, err := r.inspections.Status(r.t.Context(), name)
	r.ok(err)
	return latest
}

func (r *rig) finish(failure string, names ...string) {
	for _, name := range names {
		_, _, err := r.db.Finish(r.t.Context(), r.latest(name).ID, failure)
		r.ok(err)
	}
}

func (r *rig) edit(name string, change func(*node.Node)) node.Node {
	n, err := r.db.UpdateNode(r.t.Context(), name, func(n *node.Node) error { change(n); return nil })
	r.ok(err)
	return n
}

func TestABatchKeepsToItsLimits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db, "aAaabbbc")
		r.start(batch.Options{AtOnce: 4, PerRack: 2, Tests: []health.Test{"disk"}, TestSeconds: 5})
		r.advance("running RR..RR..")
		r.advance("running RR..RR..")
		tests, err := db.Tests(t.Context(), r.latest("n1").ID)
		r.ok(err)
		r.same("the tests", []any{tests.Tests, tests.Seconds}, []any{"disk", 5})
		r.same("the time left is unknown", r.show().SecondsLeft, (*int)(nil))
		r.finish("", "n5", "n6")
		r.advance("running RR..FFRR")
		r.same("the time left is known", r.show().SecondsLeft != nil, true)
		r.finish("", "n1", "n2", "n7", "n8")
		r.advance("running FFRRFFFF")
		r.finish("broken", "n3", "n4")
		r.advance("finished FFXXFFFF")
		r.same("counts", r.show().Counts, run.Counts{Total: 8, Finished: 6, Failed: 2})

		retry, err := r.Retry(t.Context(), r.id, batch.Guard{})
		r.ok(err)
		r.same("the retry", []any{retry.Total, retry.Members[0].Node, retry.Options}, []any{2, "n3", r.show().Options})
	})
}

func TestWorkersThatAdvanceAtOnceStartEachNodeOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db, strings.Repeat("a", 24))
		r.start(batch.Options{AtOnce: 5})
		started := 0
		for r.show().FinishedAt == nil {
			var workers sync.WaitGroup
			for range 4 {
				workers.Go(func() {
					if _, err := r.Advance(t.Context(), r.id); err != nil {
						t.Error(err)
					}
				})
			}
			workers.Wait()
			open, err := db.OpenRuns(t.Context())
			r.ok(err)
			if len(open) > 5 || t.Failed() {
				t.Fatalf("%d runs are open", len(open))
			}
			started += len(open)
			for _, each := range open {
				r.finish("", each.NodeName)
			}
		}
		r.same("runs", started, 24)
	})
}

func TestANodeIsCheckedAgainWhenItsTurnComes(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "aaaaaaaa")
	r.edit("n8", func(n *node.Node) { n.Maintenance = true })
	r.start(batch.Options{AtOnce: 1})
	r.advance("running R......S")
	r.edit("n2", func(n *node.Node) { n.Maintenance = true })
	r.edit("n3", func(n *node.Node) { n.ProvisionState = node.Active })
	r.ok(r.db.DeleteNode(t.Context(), r.edit("n4", func(*node.Node) {}).UUID))
	r.edit("n5", func(n *node.Node) { n.Driver = "ipmi" })
	other, err := r.inspections.Start(t.Context(), inspection.Start{Node: "n6", ManageBoot: true})
	r.ok(err)
	r.finish("", "n1")
	r.advance("running FSSSX.RS")
	r.same("somebody else's run is left alone", r.latest("n6"), other)
	r.finish("", "n6", "n7")
	r.advance("running FSSSXRFS")
	r.same("skips", r.show().Skips, []batch.Cause{
		{Reason: "it is in maintenance", Count: 2, Nodes: []string{"n2", "n8"}},
		{Reason: "it is in service", Count: 1, Nodes: []string{"n3"}},
		{Reason: "it was deleted", Count: 1, Nodes: []string{"n4"}},
	})
}

func TestABatchPausesItselfAndCountsAfreshWhenResumed(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "aaaaaaaa")
	r.start(batch.Options{AtOnce: 3, MaxFailures: 2})
	r.advance("running RRR.....")
	r.finish("broken", "n1", "n2")
	r.advance("paused XXR.....")
	r.same("the reason", r.show().Reason, "it pauses at 2 failures, and has had 2")
	r.finish("broken", "n3")
	r.advance("paused XXX.....")
	_, err := r.Resume(t.Context(), r.id)
	r.ok(err)
	r.advance("running XXXRRR..")
	r.finish("broken", "n4")
	r.advance("running XXXXRRR.")

	_, err = r.Abort(t.Context(), r.id)
	r.ok(err)
	r.advance("aborted XXXXRRRS")
	r.same("its runs", r.latest("n5").Outcome, run.Aborted)
	r.same("it is open until they end", r.show().FinishedAt == nil, true)
	r.finish("", "n5", "n6", "n7")
	r.advance("aborted XXXXXXXS")
	r.same("it has ended", r.show().FinishedAt != nil, true)
	_, err = r.Resume(t.Context(), r.id)
	r.same("resuming it", errors.Is(err, fault.Conflict), true)
}

func TestStartsThatAreRefusedCountAsFailuresAtOnce(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "aaaa")
	for _, name := range []string{"n1", "n2", "n3"} {
		r.edit(name, func(n *node.Node) { n.Driver = "ipmi" })
	}
	r.start(batch.Options{MaxFailures: 2})
	r.advance("paused XX..")
	r.same("one cause", len(r.show().Failures), 1)
}

func TestFailuresAreGroupedByCause(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "aaaaaa")
	r.start(batch.Options{})
	r.advance("running RRRRRR")
	for i, reason := range []string{
		"https://192.0.2.1/redfish answered 500", "https://192.0.2.2/redfish answered 401", "https://bmc-3.example/redfish answered 401",
		"timeout after 15m0s; node n4 never asked for DHCP from 52:54:00:aa:00:04", "timeout after 15m1s; node n5 never asked for DHCP from 52:54:00:bb:00:05",
		"timeout after 15m0s; node n6 never asked for DHCP from 52:54:00:bb:00:f6",
	} {
		r.finish(reason, fmt.Sprint("n", i+1))
	}
	r.advance("finished XXXXXX")
	var groups []string
	for _, cause := range r.show().Failures {
		groups = append(groups, strings.Join(cause.Nodes, " "))
	}
	r.same("groups", groups, []string{"n4 n5 n6", "n2 n3", "n1"})
}

func TestOnlyConfirmedNodesAreInspected(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "ab")
	req := batch.Request{Request: selection.Request{Where: []string{"rack=a"}}}
	planned, err := r.Start(t.Context(), req, batch.Guard{DryRun: true})
	r.ok(err)
	stored, err := r.List(t.Context(), 10)
	r.ok(err)
	r.same("batches after a dry run", len(stored), 0)

	r.edit("n2", func(n *node.Node) { n.Extra["rack"] = "a" })
	started, err := r.Start(t.Context(), req, batch.Guard{Confirmed: []string{planned.Members[0].UUID}})
	r.ok(err)
	r.id = started.ID
	r.advance("running RS")
}

func TestBadRequestsAreRefused(t *testing.T) {
	r := newRig(t, storetest.SQLite(t), "a")
	for want, req := range map[string]batch.Request{
		"the selection is empty": {},
		"no node matches":        {Request: selection.Request{Where: []string{"rack=z"}}},
		"1 to 2000":              {All: true, Options: batch.Options{AtOnce: 2001}},
		"must not be negative":   {All: true, Options: batch.Options{PerRack: -1}},
		"ramdisk or bmc":         {All: true, Options: batch.Options{Method: "redfish"}},
		"can run no tests":       {All: true, Options: batch.Options{Method: "bmc", Tests: []health.Test{"cpu"}}},
		"there is no test":       {All: true, Options: batch.Options{Tests: []health.Test{"gpu"}}},
	} {
		if _, err := r.Start(t.Context(), req, batch.Guard{}); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, schedule := range map[string]batch.NewSchedule{
		"a schedule's name":  {Name: "a/b", EverySeconds: 1},
		"either a cron":      {Name: "s", EverySeconds: 1, Cron: "0 2 * * *"},
		"write minute, hour": {Name: "s", Cron: "02:00"},
		"above maximum":      {Name: "s", Cron: "0 25 * * *"},
		"not both":           {Name: "s", Cron: "0 2 1 * 1"},
		"is never due":       {Name: "s", Cron: "0 2 30 2 *"},
		"is no time zone":    {Name: "s", Cron: "0 2 * * *", TimeZone: "Paris"},
	} {
		schedule.Batch.All = true
		if _, err := r.AddSchedule(t.Context(), schedule); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAScheduleSelectsAnewAndNeverOverlaps(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db, "ab")
		_, err := r.AddSchedule(t.Context(), batch.NewSchedule{Name: "s", Cron: "0 2 * * *", Batch: batch.Request{Request: selection.Request{Where: []string{"rack=a"}}}})
		r.ok(err)
		due := func(time string) (batchID, note string) {
			batchID, err := r.StartScheduled(t.Context(), "s", time)
			r.ok(err)
			schedules, err := r.Schedules(t.Context())
			r.ok(err)
			return batchID, schedules[0].LastNote
		}
		r.id, _ = due("monday")
		again, _ := due("monday")
		r.same("a repeat", again, r.id)
		r.advance("running R")
		id, note := due("tuesday")
		r.same("while it runs", id+note, "its batch "+r.id+" was still running")

		r.finish("", "n1")
		r.advance("finished F")
		r.edit("n1", func(n *node.Node) { n.Extra["rack"] = "b" })
		id, note = due("wednesday")
		r.same("with no node", id+note, "no node matches the selection: rack=a")
		r.edit("n2", func(n *node.Node) { n.Extra["rack"] = "a" })
		_, err = r.PauseSchedule(t.Context(), "s", true)
		r.ok(err)
		id, _ = due("thursday")
		r.same("while it is paused", id, "")
		_, err = r.PauseSchedule(t.Context(), "s", false)
		r.ok(err)
		r.id, _ = due("friday")
		r.advance("running R")
		r.same("the node of that day", r.latest("n2").Open(), true)
	})
}
