package redfishtest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

var small = Tree{
	"/redfish/v1": []byte(`{"Systems": {"@odata.id": "/redfish/v1/Systems/"},
		"ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": true, "Levels": true, "MaxLevels": 1}}}`),
	"/redfish/v1/Systems":         []byte(`{"Members": [{"@odata.id": "/redfish/v1/Systems/1/"}]}`),
	"/redfish/v1/Systems?$skip=1": []byte(`{"Name": "second page"}`),
	"/redfish/v1/Systems/1":       []byte(`{"Model": "small"}`),
}

func send(t *testing.T, b *BMC, method, path, token, body string) (status int, header http.Header, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, b.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Auth-Token", token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data)
}

func TestASessionReadsWritesAndEnds(t *testing.T) {
	b := Serve(t, small, Options{Expand: true})
	_, session, _ := send(t, b, "POST", "/redfish/v1/SessionService/Sessions", "", `{"UserName": "`+Username+`", "Password": "`+Password+`"}`)
	if b.OpenSessions() != 1 {
		t.Fatalf("%d sessions after a login", b.OpenSessions())
	}
	expect := func(method, path string, wantStatus int, wantText string) {
		t.Helper()
		status, _, text := send(t, b, method, path, session.Get("X-Auth-Token"), "")
		if status != wantStatus || !strings.Contains(text, wantText) {
			t.Errorf("%s %s: %d %s, want %d with %q", method, path, status, text, wantStatus, wantText)
		}
	}
	system := small.Systems()[0]
	expect("GET", system+"/", 200, "small")
	expect("GET", "/redfish/v1/Systems?$skip=1", 200, "second page")
	expect("GET", "/redfish/v1/Systems?$expand=.($levels=1)", 200, "small")
	expect("GET", "/redfish/v1/Systems?$expand=.($levels=2)", 400, "not supported")
	expect("GET", "/redfish/v1/Chassis", 404, "not found")
	expect("PATCH", system, 204, "")
	b.SetStatus(system, 500)
	expect("GET", system, 500, "Internal Server Error")
	expect("GET", "/redfish/v1/Systems?$expand=.", 200, `[{"@odata.id":"/redfish/v1/Systems/1/"}]`)
	b.SetBody(system, `{"Model": "other"}`)
	expect("GET", system, 200, "other")
	b.Restore(system)
	expect("GET", system, 200, "small")
	expect("DELETE", session.Get("Location"), 204, "")
	expect("GET", system, 401, "no valid session")

	if writes := b.Writes(); len(writes) != 1 || writes[0].Method != "PATCH" || b.OpenSessions() != 0 {
		t.Errorf("writes %v, and %d open sessions", writes, b.OpenSessions())
	}
}

func TestEveryRecordingHasASystem(t *testing.T) {
	for _, name := range Names(t) {
		if len(Load(t, name).Systems()) == 0 {
			t.Errorf("%s has no system", name)
		}
	}
}
