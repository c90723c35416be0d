package ironic_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/ironic"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// These tests script the answers that the real Ironic of e2e/ironic cannot be made to give.

type object = jsondoc.Object

const nodeUUID = "11111111-1111-4111-8111-111111111111"

type bench struct {
	*ironic.Registry
	db *store.Store

	mu     sync.Mutex
	writes []string
}

func newBench(t *testing.T, answer http.HandlerFunc) *bench {
	b := &bench{db: storetest.SQLite(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method != http.MethodGet {
			b.mu.Lock()
			b.writes = append(b.writes, strings.TrimSpace(r.Method+" "+strings.ReplaceAll(r.RequestURI, nodeUUID, "N")+" "+string(body)))
			b.mu.Unlock()
		}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	settings := config.Default().Ironic
	settings.URL, settings.MaxCalls = server.URL+"/v1/", 2
	var err error
	if b.Registry, err = ironic.New(settings, b.db); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) addRun(t *testing.T, r run.Run) {
	r.ID, r.NodeUUID, r.StartedAt = "run", nodeUUID, 1
	if _, err := b.db.AddRun(t.Context(), r, run.Run{}, nil); err != nil {
		t.Fatal(err)
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	detail, _ := json.Marshal(object{"faultstring": message})
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error_message": string(detail)})
}

func accept(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"uuid": %q}`, nodeUUID) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheVersionFollowsIronic(t *testing.T) {
	for newest, want := range map[string][]string{
		"1.58": {"1.82", "1.58", "1.58"}, "1.82": {"1.82", "1.82"}, "1.101": {"1.82", "1.95"}, "1.38": nil,
	} {
		var asked []string
		b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
			version := r.Header.Get("X-OpenStack-Ironic-API-Version")
			asked = append(asked, version)
			if w.Header().Set("X-OpenStack-Ironic-API-Maximum-Version", newest); len(version) == len(newest) && version > newest {
				w.WriteHeader(http.StatusNotAcceptable)
			}
			accept(w, r)
		})
		err := errors.Join(b.Enroll(t.Context(), node.Node{}), b.Enroll(t.Context(), node.Node{}))
		if want != nil {
			equal(t, []any{asked, err}, []any{want, nil})
		} else if err == nil || !strings.Contains(err.Error(), "ends at 1.38") {
			t.Errorf("with an Ironic that is too old: %v", err)
		}
	}
}

func TestWorkflowsAreBoundedAndRequestsPassThem(t *testing.T) {
	var inFlight, most atomic.Int32
	arrived, release := make(chan struct{}, 20), make(chan struct{})
	b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			most.Store(max(most.Load(), inFlight.Add(1)))
			arrived <- struct{}{}
			<-release
			inFlight.Add(-1)
		}
		accept(w, r)
	})
	var calls sync.WaitGroup
	for range cap(arrived) {
		calls.Go(func() { equal(t, b.Boot(t.Context(), node.Node{UUID: nodeUUID}), nil) })
	}
	<-arrived
	<-arrived
	_, err := b.Node(context.WithValue(t.Context(), http.ServerContextKey, &http.Server{}), nodeUUID)
	close(release)
	calls.Wait()
	if err != nil || most.Load() > 2 {
		t.Errorf("%d calls at once, and the request got %v", most.Load(), err)
	}
}

func TestApplyWritesWhatDiffersWhileTheRunIsDue(t *testing.T) {
	p := plan.Plan{AddTraits: []string{"CUSTOM_A"}, Node: []plan.Change{
		{Path: "/driver", Value: "redfish"}, {Path: "/extra/old", Remove: true}, {Path: "/extra/absent", Remove: true},
		{Path: "/properties/cpus", Value: jsondoc.Int(8)}, {Path: "/maintenance", Value: true}, {Path: "/maintenance_reason", Value: "why"},
	}}
	before := node.Node{UUID: nodeUUID, Driver: "ipmi", Extra: object{"old": true}, Properties: object{"cpus": jsondoc.Int(8)}}
	after, _ := p.Edit(before)
	keeping := p
	keeping.KeepInterfaces = true
	writes := func(query string) []string {
		return []string{
			`PUT /v1/nodes/N/traits {"traits":["CUSTOM_A"]}`,
			`PATCH /v1/nodes/N` + query + ` [{"op":"add","path":"/driver","value":"redfish"},{"op":"remove","path":"/extra/old"}]`,
			`PUT /v1/nodes/N/maintenance {"reason":"why"}`,
		}
	}
	for name, c := range map[string]struct {
		run  run.Run
		node node.Node
		plan plan.Plan
		want []string
	}{
		"first":           {run.Run{}, before, p, writes("?reset_interfaces=true")},
		"keep interfaces": {run.Run{}, before, keeping, writes("")},
		"repeated":        {run.Run{}, after, p, nil},
		"ended":           {run.Run{FinishedAt: 2}, before, p, nil},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, accept)
			b.addRun(t, c.run)
			_, err := b.Apply(t.Context(), "run", c.node, c.plan)
			equal(t, []any{b.writes, err}, []any{c.want, nil})
		})
	}
}

func TestRepeatedPortChangesAreNoWarning(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path {
		case "DELETE /v1/ports/gone":
			refuse(w, http.StatusNotFound, "Port gone could not be found.")
		case "POST /v1/ports":
			refuse(w, http.StatusConflict, "A port with MAC address 52:54:00:00:00:01 already exists.")
		case "GET /v1/ports/detail":
			fmt.Fprintf(w, `{"ports": [{"node_uuid": %q}]}`, nodeUUID)
		case "GET /v1/ports/edited":
			fmt.Fprint(w, `{"local_link_connection": {}}`)
		default:
			refuse(w, http.StatusBadRequest, "unexpected")
		}
	})
	b.addRun(t, run.Run{})
	warnings, err := b.Apply(t.Context(), "run", node.Node{UUID: nodeUUID}, plan.Plan{
		DeletePorts: []node.Port{{UUID: "gone"}}, AddPorts: []node.Port{{Address: "52:54:00:00:00:01"}},
		UpdatePorts: []plan.PortEdit{{UUID: "edited", Changes: []plan.Change{{Path: "/local_link_connection/switch_info", Remove: true}}}},
	})
	equal(t, []any{len(warnings), err}, []any{0, nil})
}

func forbid(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusForbidden, "disallowed by policy")
}

func TestS19AForbiddenPortIsAWarning(t *testing.T) {
	b := newBench(t, forbid)
	b.addRun(t, run.Run{})
	warnings, err := b.Apply(t.Context(), "run", node.Node{UUID: nodeUUID}, plan.Plan{
		DeletePorts: []node.Port{{UUID: "old"}},
		AddPorts:    []node.Port{{Address: "52:54:00:00:00:01"}},
		UpdatePorts: []plan.PortEdit{{UUID: "edited", Changes: []plan.Change{{Path: "/pxe_enabled", Value: true}}}},
	})
	equal(t, []any{len(warnings), len(b.writes), err}, []any{3, 3, nil})
}

func TestS19AnyOtherForbiddenCallIsNotRetried(t *testing.T) {
	var calls atomic.Int32
	b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		forbid(w, r)
	})
	b.addRun(t, run.Run{})
	ctx := t.Context()
	n := node.Node{UUID: nodeUUID}
	_, readErr := b.Node(ctx, nodeUUID)
	_, patchErr := b.Apply(ctx, "run", n, plan.Plan{Node: []plan.Change{{Path: "/extra/a", Value: "b"}}})
	_, traitsErr := b.Apply(ctx, "run", n, plan.Plan{AddTraits: []string{"CUSTOM_A"}})
	errs := []error{readErr, patchErr, traitsErr, b.PrepareBoot(ctx, n), b.Boot(ctx, n), b.PowerOff(ctx, n), b.Enroll(ctx, n)}
	for i, err := range errs {
		if kind := fault.KindOf(err); kind != fault.Denied || kind.Retryable() {
			t.Errorf("call %d: got %s: %v", i, kind, err)
		}
	}
	equal(t, int(calls.Load()), len(errs))
}

func TestPasswordsAreNeitherShownNorLost(t *testing.T) {
	for _, c := range []struct{ password, refusal, want string }{
		{"hunter2", "hunter2 is too short", "may quote a password"},
		{`hunter2\`, `Couldn't apply patch '{'value': 'hunter2\\'}'`, "may quote a password"},
		{"hunter2", "No valid host was found", "No valid host"},
		{"******", "never asked", "how Ironic shows a secret"},
	} {
		b := newBench(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusBadRequest, c.refusal) })
		b.addRun(t, run.Run{})
		_, err := b.Apply(t.Context(), "run", node.Node{UUID: nodeUUID}, plan.Plan{Node: []plan.Change{{Path: "/driver_info/ipmi_password", Value: c.password}}})
		if !errors.Is(err, fault.Invalid) || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q became %v", c.refusal, err)
		}
	}
}

func TestOnlyIronicsOwnWordMarksANodeAsMissing(t *testing.T) {
	denied := func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "Node x could not be found.")
	}
	for name, c := range map[string]struct {
		list   string
		node   http.HandlerFunc
		marked int
	}{
		"deleted":            {`{"nodes": []}`, denied, 1},
		"a list cut short":   {`{"nodes": []}`, accept, 0},
		"a proxy's 404":      {`{"nodes": []}`, http.NotFound, 0},
		"another service":    {`{}`, denied, 0},
		"pages in a circle":  {`{"nodes": [{"uuid": "a"}], "next": "http://192.0.2.1/v1/nodes?marker=a"}`, denied, 0},
		"a link of no value": {`{"nodes": [{"uuid": "a"}], "next": "http://192.0.2.1/v1/nodes"}`, denied, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/v1/nodes" {
					fmt.Fprint(w, c.list)
				} else {
					c.node(w, r)
				}
			})
			b.addRun(t, run.Run{FinishedAt: 2})
			nodes := ironic.MissingNodes{Registry: b.Registry, Store: b.db, Log: slog.New(slog.DiscardHandler), ForgetAfter: time.Microsecond}
			forgotten, _ := nodes.Sweep(t.Context())
			missing, err := nodes.List(t.Context())
			equal(t, []any{forgotten, len(missing.Nodes), err}, []any{0, c.marked, nil})
		})
	}
}

func TestAFailedRebootShowsInTheTimeline(t *testing.T) {
	b := newBench(t, accept)
	b.addRun(t, run.Run{Outcome: run.TimedOut})
	equal(t, b.PowerOff(t.Context(), node.Node{UUID: nodeUUID, LastError: "IPMI call failed: power on."}), nil)
	if events, err := b.db.Events(t.Context(), "run"); !strings.Contains(fmt.Sprint(events), "IPMI call failed") {
		t.Errorf("the timeline is %v (%v)", events, err)
	}
}
