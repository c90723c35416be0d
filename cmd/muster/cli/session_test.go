package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAnEmptyArgumentIsRefusedBeforeAnyRequest(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s was sent", r.Method, r.URL)
	}))
	defer service.Close()
	for _, command := range []string{"show", "status", "inspect", "abort", "timeline", "node delete", "rule show"} {
		root := Root(&cobra.Command{Use: "dev"})
		root.SetArgs(append(strings.Fields(command), "", "--url", service.URL))
		if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "an argument is empty; usage: muster "+command) {
			t.Errorf("%s: got %v", command, err)
		}
	}
}
