package follow_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/inspection/follow"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/ironic"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// These tests script the answers that the real Ironic of e2e/ironic cannot be made to give.

func TestMain(m *testing.M) { storetest.Main(m) }

type object = jsondoc.Object

const (
	nodeUUID     = "11111111-1111-4111-8111-111111111111"
	ramdisksData = `{"inventory": {"hostname": "n1"}, "plugin_data": {"boot_interface": "52:54:00:00:00:01"}}`
)

// site is an Ironic with one node, and a Muster that follows it.
type site struct {
	follow.Follower
	t  *testing.T
	db *store.Store

	mu        sync.Mutex
	version   string
	node      object
	status    int
	inventory string
	calls     int
}

type noOutbox struct{}

func (noOutbox) SendRun(string)  {}
func (noOutbox) SendBoot(string) {}

func newSite(t *testing.T, db *store.Store) *site {
	s := &site{t: t, db: db, version: "1.82", status: http.StatusOK, inventory: ramdisksData}
	s.node = object{"uuid": nodeUUID, "provision_state": "manageable", "inspect_interface": "agent"}
	server := httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(server.Close)
	settings := config.Default()
	settings.Ironic.URL = server.URL
	nodes, err := ironic.New(settings.Ironic, db)
	must(t, err)
	log := slog.New(slog.DiscardHandler)
	service := &inspection.Service{Store: db, Registry: nodes, Outbox: noOutbox{}, Config: settings, Log: log}
	s.Follower = follow.Follower{Ironic: nodes, Store: db, Runs: service, Log: log}
	return s
}

func (s *site) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	w.Header().Set("X-OpenStack-Ironic-API-Maximum-Version", s.version)
	switch {
	case r.URL.Path == "/v1/nodes":
		_ = json.NewEncoder(w).Encode(object{"nodes": []object{s.node}})
	case strings.HasSuffix(r.URL.Path, "/inventory"):
		w.WriteHeader(s.status)
		fmt.Fprint(w, s.inventory)
	default:
		_ = json.NewEncoder(w).Encode(s.node)
	}
}

func (s *site) finishAt(at time.Time) { s.node["inspection_finished_at"] = at.Format(time.RFC3339Nano) }

func (s *site) refuseInventory(status int, message string) {
	s.status = status
	s.inventory = fmt.Sprintf(`{"error_message": "{\"faultstring\": \"%s\"}"}`, message)
}

func (s *site) wantRecorded(want int) {
	s.t.Helper()
	recorded, err := s.Pass(s.t.Context())
	must(s.t, err)
	equal(s.t, recorded, want)
}

func (s *site) latest() run.Run {
	s.t.Helper()
	r, err := s.db.LatestRun(s.t.Context(), nodeUUID)
	must(s.t, err)
	return r
}

// endRun does what the latest run's workflow would.
func (s *site) endRun() {
	s.t.Helper()
	_, _, err := s.db.Finish(s.t.Context(), s.latest().ID, "")
	must(s.t, err)
}

func (s *site) addOwnRun(kind run.Kind, began, finished time.Time) {
	s.t.Helper()
	own := run.New(nodeUUID, "", kind, run.Finished)
	own.StartedAt, own.FinishedAt = run.At(began), run.At(finished)
	last, err := s.db.LockLatestRun(s.t.Context(), nodeUUID)
	must(s.t, err)
	_, err = s.db.AddRun(s.t.Context(), own, last, nil)
	must(s.t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWorkersRecordAnInspectionOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := newSite(t, db)
		s.wantRecorded(0)
		for range 2 { // Both inspections find the same.
			s.finishAt(time.Now())
			counts := make([]int, 4)
			var workers sync.WaitGroup
			for i := range counts {
				workers.Go(func() {
					var err error
					if counts[i], err = s.Pass(t.Context()); err != nil {
						t.Error(err)
					}
				})
			}
			workers.Wait()
			slices.Sort(counts)
			equal(t, counts, []int{0, 0, 0, 1})
			s.endRun()
		}
		s.calls = 0
		s.wantRecorded(0)
		equal(t, s.calls, 1)
	})
}

func TestAnInspectionWaitsForIronicsLockAndForAnOpenRun(t *testing.T) {
	s := newSite(t, storetest.SQLite(t))
	s.finishAt(time.Now())
	s.node["reservation"] = "conductor-1"
	s.wantRecorded(0)
	s.node["reservation"] = nil
	s.wantRecorded(1)

	s.finishAt(time.Now())
	s.wantRecorded(0)
	s.endRun()
	s.wantRecorded(1)
}

func TestHowAnInspectionEnded(t *testing.T) {
	fails := func(lastError any) func(*site) {
		return func(s *site) {
			s.node["provision_state"], s.node["last_error"] = "inspect failed", lastError
			s.node["provision_updated_at"], s.node["inspection_finished_at"] = s.node["inspection_finished_at"], nil
		}
	}
	readsBMC := func(s *site) {
		s.node["inspect_interface"], s.inventory = "redfish", `{"inventory": {}, "plugin_data": {}}`
	}
	tests := map[string]struct {
		arrange []func(*site)
		outcome run.Outcome
		source  run.Source
		says    string
	}{
		"by a ramdisk": {outcome: run.Reported, source: run.FromRamdisk},
		"by the BMC":   {arrange: []func(*site){readsBMC}, outcome: run.Reported, source: run.FromBMC},
		"by a ramdisk, with another interface since": {
			arrange: []func(*site){func(s *site) { s.node["inspect_interface"] = "redfish" }}, outcome: run.Reported, source: run.FromRamdisk,
		},
		"aborted":   {arrange: []func(*site){fails("Inspection was aborted by request.")}, outcome: run.Aborted, source: run.FromRamdisk, says: "by request"},
		"timed out": {arrange: []func(*site){fails("timeout reached while inspecting the node")}, outcome: run.TimedOut, source: run.FromRamdisk, says: "timeout"},
		"failed at the BMC, with the reason cleared": {
			arrange: []func(*site){readsBMC, fails(nil)}, outcome: run.Failed, source: run.FromBMC, says: "no longer shows the reason",
		},
		"no inventory": {
			arrange: []func(*site){func(s *site) { s.refuseInventory(http.StatusNotFound, "Node inventory record could not be found.") }},
			outcome: run.Failed, source: run.FromRamdisk, says: "[inventory] data_backend",
		},
		"too large an inventory": {
			arrange: []func(*site){func(s *site) {
				s.inventory = `{"inventory": {"hostname": "` + strings.Repeat("n", run.MaxReport) + `"}}`
			}},
			outcome: run.Failed, source: run.FromRamdisk, says: "16 MiB",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, storetest.SQLite(t))
			s.finishAt(time.Now())
			for _, arrange := range test.arrange {
				arrange(s)
			}
			s.wantRecorded(1)
			r := s.latest()
			equal(t, r.Outcome, test.outcome)
			equal(t, r.Source(), test.source)
			equal(t, r.HasFollowedReport(), test.outcome == run.Reported)
			if !strings.Contains(r.Error, test.says) {
				t.Errorf("the error is %q, want %q in it", r.Error, test.says)
			}
		})
	}
}

func TestARefusedInventoryIsAskedForAgain(t *testing.T) {
	s := newSite(t, storetest.SQLite(t))
	s.finishAt(time.Now())
	s.refuseInventory(http.StatusForbidden, "Access was denied")
	if _, err := s.Pass(t.Context()); err == nil || !strings.Contains(err.Error(), "Access was denied") {
		t.Errorf("got %v, want Ironic's reason", err)
	}
	s.status, s.inventory = http.StatusOK, ramdisksData
	s.wantRecorded(1)
}

func TestAnIronicFromBeforeInventories(t *testing.T) {
	s := newSite(t, storetest.SQLite(t))
	s.version = "1.80"
	if _, err := s.Pass(t.Context()); err == nil || !strings.Contains(err.Error(), "stores no inventories") {
		t.Errorf("got %v", err)
	}
}

func TestMustersOwnInspections(t *testing.T) {
	const minute = time.Minute
	tests := map[string]struct {
		kind            run.Kind
		began, finished time.Duration // from the end that Ironic shows
		by              string
		firstPass       bool
		want            int
	}{
		"Ironic asked for it":                   {kind: run.Inspection, began: -9 * minute, finished: -minute, by: "inspector"},
		"Ironic asked for it before an upgrade": {kind: run.Inspection, began: -9 * minute, finished: -minute, by: "agent", firstPass: true},
		"it is later than Ironic's":             {kind: run.Inspection, began: minute, finished: 2 * minute, by: "agent"},
		"it came just before Ironic's own":      {kind: run.Inspection, began: -9 * minute, finished: -minute, by: "agent", want: 1},
		"it came long before":                   {kind: run.Inspection, began: -60 * minute, finished: -50 * minute, by: "inspector", want: 1},
		"a later reapply":                       {kind: run.Reapply, began: minute, finished: 2 * minute, by: "agent", want: 1},
		"a later reading of the BMC":            {kind: run.OutOfBand, began: minute, finished: 2 * minute, by: "agent", want: 1},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, storetest.SQLite(t))
			end := time.Now().Add(-time.Hour)
			if !test.firstPass {
				_, err := s.db.NoteFollowed(t.Context(), "another node", run.At(end))
				must(t, err)
				end = time.Now()
			}
			s.addOwnRun(test.kind, end.Add(test.began), end.Add(test.finished))
			s.node["inspect_interface"] = test.by
			s.finishAt(end)
			s.wantRecorded(test.want)

			s.calls = 0
			s.wantRecorded(0)
			equal(t, s.calls, 1)
		})
	}
}
