package roles

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/api"
	"muster/api/introspection"
	"muster/internal/config"
	"muster/internal/platform/secret"
	"muster/internal/store"
)

func TestS09MissingNodesAreServedOnlyAfterTheUpgrade(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	keyFile := filepath.Join(t.TempDir(), "key")
	database := keyFile + ".db"
	must(nil, os.WriteFile(keyFile, []byte(secret.NewKey()), 0o600))
	settings, err := config.Load(config.Sources{Set: []string{
		"database.url=" + store.SQLiteURL(database), "database.key_file=" + keyFile, "ironic.url=http://ironic.invalid",
	}})
	must(settings, err)
	parts, err := Assemble(settings)
	must(parts, err)
	defer parts.Close()

	// Another process migrates, and the upgrade is left unfinalized.
	migrator, err := store.Open(settings.Database.URL, nil)
	must(migrator, err)
	defer migrator.Close()
	must(migrator.Migrate(t.Context()))
	db, err := sql.Open("sqlite", database)
	must(db, err)
	defer db.Close()
	must(db.Exec("DELETE FROM goose_db_version WHERE version_id > 6"))

	process := &Process{Parts: parts}
	process.migrated.Store(true)
	strategy, err := parts.authStrategy()
	must(strategy, err)
	handler := api.NewHandler(introspection.Dialect{}, strategy, parts.Log, process.onceMigrated(parts.choice.feature.introspection))
	want := func(method, path string, status int, text string) {
		t.Helper()
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(method, path, nil))
		if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
			t.Errorf("%s %s: got %d %s", method, path, reply.Code, reply.Body)
		}
	}
	want(http.MethodGet, "/v1/fleet/missing", http.StatusConflict, "--finalize")
	want(http.MethodDelete, "/v1/fleet/missing/n1", http.StatusConflict, "--finalize")
	must(nil, migrator.Finalize(t.Context()))
	want(http.MethodGet, "/v1/fleet/missing", http.StatusOK, `{"nodes":[],"alarm":false}`)
	want(http.MethodDelete, "/v1/fleet/missing/n1", http.StatusNotFound, "not marked as missing")
}
