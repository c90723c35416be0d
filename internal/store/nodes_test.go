package store_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func addNode(t *testing.T, s *store.Store, n node.Node) node.Node {
	t.Helper()
	n.UUID, n.Driver = uuid.NewString(), "ipmi"
	n, err := s.AddNode(t.Context(), n)
	ok(t, err)
	return n
}

func TestNodeComesBackAsItWasStored(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		stored := addNode(t, s, node.Node{
			Name: "n1", DriverInfo: jsondoc.Object{"ipmi_password": "p"}, Traits: []string{"CUSTOM_A"},
			Extra: jsondoc.Object{"exact": json.Number("9007199254740993"), "nul": "a\x00b"},
			Other: jsondoc.Object{"description": "a\x00b", "instance_info": jsondoc.Object{"k": "v"}},
		})
		for _, ident := range []string{"n1", stored.UUID, strings.ToUpper(stored.UUID)} {
			got, err := s.Node(t.Context(), ident)
			ok(t, err)
			same(t, "node", got.Document(), stored.Document())
		}
		for _, ident := range []string{"", "N1", "\x00"} {
			_, err := s.Node(t.Context(), ident)
			same(t, "error", fault.KindOf(err), fault.NotFound)
		}
	})
}

func TestNamesAndMACsAreUnique(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		first, unnamed := addNode(t, s, node.Node{Name: "n1"}), addNode(t, s, node.Node{})
		addNode(t, s, node.Node{})
		_, added := s.AddNode(ctx, node.Node{UUID: uuid.NewString(), Name: "n1"})
		_, renamed := s.UpdateNode(ctx, unnamed.UUID, func(n *node.Node) error { n.Name = "n1"; return nil })
		_, err := s.AddPort(ctx, node.Port{UUID: "a", NodeUUID: first.UUID, Address: "mac"})
		ok(t, err)
		_, port := s.AddPort(ctx, node.Port{UUID: "b", NodeUUID: unnamed.UUID, Address: "mac"})
		for _, err := range []error{added, renamed, port} {
			if !errors.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "n1") {
				t.Errorf("want a conflict that names n1: %v", err)
			}
		}
		ok(t, s.DeleteNode(ctx, first.UUID))
		ports, err := s.AllPorts(ctx)
		ok(t, err)
		same(t, "ports of a deleted node", len(ports), 0)
	})
}

func TestConcurrentUpdatesAllLand(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		addNode(t, s, node.Node{Name: "n1"})
		var writers sync.WaitGroup
		for range 10 {
			writers.Go(func() {
				if _, err := s.UpdateNode(t.Context(), "n1", func(n *node.Node) error { n.Extra[uuid.NewString()] = true; return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		n, err := s.Node(t.Context(), "n1")
		ok(t, err)
		same(t, "keys", len(n.Extra), 10)
	})
}

func TestNodesAreFilteredSortedAndPaged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		addNode(t, s, node.Node{Name: "c", Maintenance: true})
		a := addNode(t, s, node.Node{Name: "a", Other: jsondoc.Object{"description": "100% Full", "shard": "s"}})
		addNode(t, s, node.Node{Name: "b", Other: jsondoc.Object{"description": "1000 full"}})
		for want, c := range map[string]struct {
			filter store.NodeFilter
			page   store.Page
		}{
			"cab": {}, "abc": {page: store.Page{SortKey: "name"}}, "bac": {page: store.Page{Descending: true}},
			"b":  {page: store.Page{Marker: a.UUID}},
			"bc": {page: store.Page{Marker: a.UUID, SortKey: "name"}},
			"c":  {filter: store.NodeFilter{Equal: map[string]any{"maintenance": true}}},
			"cb": {filter: store.NodeFilter{IsSet: map[string]bool{"shard": false}}},
			"a":  {filter: store.NodeFilter{DescriptionContains: "0% f"}},
		} {
			c.page.Limit = 10
			nodes, err := s.Nodes(t.Context(), c.filter, c.page)
			ok(t, err)
			var got string
			for _, n := range nodes {
				got += n.Name
			}
			same(t, "nodes", got, want)
		}
		_, err := s.Nodes(t.Context(), store.NodeFilter{}, store.Page{SortKey: "secrets"})
		same(t, "sorting by secrets", fault.KindOf(err), fault.Invalid)
	})
}

func TestKeysRotate(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		ctx, oldKey, newKey := t.Context(), secret.NewKey(), secret.NewKey()
		before := storetest.Open(t, url, oldKey)
		addNode(t, before, node.Node{Name: "n1", DriverInfo: jsondoc.Object{"ipmi_password": "planted"}})
		run := wholeRun(t, before, "node", "")

		after := storetest.Open(t, url, newKey)
		if _, err := after.Node(ctx, "n1"); err == nil || !strings.Contains(err.Error(), "database.key_file") {
			t.Errorf("want an error that names the key file: %v", err)
		}
		during := storetest.Open(t, url, newKey+"\n"+oldKey)
		for _, want := range []int{3, 0} {
			count, err := during.Rekey(ctx)
			ok(t, err)
			same(t, "values encrypted again", count, want)
		}
		n, err := after.Node(ctx, "n1")
		ok(t, err)
		same(t, "password", n.DriverInfo["ipmi_password"], "planted")
		_, err = after.Result(ctx, run.ID)
		ok(t, err)
	})
}

func TestOnlyOurOwnSchemaIsAccepted(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		empty, err := store.Open(url, nil)
		ok(t, err)
		defer empty.Close()
		if err := empty.CheckSchema(t.Context()); err == nil || !strings.Contains(err.Error(), "muster migrate") {
			t.Errorf("an empty database: %v", err)
		}
		s := storetest.Open(t, url, secret.NewKey())
		driver := "postgres"
		if path, isFile := strings.CutPrefix(url, "sqlite://"); isFile {
			driver, url = "sqlite", path
		}
		db, err := sql.Open(driver, url)
		ok(t, err)
		defer db.Close()
		_, err = db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)")
		ok(t, err)
		_, migrated := s.Migrate(t.Context())
		for _, err := range []error{migrated, s.CheckSchema(t.Context())} {
			same(t, "refused as newer", errors.Is(err, store.ErrNewerSchema), true)
		}
	})
}
