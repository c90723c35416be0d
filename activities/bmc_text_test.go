package activities_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

func TestS17ALatin1RefusalReachesTemporalWithItsReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, "Ung\xfcltige\x00 Anfrage")
	}))
	defer server.Close()
	driver, err := bmc.Lookup("redfish")
	if err != nil {
		t.Fatal(err)
	}
	_, refusal := driver.Connect(t.Context(), config.Default().BMC, node.Node{DriverInfo: jsondoc.Object{"redfish_address": server.URL}})

	f := newFixture(t, nil)
	failure := f.intercept(f.addRun(run.Run{}), refusal)
	if !failure.NonRetryable() || !strings.HasSuffix(failure.Message(), "HTTP 400: Ung\uFFFDltige Anfrage") {
		t.Errorf("got %v, want the reason and no retry", failure)
	}
}
