package roles

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection/batch"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

type registryKind string

const (
	builtIn  registryKind = "built-in"
	inIronic registryKind = "ironic"
)

// walk is a site whose audit trail is watched.
type walk struct {
	*site
	kind registryKind
	// nodes is where the nodes live. A second site's Bare Metal API stands in for Ironic.
	nodes    *store.Store
	subjects int
}

func newWalk(t *testing.T, databaseURL string, kind registryKind, more ...string) *walk {
	if kind == builtIn {
		neutron := httptest.NewServer(http.NotFoundHandler()) // Only workflows would call it.
		t.Cleanup(neutron.Close)
		s := newSite(t, databaseURL, slices.Concat(basicAuth(t), more, []string{"neutron.url=" + neutron.URL, "neutron.cleaning_network=cleaning"})...)
		return &walk{site: s, kind: kind, nodes: s.Store}
	}
	standIn := newSite(t, newSQLiteURL(t))
	ironic := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		reply := standIn.send(req)
		w.WriteHeader(reply.Code)
		// Only Ironic's own words are taken to mean that a node has gone.
		fmt.Fprint(w, strings.Replace(reply.Body.String(), "was not found", "could not be found", 1))
	}))
	t.Cleanup(ironic.Close)
	return &walk{site: newSite(t, databaseURL, append(keystoneAuth(t), "ironic.url="+ironic.URL)...), kind: kind, nodes: standIn.Store}
}

// subject is the node that a request is about. Its id is whatever else the request needs, such as a batch's ID.
type subject struct{ name, uuid, mac, port, id string }

func (n subject) fill(text string) string {
	return strings.NewReplacer(
		"$NAME", n.name, "$UUID", n.uuid, "$MAC", n.mac, "$PORT", n.port, "$ID", n.id,
		"/:node", "/"+n.name, "/:port", "/"+n.port, "/:batch", "/"+n.id, "/:schedule", "/"+n.name, "/:rule", "/"+n.uuid, "/:trait", "/CUSTOM_A",
		"/:indicator", "/locator@chassis",
		"/:table", "/servers", "/:verb", "/pause",
	).Replace(text)
}

func (w *walk) addNode(t *testing.T, name string) (nodeUUID string) {
	n, err := w.nodes.AddNode(t.Context(), node.Node{UUID: uuid.NewString(), Name: name, Driver: "fake-hardware", ProvisionState: node.Manageable})
	noError(t, err)
	return n.UUID
}

func (w *walk) newNode(t *testing.T) *subject {
	w.subjects++
	n := &subject{name: fmt.Sprint("n", w.subjects), mac: fmt.Sprintf("52:54:00:00:00:%02x", w.subjects), port: uuid.NewString()}
	n.uuid = w.addNode(t, n.name)
	_, err := w.nodes.AddPort(t.Context(), node.Port{UUID: n.port, NodeUUID: n.uuid, Address: n.mac, PXEEnabled: true})
	noError(t, err)
	return n
}

func (w *walk) trail(t *testing.T, query string) []audit.Entry {
	t.Helper()
	return decode[audit.Page](t, w.succeed(t, http.MethodGet, "/v1/audit?"+query, "")).Entries
}

// entriesOf returns the reply to a request, and the entries that it left.
func (w *walk) entriesOf(t *testing.T, req *http.Request) (*httptest.ResponseRecorder, []audit.Entry) {
	t.Helper()
	before := len(w.trail(t, ""))
	reply := w.send(req)
	after := w.trail(t, "")
	return reply, after[:len(after)-before]
}

func TestEveryRouteThatChangesSomethingLeavesAnEntry(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) { newWalk(t, url, builtIn).walkRoutes(t) })
	t.Run("beside ironic", func(t *testing.T) { newWalk(t, newSQLiteURL(t), inIronic).walkRoutes(t) })
}

func (w *walk) walkRoutes(t *testing.T) {
	walked := 0
	for _, route := range slices.Concat(w.apis[0].routes, w.apis[1].routes) {
		name := route.Method + " " + route.Path
		c, isCovered := routeCases[name]
		switch {
		case route.Method == http.MethodGet, route.Method == http.MethodHead:
		case !isCovered:
			t.Errorf("%s is not in routeCases; add a request for it, or the reason why it changes nothing", name)
		default:
			walked++
			t.Run(name, func(t *testing.T) { w.walkRoute(t, route, c) })
		}
	}
	if w.kind == builtIn && walked != len(routeCases) {
		t.Errorf("%d of the %d routeCases are routes", walked, len(routeCases))
	}
}

func (w *walk) walkRoute(t *testing.T, route api.Route, c routeCase) {
	n := w.newNode(t)
	isServed := c.onlyWith == "" || c.onlyWith == w.kind
	if c.prepare != nil && isServed {
		c.prepare(t, w, n)
	}
	path := n.fill(route.Path)
	if route.Path != "/v1/nodes/:node" { // It refuses a parameter that it does not know.
		path += "?token=hunter2"
	}
	req := newRequest("admin", route.Method, path, n.fill(c.body))
	req.Header.Set("X-Forwarded-For", "198.51.100.4")
	if c.contentType != "" {
		req.Header.Set("Content-Type", c.contentType)
	}
	reply, entries := w.entriesOf(t, req)
	if isServed && reply.Code >= http.StatusMultipleChoices && reply.Code != http.StatusSeeOther { // A page's form succeeds with that.
		t.Fatalf("got %d %s", reply.Code, reply.Body)
	}
	if !isServed || c.unrecorded != "" {
		if len(entries) > 0 {
			t.Errorf("it should change nothing, and left %+v", entries)
		}
		return
	}
	if len(entries) != 1 {
		t.Fatalf("want one entry, got %+v", entries)
	}
	want := audit.Origin{Actor: w.actorOn(route), From: "192.0.2.1", ForwardedFor: "198.51.100.4", Request: route.Method + " " + route.Path}
	if e := entries[0]; e.Origin != want || e.Outcome != audit.Done || e.At.IsZero() {
		t.Errorf("got %+v, want one that is done and from %+v", e, want)
	}
	checkEntry(t, entries[0], c, n)
}

func (w *walk) actorOn(route api.Route) audit.Actor {
	switch {
	case route.Needs == auth.Anyone:
		return audit.Anonymous
	case w.kind == inIronic:
		return audit.Actor{User: "admin", Auth: "keystone", UserID: "id-of-admin", Project: "ops", ProjectID: "p-1"}
	}
	return audit.Actor{User: "admin", Auth: "basic"}
}

func checkEntry(t *testing.T, e audit.Entry, c routeCase, n *subject) {
	whole, err := json.Marshal(e)
	noError(t, err)
	if strings.Contains(string(whole), "hunter2") {
		t.Errorf("the entry has a secret: %s", whole)
	}
	if want := max(cmp.Or(c.nodes, 1), 0); e.NodeCount != want || len(e.Nodes) != want {
		t.Fatalf("want %d nodes in %s", want, whole)
	}
	what := e.What
	if c.nodes != noNodes {
		i := slices.IndexFunc(e.Nodes, func(named audit.Node) bool { return named.Name == n.name })
		if i < 0 || e.Nodes[i].UUID == "" || n.uuid != "" && e.Nodes[i].UUID != n.uuid {
			t.Fatalf("want node %s (%s) in %s", n.name, n.uuid, whole)
		}
		what = cmp.Or(e.Nodes[i].What, what)
	}
	if want := n.fill(c.says); want == "" || !strings.Contains(what, want) {
		t.Errorf("the entry says %q, want %q", what, want)
	}
}

func TestWhatChangesNothingLeavesNoEntry(t *testing.T) {
	w := newWalk(t, newSQLiteURL(t), builtIn)
	inTests := func(t *testing.T, w *walk, n *subject) {
		w.succeed(t, http.MethodPost, n.fill("/v1/introspection/$NAME/tests"), `{"tests": ["cpu"], "manage_boot": true}`)
		latest, err := w.Store.LatestRun(t.Context(), n.uuid)
		noError(t, err)
		_, err = w.Store.MarkWaiting(t.Context(), latest.ID, w.Config.Inspection.Timeout, run.Event{})
		noError(t, err)
		w.succeed(t, http.MethodPost, "/v1/continue", strings.Replace(n.fill(aReport), "{", `{"can_test": true, `, 1))
		n.id = latest.ID
	}
	for name, c := range map[string]struct {
		prepare       preparation
		request, body string
		status        int
	}{
		"a refused patch":     {nil, "PATCH /v1/nodes/$NAME", `[{"op": "add", "path": "/driver", "value": "none"}]`, 400},
		"a rolled-back node":  {nil, "POST /v1/fleet/nodes", `{"name": "other", "driver": "fake-hardware", "macs": ["$MAC"]}`, 409},
		"a refused report":    {nil, "POST /v1/continue", aReport, 400},
		"the same value":      {nil, "PATCH /v1/nodes/$NAME", `[{"op": "add", "path": "/name", "value": "$NAME"}]`, 200},
		"the same port":       {nil, "PATCH /v1/ports/$PORT", `[{"op": "add", "path": "/pxe_enabled", "value": true}]`, 200},
		"the same rule":       {withRule, "PUT /v1/rules/$UUID", aRule, 200},
		"no rule to delete":   {then(nil, "DELETE /v1/rules", ""), "DELETE /v1/rules", "", 204},
		"a start that joins":  {inspecting, "POST /v1/introspection/$NAME", "", 202},
		"a late abort":        {inspected, "POST /v1/introspection/$NAME/abort", "", 202},
		"a repeated report":   {then(inspecting, "POST /v1/continue", aReport), "POST /v1/continue", aReport, 202},
		"progress of a test":  {inTests, "POST /v1/continue", `{"test_progress": {"run": "$ID", "test": "cpu", "percent": 50}}`, 202},
		"an import's dry run": {inSheet, "POST /v1/fleet/import", `{"name": "nodes.csv", "content": "$ID", "dry_run": true}`, 200},
		"a batch's dry run":   {nil, "POST /v1/batches", `{"nodes": ["$NAME"], "dry_run": true}`, 200},
		"a running batch":     {inBatch, "POST /v1/batches/$ID/resume", "", 200},
		"a running schedule":  {scheduled, "POST /v1/schedules/$NAME/resume", "", 200},
	} {
		n := w.newNode(t)
		if c.prepare != nil {
			c.prepare(t, w, n)
		}
		method, path, _ := strings.Cut(n.fill(c.request), " ")
		reply, entries := w.entriesOf(t, newRequest("admin", method, path, n.fill(c.body)))
		if reply.Code != c.status || len(entries) > 0 {
			t.Errorf("%s: got %d %s, and the entries %+v", name, reply.Code, reply.Body, entries)
		}
	}
}

func TestWhatIronicRefusesIsNotShownAsDone(t *testing.T) {
	w := newWalk(t, newSQLiteURL(t), inIronic)
	n := w.newNode(t)
	reply, entries := w.entriesOf(t, newRequest("admin", http.MethodPut, n.fill("/v1/fleet/nodes/$NAME/provision"), `{"target": "deleted"}`))
	if reply.Code != http.StatusBadRequest || len(entries) != 1 || entries[0].Outcome != audit.Failed {
		t.Errorf("a refused verb: got %d %s, and %+v", reply.Code, reply.Body, entries)
	}
	reply, entries = w.entriesOf(t, newRequest("admin", http.MethodPatch, n.fill("/v1/fleet/nodes/$NAME"), `{"remove_extra": ["absent"]}`))
	if reply.Code != http.StatusOK || len(entries) > 0 {
		t.Errorf("an edit that changes nothing: got %d %s, and %+v", reply.Code, reply.Body, entries)
	}
}

func TestTheTrailFollowsANodeFromDiscoveryPastDeletion(t *testing.T) {
	w := newWalk(t, newSQLiteURL(t), builtIn, "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware")
	other := w.newNode(t)
	inspecting(t, w, other)
	n := &subject{name: "first", mac: "52:54:00:00:01:01"}
	n.uuid = decode[struct{ UUID string }](t, w.succeed(t, http.MethodPost, "/v1/continue", n.fill(aReport))).UUID
	discovery, err := w.Store.LatestRun(t.Context(), n.uuid)
	noError(t, err)
	_, _, err = w.Store.Finish(t.Context(), discovery.ID, "")
	noError(t, err)
	w.succeed(t, http.MethodPatch, "/v1/fleet/nodes/"+n.uuid, `{"name": "first"}`)
	if got := len(w.trail(t, "node=first")); got != 3 {
		t.Errorf("got %d entries by a name that no entry has yet, want 3", got)
	}
	w.succeed(t, http.MethodPost, "/v1/schedules", `{"name": "nightly", "cron": "0 2 * * *", "batch": {"all": true}}`)
	batches := batch.Service{Store: w.Store, Selector: w.search(), Outbox: w.Outbox, Log: w.Log}
	for range 2 { // An activity may run twice.
		_, err = batches.StartScheduled(t.Context(), "nightly", "tonight")
		noError(t, err)
	}
	w.succeed(t, http.MethodPatch, "/v1/fleet/nodes/first", `{"name": "second"}`)
	w.succeed(t, http.MethodDelete, "/v1/nodes/second", "")

	want := []string{
		"admin second node deleted", "admin first name: first -> second", "schedule:nightly first batch ", "admin  name: (none) -> first",
		"anonymous  node added", "anonymous  report of an unknown machine accepted",
	}
	for _, ident := range []string{"first", "second", strings.ToUpper(n.uuid)} {
		var got []string
		for _, e := range w.trail(t, "node="+ident) {
			got = append(got, fmt.Sprint(e.User, " ", e.Nodes[0].Name, " ", e.What))
		}
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%s: got %q, want %q", ident, got, want)
		}
	}
	for query, text := range map[string]string{
		"node=third": "no node is named third", "since=yesterday": "write a time such as", "marker=7": "marker must be", "max_nodes=-1": "max_nodes must be",
		"since=2026-02-01T00:00:00Z&until=2026-01-01T00:00:00Z": "until is before since",
	} {
		if reply := w.send(newRequest("admin", http.MethodGet, "/v1/audit?"+query, "")); !strings.Contains(reply.Body.String(), text) {
			t.Errorf("%s: got %d %s", query, reply.Code, reply.Body)
		}
	}
}
