package core_test

import (
	"net/http"
	"testing"

	. "muster/e2e/harness"
)

func TestS28EveryPortOfDevRefusesOtherSites(t *testing.T) {
	t.Parallel()
	d := StartDev(t, "api.allowed_hosts=muster.example")
	statusWithHost := func(url, host string) int {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		req.Host = host
		reply, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}
	for _, url := range []string{d.Introspection + "/v1/rules", d.Baremetal + "/v1/nodes", d.UI + "/", d.UI + "/api/v1/namespaces"} {
		for host, want := range map[string]int{"other.example": http.StatusForbidden, "muster.example": http.StatusOK, "localhost": http.StatusOK} {
			if got := statusWithHost(url, host); got != want {
				t.Errorf("GET %s as %s: got %d, want %d", url, host, got, want)
			}
		}
		reply := Expect(t, http.StatusForbidden, http.MethodPost, url, "{}", "Origin: http://other.example")
		Contains(t, string(reply.Body), "another site")
	}
}
