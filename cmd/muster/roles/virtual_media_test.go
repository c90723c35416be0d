package roles

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/store"
)

const toVirtualMedia = `{"boot": {"by": "virtual-media"}}`

func (s *site) wantRefusal(t *testing.T, method, path, body string, status int, text string) {
	t.Helper()
	if reply := s.send(newRequest("", method, path, body)); reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		t.Errorf("%s %s: got %d %s", method, path, reply.Code, reply.Body)
	}
}

func TestNoNodeGetsVirtualMediaDuringAnUpgrade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "muster.db")
	earlier := newSite(t, store.SQLiteURL(file))
	earlier.succeed(t, http.MethodPost, "/v1/fleet/nodes", `{"name": "n1", "driver": "redfish", "driver_info": {"redfish_address": "203.0.113.1"}}`)
	db, err := sql.Open("sqlite", file)
	noError(t, err)
	defer db.Close()
	_, err = db.Exec("DELETE FROM goose_db_version WHERE version_id > 6")
	noError(t, err)

	s := newSite(t, store.SQLiteURL(file), "database.key_file="+earlier.Config.Database.KeyFile)
	s.wantRefusal(t, http.MethodPost, "/v1/fleet/nodes", toVirtualMedia, http.StatusConflict, "--finalize")
	s.wantRefusal(t, http.MethodPatch, "/v1/fleet/nodes/n1", toVirtualMedia, http.StatusConflict, "--finalize")
	s.succeed(t, http.MethodPatch, "/v1/fleet/nodes/n1", `{"boot": {"by": "pxe"}}`)
	noError(t, s.Store.Finalize(t.Context()))
	s.succeed(t, http.MethodPatch, "/v1/fleet/nodes/n1", toVirtualMedia)
}

func TestBesideIronicVirtualMediaIsIronics(t *testing.T) {
	s := newSite(t, newSQLiteURL(t), "ironic.url=http://ironic.invalid")
	s.wantRefusal(t, http.MethodPatch, "/v1/fleet/nodes/n1", toVirtualMedia, http.StatusBadRequest, "baremetal command")
}
