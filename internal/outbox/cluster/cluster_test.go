package cluster_test

import (
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"muster/internal/config"
	"muster/internal/outbox/cluster"
)

// Temporal's own server checks no API keys, so this looks at what would reach one that does.
func TestAPIKeyIsSentOverTLS(t *testing.T) {
	seen := make(chan string, 100)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := cluster.Client(config.Temporal{Address: server.Listener.Addr().String(), Namespace: "ns", CAFile: ca, APIKey: "planted"}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := cluster.Ping(t.Context(), client, "ns"); err == nil || len(seen) == 0 || <-seen != "Bearer planted" {
		t.Errorf("the key did not arrive, or the refusal was not seen: %v", err)
	}
}
