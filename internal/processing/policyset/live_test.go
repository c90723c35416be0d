package policyset_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/policyset"
	"muster/internal/store"
	"muster/internal/testenv/gittest"
	"muster/internal/testenv/storetest"
	"muster/policies"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func engine(db *store.Store, source string) *policyset.Engine {
	settings := config.Default()
	settings.Policies.Source, settings.Policies.PollPeriod = source, 20*time.Millisecond
	return policyset.New(db, settings.Policies, true, slog.New(slog.DiscardHandler))
}

// worker is an engine that watches its source until it is stopped.
func worker(t *testing.T, db *store.Store, source string) (e *policyset.Engine, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	e = engine(db, source)
	running.Go(func() { e.Watch(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return e, stop
}

func marking(mark string) map[string]string {
	return map[string]string{"p.rego": fmt.Sprintf("package muster.p\nattributes[\"/extra/mark\"] := %q\n", mark)}
}

var machine = policies.Input{Node: node.Node{Driver: "ipmi"}, Legacy: func() jsondoc.Object { return nil }}

func marks(t *testing.T, e *policyset.Engine, want any) policies.Judgement {
	t.Helper()
	set, err := e.InForce(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	v, err := set.Judge(t.Context(), machine)
	if err != nil || v.Node.Extra["mark"] != want {
		t.Fatalf("got %v, %v; want the mark %v", v.Node.Extra, err, want)
	}
	return v
}

func await(t *testing.T, e *policyset.Engine, done func(policyset.Status) bool) policyset.Status {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		status, err := e.Status(t.Context())
		if err == nil && done(status) {
			return status
		} else if time.Now().After(giveUp) {
			t.Fatalf("still %+v, %v", status, err)
		}
	}
}

func TestTheLastGoodRevisionStaysInForce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		repo := gittest.New(t)
		repo.Push(marking("one"))
		e, stop := worker(t, db, repo.Path)
		marks(t, e, "one")

		good := repo.Push(marking("two"))
		await(t, e, func(s policyset.Status) bool { return s.Revision == good })
		broken := repo.Push(map[string]string{"p_test.rego": "package t\ntest_it if false"})
		status := await(t, e, func(s policyset.Status) bool { return s.RefusedRevision == broken })
		if v := marks(t, e, "two"); v.Revision != good || status.Error != "p_test.rego:2: test_it failed" {
			t.Errorf("judged by %s, with the status %+v", v.Revision, status)
		}

		stop()
		if err := os.RemoveAll(repo.Path); err != nil {
			t.Fatal(err)
		}
		e, stop = worker(t, db, repo.Path)
		await(t, e, func(s policyset.Status) bool { return s.RefusedRevision == "" && s.Error != "" })
		marks(t, e, "two")

		stop()
		e, _ = worker(t, db, config.NoPolicies)
		marks(t, e, nil)
	})
}

func TestS11AWorkerWithoutASourceUsesTheRevisionInForce(t *testing.T) {
	db := storetest.SQLite(t)
	configured, stop := worker(t, db, gittest.Write(t, t.TempDir(), marking("one")))
	marks(t, configured, "one")
	stop()

	var log strings.Builder
	forgetful := policyset.New(db, config.Default().Policies, true, slog.New(slog.NewTextHandler(&log, nil)))
	go forgetful.Watch(t.Context())
	marks(t, forgetful, "one")
	marks(t, configured, "one")
	if !strings.Contains(log.String(), `level=WARN msg="policies.source is not set`) {
		t.Errorf("it logged %q", log.String())
	}

	alone := engine(db, "")
	alone.StandAlone()
	go alone.Watch(t.Context())
	marks(t, alone, nil)
	// Release 1acff81 reads this as no policies, too.
	state, err := db.PolicyState(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if state.Source != "" || state.Revision != "" || state.Error != "" {
		t.Errorf("the stored state is %+v", state)
	}
}

func TestWorkersWithDifferentFilesJudgeAlike(t *testing.T) {
	db := storetest.SQLite(t)
	first, _ := worker(t, db, gittest.Write(t, t.TempDir(), marking("old")))
	marks(t, first, "old")
	second, _ := worker(t, db, gittest.Write(t, t.TempDir(), marking("new")))
	var checked time.Time
	for range 5 {
		marks(t, second, "new")
		marks(t, first, "new")
		checked = await(t, first, func(s policyset.Status) bool { return s.CheckedAt.After(checked) }).CheckedAt
	}
}

func TestNoNodePassesUnjudged(t *testing.T) {
	e, _ := worker(t, storetest.SQLite(t), gittest.Write(t, t.TempDir(), map[string]string{"p.rego": "package"}))
	if _, err := e.InForce(t.Context()); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "p.rego:1") {
		t.Errorf("got %v", err)
	}
}

func TestRulesReachEveryProcessAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		const first, second = "ffffffff-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000000"
		body := func(uuid, mark string) []byte {
			return fmt.Appendf(nil, `{"uuid": %q, "actions": [{"action": "set-attribute", "path": "/extra/mark", "value": %q}]}`, uuid, mark)
		}
		ctx, api := t.Context(), engine(db, "")
		judge, _ := worker(t, db, "")
		gives := func(want error) func(any, error) {
			return func(_ any, err error) {
				t.Helper()
				if !errors.Is(err, want) {
					t.Fatalf("got %v, want %v", err, want)
				}
			}
		}
		marks(t, judge, nil)
		gives(nil)(api.CreateRule(ctx, body(first, "a")))
		gives(nil)(api.CreateRule(ctx, body(second, "b")))
		gives(fault.Conflict)(api.CreateRule(ctx, body(strings.ToUpper(first), "c")))
		gives(nil)(api.ReplaceRule(ctx, first, body(first, "c")))
		gives(fault.Invalid)(api.ReplaceRule(ctx, first, body(second, "d")))
		marks(t, judge, "b")
		gives(nil)(nil, api.DeleteRule(ctx, second))
		gives(fault.NotFound)(nil, api.DeleteRule(ctx, second))
		gives(fault.NotFound)(api.ReplaceRule(ctx, second, body(second, "d")))
		marks(t, judge, "c")
		gives(nil)(nil, api.DeleteRules(ctx))
		marks(t, judge, nil)
	})
}
