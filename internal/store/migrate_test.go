package store_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/pressly/goose/v3"

	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestAnUpgradeIsCompleteOnlyOnceItIsFinalized(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		ctx := t.Context()
		driver, dialect, address := "postgres", goose.DialectPostgres, url
		if path, isFile := strings.CutPrefix(url, "sqlite://"); isFile {
			driver, dialect, address = "sqlite", goose.DialectSQLite3, path
		}
		db, err := sql.Open(driver, address)
		ok(t, err)
		defer db.Close()
		firstRelease, err := goose.NewProvider(dialect, db, os.DirFS("migrations"))
		ok(t, err)
		_, err = firstRelease.UpTo(ctx, 6)
		ok(t, err)
		// This is how the first release decides whether it may start.
		firstReleaseStarts := func() bool {
			var version int
			ok(t, db.QueryRow("SELECT MAX(version_id) FROM goose_db_version").Scan(&version))
			return version == 6
		}

		s, err := store.Open(url, nil)
		ok(t, err)
		defer s.Close()
		if err := s.Finalize(ctx); err == nil || !strings.Contains(err.Error(), "muster migrate") {
			t.Errorf("finalizing before migrating: %v", err)
		}
		for range 2 {
			_, err = s.Migrate(ctx)
			ok(t, err)
			complete, err := s.UpgradeComplete(ctx)
			ok(t, err)
			same(t, "complete, and the first release starts", []bool{complete, firstReleaseStarts()}, []bool{false, true})
		}
		for range 2 {
			ok(t, s.Finalize(ctx))
			_, err = s.Migrate(ctx)
			ok(t, err)
			complete, err := s.UpgradeComplete(ctx)
			ok(t, err)
			same(t, "complete, and the first release starts", []bool{complete, firstReleaseStarts()}, []bool{true, false})
		}
	})
}

func TestFinalizeIndexesEarlierSummaries(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		if !s.KeepsTerms() {
			return
		}
		ctx := t.Context()
		for _, name := range []string{"one", "two", "three"} {
			_, err := s.AddNode(ctx, node.Node{UUID: uuid.NewString(), Name: name, ProvisionState: node.Enroll})
			ok(t, err)
		}
		countNamed := func() int {
			uuids, err := s.NodesWith(ctx, selection.ByIdentifier("two", "", nil), 10)
			ok(t, err)
			return len(uuids)
		}
		ok(t, s.UnindexSummaries(ctx))
		same(t, "found before", countNamed(), 0)
		var told [][2]int
		ok(t, s.FinalizeWithProgress(ctx, func(done, total int) { told = append(told, [2]int{done, total}) }))
		same(t, "found after", countNamed(), 1)
		placed, err := s.NodesAfter(ctx, selection.BeforeFirstPlace, 10)
		ok(t, err)
		same(t, "nodes in the order of names", len(placed), 3)
		same(t, "progress", told, [][2]int{{1, 3}, {2, 3}, {3, 3}})
	})
}

func TestANewDatabaseIsCompleteAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		complete, err := s.UpgradeComplete(t.Context())
		ok(t, err)
		same(t, "complete", complete, true)
	})
}
