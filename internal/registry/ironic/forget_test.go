package ironic_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/registry/ironic"
	"muster/internal/run"
)

const week = 7 * 24 * time.Hour

// fleet is an Ironic that shows some of the nodes that we hold. A node's UUID is "node-N", and its name "name-N".
type fleet struct {
	*bench
	t       *testing.T
	missing ironic.MissingNodes
	log     bytes.Buffer
	shown   sync.Map
}

func newFleet(t *testing.T, size int) *fleet {
	f := &fleet{t: t}
	f.bench = newBench(t, f.answer)
	f.missing = ironic.MissingNodes{Registry: f.Registry, Store: f.db, Log: slog.New(slog.NewTextHandler(&f.log, nil)), ForgetAfter: week}
	for i := range size {
		f.inspect(i, 1)
	}
	return f
}

func uuidOf(i int) string { return fmt.Sprint("node-", i) }

func (f *fleet) answer(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/nodes" {
		nodes := []object{}
		for uuid := range f.shown.Range {
			nodes = append(nodes, object{"uuid": uuid})
		}
		_ = json.NewEncoder(w).Encode(object{"nodes": nodes})
		return
	}
	if _, shown := f.shown.Load(path.Base(r.URL.Path)); !shown {
		refuse(w, http.StatusNotFound, "Node x could not be found.")
		return
	}
	accept(w, r)
}

func (f *fleet) inspect(i int, at run.Time) {
	f.shown.Store(uuidOf(i), true)
	last, err := f.db.LockLatestRun(f.t.Context(), uuidOf(i))
	equal(f.t, err, nil)
	r := run.Run{ID: fmt.Sprint(i, "-", at), NodeUUID: uuidOf(i), NodeName: fmt.Sprint("name-", i), StartedAt: at, FinishedAt: at}
	_, err = f.db.AddRun(f.t.Context(), r, last, nil)
	equal(f.t, err, nil)
}

func (f *fleet) hide(nodes ...int) {
	for _, i := range nodes {
		f.shown.Delete(uuidOf(i))
	}
}

// pass makes the marks older.
func (f *fleet) pass(d time.Duration) {
	marks, err := f.db.MissingNodes(f.t.Context())
	equal(f.t, err, nil)
	for _, n := range marks {
		equal(f.t, f.db.MarkMissing(f.t.Context(), n.UUID, n.Since.Add(-d)), nil)
	}
}

type tally struct {
	Held, Missing int
	Alarm         bool
}

func (f *fleet) sweep() tally {
	_, sweepErr := f.missing.Sweep(f.t.Context())
	missing, listErr := f.missing.List(f.t.Context())
	held, err := f.db.InspectedNodes(f.t.Context(), run.Now())
	equal(f.t, errors.Join(sweepErr, listErr, err), nil)
	return tally{Held: len(held), Missing: len(missing.Nodes), Alarm: missing.Alarm}
}

func (f *fleet) wantLogged(text string) {
	f.t.Helper()
	if !strings.Contains(f.log.String(), text) {
		f.t.Errorf("the log lacks %q:\n%s", text, &f.log)
	}
}

func TestS09AMissingNodeIsKeptForAWeek(t *testing.T) {
	f := newFleet(t, 6)
	f.hide(0, 1, 2)
	equal(t, f.sweep(), tally{Held: 6, Missing: 3})
	f.wantLogged(`marked as missing" node=node-0`)
	f.pass(week - time.Hour)
	equal(t, f.sweep(), tally{Held: 6, Missing: 3})

	f.shown.Store(uuidOf(1), true)
	equal(t, f.sweep(), tally{Held: 6, Missing: 2})
	f.wantLogged(`again" node=node-1`)
	f.inspect(2, run.Now()) // It comes and goes between two sweeps.
	f.hide(1, 2)
	f.pass(2 * time.Hour)
	equal(t, f.sweep(), tally{Held: 5, Missing: 2})
	f.wantLogged(`of a missing node" node=node-0`)

	f.missing.ForgetAfter = 0
	f.pass(52 * week)
	equal(t, f.sweep().Held, 5)
}

func TestS09LosingMostNodesRemovesNothing(t *testing.T) {
	for name, losses := range map[string][][]int{
		"all":          {{0, 1, 2, 3, 4}},
		"most":         {{0, 1, 2}},
		"in two steps": {{0, 1}, {2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 5)
			var lost int
			for _, nodes := range losses {
				f.hide(nodes...)
				lost += len(nodes)
				f.sweep()
			}
			f.wantLogged("level=ERROR")
			f.pass(52 * week)
			equal(t, f.sweep(), tally{Held: 5, Missing: lost, Alarm: true})
			for i := range 10 {
				f.inspect(5+i, run.Now())
			}
			equal(t, f.sweep(), tally{Held: 15, Missing: lost, Alarm: true})

			f.shown.Store(uuidOf(0), true)
			f.shown.Store(uuidOf(1), true)
			f.shown.Store(uuidOf(3), true)
			after := f.sweep()
			equal(t, []any{after.Held, after.Alarm}, []any{15, false})
		})
	}
}

func TestS09AnOperatorForgetsOnlyTheMissingNodesNamed(t *testing.T) {
	f := newFleet(t, 7)
	f.hide(0, 1, 2, 3)
	f.sweep()
	f.pass(52 * week)
	equal(t, f.missing.Forget(t.Context(), "name-0"), nil) // This ends the alarm.
	equal(t, f.sweep(), tally{Held: 6, Missing: 3})

	equal(t, fault.KindOf(f.missing.Forget(t.Context(), "node-6")), fault.NotFound)
	f.shown.Store(uuidOf(1), true)
	equal(t, fault.KindOf(f.missing.Forget(t.Context(), "node-1")), fault.Conflict)
	equal(t, f.missing.Forget(t.Context(), "node-2"), nil)
	equal(t, f.sweep(), tally{Held: 5, Missing: 1})
}
