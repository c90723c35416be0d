package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/internal/agent"
	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// orderingService answers a report without results by its order, and progress by onProgress's status.
type orderingService struct {
	order      *health.Order
	onProgress func(health.Progress) int

	mu       sync.Mutex
	reports  []agent.Report
	progress []health.Progress
}

func (s *orderingService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		agent.Report
		Progress *health.Progress `json:"test_progress"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status, reply := http.StatusAccepted, map[string]any{"uuid": "the-node"}
	if body.Progress != nil {
		s.progress = append(s.progress, *body.Progress)
		if s.onProgress != nil {
			status = s.onProgress(*body.Progress)
		}
	} else {
		s.reports = append(s.reports, body.Report)
		if body.CanTest && body.Tests == nil && s.order != nil {
			status, reply["tests"] = http.StatusOK, s.order
		}
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *orderingService) start(t *testing.T) agent.Callback {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return agent.Callback{URLs: []string{server.URL}}
}

func orderOf(tests ...health.Test) *health.Order {
	return &health.Order{Run: "the-run", Tests: tests, Seconds: 100, ProgressSeconds: 1}
}

func machineChecks(corrected int64) *health.Readings {
	return &health.Readings{MachineChecks: &health.MachineChecks{Corrected: corrected}}
}

func reportWithDisks(names ...string) agent.Report {
	report := agent.Report{Health: machineChecks(1)}
	for _, name := range names {
		report.Inventory.Disks = append(report.Inventory.Disks, inventory.Disk{Name: name, Size: 1 << 40})
	}
	return report
}

// scriptedTester calls itself in each test, with the name of the test or of the disk.
type scriptedTester func(ctx context.Context, what string) error

func (s scriptedTester) TestCPU(ctx context.Context, duration time.Duration) (health.CPUResult, error) {
	return health.CPUResult{Threads: int(duration.Seconds())}, s(ctx, "cpu")
}

func (s scriptedTester) TestMemory(ctx context.Context, _ time.Duration) (health.MemoryResult, error) {
	return health.MemoryResult{TestedBytes: 5}, s(ctx, "memory")
}

func (s scriptedTester) ScanDisk(ctx context.Context, disk inventory.Disk, _ time.Duration) (health.DiskScanResult, error) {
	return health.DiskScanResult{Name: disk.Name}, s(ctx, disk.Name)
}

func (scriptedTester) Refresh(_ context.Context, report agent.Report) agent.Report {
	report.Health = machineChecks(2)
	return report
}

func TestWithoutAnOrderNothingIsTested(t *testing.T) {
	service := &orderingService{}
	uuid, err := service.start(t).DeliverAndTest(t.Context(), agent.Report{}, scriptedTester(func(_ context.Context, what string) error {
		t.Errorf("%s was tested", what)
		return nil
	}))
	if uuid != "the-node" || err != nil || len(service.reports) != 1 || !service.reports[0].CanTest {
		t.Errorf("got %q, %v after the reports %+v", uuid, err, service.reports)
	}
}

func TestDeliverDoesNotOfferToTest(t *testing.T) {
	service := &orderingService{order: orderOf(health.CPUTest)}
	if _, err := service.start(t).Deliver(t.Context(), agent.Report{}); err != nil || service.reports[0].CanTest {
		t.Errorf("got %v after the reports %+v", err, service.reports)
	}
}

func TestAnOrderIsFollowed(t *testing.T) {
	service := &orderingService{order: orderOf(health.Tests...)}
	var bothDisks sync.WaitGroup
	bothDisks.Add(2)
	tester := scriptedTester(func(_ context.Context, what string) error {
		if strings.HasPrefix(what, "/dev/") { // Neither ends unless they run at once.
			bothDisks.Done()
			bothDisks.Wait()
			what = "disk"
		}
		service.mu.Lock()
		defer service.mu.Unlock()
		if !slices.Contains(service.progress, health.Progress{Run: "the-run", Test: health.Test(what)}) {
			t.Errorf("the %s test began before the service was told", what)
		}
		return nil
	})
	uuid, err := service.start(t).DeliverAndTest(t.Context(), reportWithDisks("/dev/sda", "/dev/sdb"), tester)
	if uuid != "the-node" || err != nil || len(service.reports) != 2 {
		t.Fatalf("got %q, %v after %d reports", uuid, err, len(service.reports))
	}
	want := reportWithDisks("/dev/sda", "/dev/sdb")
	want.CanTest = true
	want.Health = machineChecks(2)
	want.Tests = &health.TestResults{
		Before: *machineChecks(1),
		CPU:    &health.CPUResult{Threads: 100},
		Memory: &health.MemoryResult{TestedBytes: 5},
		Disks:  []health.DiskScanResult{{Name: "/dev/sda"}, {Name: "/dev/sdb"}},
	}
	if diff := cmp.Diff(want, service.reports[1], cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestATestThatCannotRunCostsOnlyItself(t *testing.T) {
	service := &orderingService{order: orderOf(health.CPUTest, health.MemoryTest, "gpu", health.DiskTest)}
	tester := scriptedTester(func(_ context.Context, what string) error {
		switch what {
		case "cpu", "/dev/sda":
			panic("a bug")
		case "memory":
			return errors.New("too little is free")
		}
		return nil
	})
	if _, err := service.start(t).DeliverAndTest(t.Context(), reportWithDisks("/dev/sda", "/dev/sdb"), tester); err != nil {
		t.Fatal(err)
	}
	want := &health.TestResults{
		Before: *machineChecks(1),
		Disks:  []health.DiskScanResult{{Name: "/dev/sdb"}},
		NotMeasured: []finding.Gap{
			{Check: health.CheckCPUTest, Reason: "the test panicked: a bug"},
			{Check: health.CheckMemoryTest, Reason: "too little is free"},
			{Check: "gpu_test", Reason: "this ramdisk does not know the test"},
			{Check: health.CheckDiskTest, Part: "/dev/sda", Reason: "the test panicked: a bug"},
		},
	}
	if diff := cmp.Diff(want, service.reports[1].Tests); diff != "" {
		t.Error(diff)
	}
}

func TestRefusedProgressStopsTheTests(t *testing.T) {
	t.Parallel()
	service := &orderingService{order: orderOf(health.Tests...), onProgress: func(p health.Progress) int {
		if p.Percent > 0 {
			return http.StatusBadRequest
		}
		return http.StatusAccepted
	}}
	began, stopped := make(chan string, 3), make(chan struct{}, 3)
	_, err := service.start(t).DeliverAndTest(t.Context(), reportWithDisks("/dev/sda"), scriptedTester(func(ctx context.Context, what string) error {
		began <- what
		<-ctx.Done()
		stopped <- struct{}{}
		return ctx.Err()
	}))
	<-stopped
	if err == nil || !strings.Contains(err.Error(), "the cpu test was stopped") || !strings.Contains(err.Error(), "400") {
		t.Errorf("got %v", err)
	}
	if len(began) != 1 || len(service.reports) != 1 {
		t.Errorf("%d tests began, and %d reports were sent", len(began), len(service.reports))
	}
}

func TestAServiceThatIsDownOrBusyDoesNotStopTheTests(t *testing.T) {
	t.Parallel()
	statuses := []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusAccepted}
	heard := make(chan struct{}, 1000)
	service := &orderingService{order: orderOf(health.CPUTest), onProgress: func(health.Progress) int {
		status := statuses[0]
		if len(statuses) > 1 {
			statuses = statuses[1:]
		} else {
			heard <- struct{}{}
		}
		return status
	}}
	callback := service.start(t)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	callback.URLs = append(callback.URLs, down.URL)

	_, err := callback.DeliverAndTest(t.Context(), agent.Report{}, scriptedTester(func(ctx context.Context, _ string) error {
		select {
		case <-heard:
		case <-ctx.Done():
		}
		return ctx.Err()
	}))
	if err != nil || service.reports[len(service.reports)-1].Tests.CPU == nil {
		t.Errorf("got %v after the reports %+v", err, service.reports)
	}
}
