package tree

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/testenv/redfishtest"
)

// bmcFunc is a BMC.
type bmcFunc func(ctx context.Context, path string) ([]byte, error)

func (f bmcFunc) Get(ctx context.Context, path string) ([]byte, error) { return f(ctx, path) }

// direct asks a served tree without a network between.
func direct(served http.Handler) bmcFunc {
	return func(ctx context.Context, path string) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, path, http.NoBody)
		if err != nil {
			return nil, fault.Invalid.Wrap(err)
		}
		request.SetBasicAuth(redfishtest.Username, redfishtest.Password)
		reply := httptest.NewRecorder()
		served.ServeHTTP(reply, request)
		if reply.Code == http.StatusOK {
			return reply.Body.Bytes(), nil
		}
		kind := map[int]fault.Kind{400: fault.Invalid, 401: fault.Unauthorized, 403: fault.Denied, 404: fault.NotFound}[reply.Code]
		if kind == "" {
			kind = fault.Unavailable
		}
		return nil, kind.Errorf("HTTP %d", reply.Code)
	}
}

// requestFor gives each test a host of its own, as the walks of one host wait for each other.
func requestFor(t testing.TB, system string) Request {
	return Request{Scheme: "https", Host: strings.ReplaceAll(t.Name(), "/", ".") + ".example", System: system, RetryPause: time.Nanosecond}
}

// result is a reading, decoded both as it was written and as the rest of Muster sees it.
type result struct {
	Reading
	report
	parsed *inventory.Report
}

func read(t testing.TB, bmc BMC, request Request) result {
	t.Helper()
	reading, err := Read(t.Context(), bmc, request)
	if err != nil {
		t.Fatal(err)
	}
	return decodeReading(t, reading)
}

func decodeReading(t testing.TB, reading Reading) result {
	t.Helper()
	r := result{Reading: reading}
	if err := json.Unmarshal(reading.Report, &r.report); err != nil {
		t.Fatal(err)
	}
	var err error
	r.parsed, err = inventory.Parse(reading.Report)
	if err != nil || len(r.parsed.Warnings) > 0 {
		t.Fatalf("the report does not parse cleanly: %v %q", err, r.parsed.Warnings)
	}
	return r
}

// recording is a served recording, and its first system.
type recording struct {
	*redfishtest.BMC
	system string
}

func serve(t testing.TB, name string, options redfishtest.Options) recording {
	t.Helper()
	tree := redfishtest.Load(t, name)
	return recording{BMC: redfishtest.New(tree, options), system: tree.Systems()[0]}
}

func (r recording) read(t testing.TB) result {
	t.Helper()
	return read(t, direct(r.BMC), requestFor(t, r.system))
}

// expectNoChange compares two readings in both directions.
func expectNoChange(t testing.TB, when string, a, b result) {
	t.Helper()
	for _, change := range append(inventory.Diff(a.parsed, b.parsed), inventory.Diff(b.parsed, a.parsed)...) {
		t.Errorf("%s: %s", when, change.Summary)
	}
}
