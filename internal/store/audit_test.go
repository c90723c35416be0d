package store_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func asUser(t testing.TB, user string) context.Context {
	return audit.WithOrigin(t.Context(), audit.Origin{Actor: audit.Actor{User: user, UserID: "id-of-" + user}})
}

func readTrail(t *testing.T, s *store.Store, q audit.Query) audit.Page {
	t.Helper()
	if q.Limit == 0 {
		q.Limit = 100
	}
	page, err := s.AuditEntries(t.Context(), q, "")
	ok(t, err)
	return page
}

func namesIn(page audit.Page) (names []string) {
	for _, e := range page.Entries {
		for _, n := range e.Nodes {
			names = append(names, n.Name)
		}
	}
	return names
}

func enrolTogether(ctx context.Context, s *store.Store, names ...string) error {
	return s.Atomically(ctx, func(tx *store.Store) error {
		for _, name := range names {
			if err := enrol(ctx, tx, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestTheTrailIsFilteredPagedAndPruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ok(t, enrol(t.Context(), s, "by-muster-itself"))
		ok(t, enrol(asUser(t, "day"), s, "a"))
		ok(t, enrolTogether(asUser(t, "night"), s, "b", "c", "d"))
		ok(t, enrol(asUser(t, "day"), s, "e"))
		middle := readTrail(t, s, audit.Query{}).Entries[1]
		same(t, "nodes of the middle entry", middle.NodeCount, 3)

		for name, c := range map[string]struct {
			query audit.Query
			want  []string
			next  string
		}{
			"all":               {want: []string{"e", "b", "c", "d", "a"}},
			"by user":           {query: audit.Query{User: "day"}, want: []string{"e", "a"}},
			"by user's ID":      {query: audit.Query{User: "id-of-night"}, want: []string{"b", "c", "d"}},
			"by name":           {query: audit.Query{Node: "d", MaxNodes: 1}, want: []string{"d"}},
			"by UUID":           {query: audit.Query{Node: middle.Nodes[0].UUID}, want: []string{"b"}},
			"by another's node": {query: audit.Query{Node: "d", User: "day"}},
			"since":             {query: audit.Query{Since: middle.At}, want: []string{"e", "b", "c", "d"}},
			"until":             {query: audit.Query{Until: middle.At}, want: []string{"a"}},
			"until long ago":    {query: audit.Query{Until: time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)}},
			"a first page":      {query: audit.Query{Limit: 2, MaxNodes: 2}, want: []string{"e", "b", "c"}, next: middle.ID},
			"the last page":     {query: audit.Query{Limit: 1, Marker: middle.ID}, want: []string{"a"}},
		} {
			page := readTrail(t, s, c.query)
			same(t, name, namesIn(page), c.want)
			same(t, "next of "+name, page.Next, c.next)
		}

		removed, err := s.PruneAudit(t.Context(), run.At(middle.At)+1)
		ok(t, err)
		same(t, "entries removed", removed, 2)
		same(t, "left", namesIn(readTrail(t, s, audit.Query{})), []string{"e"})
		_, err = s.AuditEntries(t.Context(), audit.Query{Node: "d", Limit: 1}, "")
		same(t, "a pruned name", fault.KindOf(err), fault.NotFound)
	})
}

func TestAWriteThatHasNoNoteIsRecordedAllTheSame(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ok(t, s.UnmarkMissing(asUser(t, "day"), "absent"))
		ok(t, s.MarkMissing(asUser(t, "day"), "n1", run.Now()))
		entries := readTrail(t, s, audit.Query{}).Entries
		same(t, "entries", len(entries), 1)
		same(t, "what", entries[0].What, "changed missing_nodes")
	})
}

func TestAChangeOutsideIsRecordedBeforeItIsSent(t *testing.T) {
	s := storetest.SQLite(t)
	newest := func() audit.Outcome { return readTrail(t, s, audit.Query{}).Entries[0].Outcome }
	for want, answer := range map[audit.Outcome]error{
		audit.Done: nil, audit.Failed: fault.Conflict.Errorf("locked"), audit.Unknown: fault.Unavailable.Errorf("no answer"),
	} {
		ctx, hangUp := context.WithCancel(asUser(t, "day"))
		err := s.AuditOutside(ctx, audit.Node{UUID: "n1"}, func() error {
			same(t, "while it is sent", newest(), audit.Unknown)
			hangUp()
			return answer
		})
		hangUp()
		same(t, "the answer is passed on", errors.Is(err, answer), true)
		same(t, "afterwards", newest(), want)
	}

	ok(t, s.Close())
	err := s.AuditOutside(asUser(t, "day"), audit.Node{UUID: "n1"}, func() error {
		t.Error("it was sent without an entry")
		return nil
	})
	same(t, "it fails without the database", err != nil, true)
}

func TestATransactionThatRunsAgainLeavesOneEntry(t *testing.T) {
	t.Parallel()
	server := storetest.StartPostgres(t)
	network := startRelay(t, server.Port)
	s := storetest.Open(t, storetest.Via(t, server.NewDatabase(t), network.address), secret.NewKey())
	n := addNode(t, s, node.Node{Name: "n1"})

	for name, act := range map[string]func(deliver func()){
		"the reply is lost":  func(deliver func()) { deliver() },
		"the commit is lost": func(func()) {},
		"the server crashes after the commit": func(deliver func()) {
			deliver()
			if err := errors.Join(server.Crash(), server.Start()); err != nil {
				t.Error(err)
			}
		},
	} {
		network.atCommit.Store(&act)
		_, err := s.UpdateNode(asUser(t, name), n.UUID, func(n *node.Node) error {
			n.Extra["attempt"] = uuid.NewString()
			return nil
		})
		ok(t, err)
		network.awaitAction()
		same(t, "entries, when "+name, len(readTrail(t, s, audit.Query{User: name}).Entries), 1)
	}
}

// BenchmarkEnrolment adds 250 nodes with a port each in one transaction, as an import does.
func BenchmarkEnrolment(b *testing.B) {
	for name, ctx := range map[string]context.Context{"unaudited": b.Context(), "audited": asUser(b, "day")} {
		b.Run(name, func(b *testing.B) {
			s := storetest.SQLite(b)
			for b.Loop() {
				err := s.Atomically(ctx, func(tx *store.Store) (err error) {
					for range 250 {
						id := uuid.NewString()
						_, nodeErr := tx.AddNode(ctx, node.Node{UUID: id, Name: fmt.Sprint("n", run.Now())})
						_, portErr := tx.AddPort(ctx, node.Port{UUID: id, NodeUUID: id, Address: id})
						err = errors.Join(err, nodeErr, portErr)
					}
					return err
				})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
