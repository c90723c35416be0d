package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// This file and progress.go are the ramdisk's side of the exchange that package health describes.

// Tester tests one machine. Each test takes about the given duration, and stops early if ctx ends.
// An error means that nothing was measured: a fault of the hardware belongs in the result.
type Tester interface {
	TestCPU(ctx context.Context, duration time.Duration) (health.CPUResult, error)
	TestMemory(ctx context.Context, duration time.Duration) (health.MemoryResult, error)
	// ScanDisk is called for all disks at once.
	ScanDisk(ctx context.Context, disk inventory.Disk, duration time.Duration) (health.DiskScanResult, error)
	// Refresh returns the report with new Health and Logs, once the tests are over.
	// It must not change the old readings in place, as they are reported too.
	Refresh(ctx context.Context, report Report) Report
}

// maxOverrun is how long after its time a test is given up on.
const maxOverrun = 45 * time.Second

// DeliverAndTest is Deliver for a ramdisk that can test. If the service answers with an order,
// it runs those tests, and delivers the report again with their results.
func (c Callback) DeliverAndTest(ctx context.Context, report Report, tester Tester) (uuid string, err error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	service := c.newSender()
	report.CanTest = true
	first, err := service.deliver(ctx, report)
	if err != nil {
		return "", err
	}
	if first.order == nil {
		return first.uuid, nil
	}

	run := testRun{log: service.log, order: *first.order, tester: tester, disks: report.Inventory.Volumes()}
	if report.Health != nil {
		run.results.Before = *report.Health
	}
	for i, test := range run.order.Tests {
		service.log.Info("testing", "test", test, "duration", run.order.Duration())
		err := service.withProgress(ctx, run.order, test, func(ctx context.Context) {
			run.test(ctx, test)
			// Progress goes on meanwhile, as a slow drive or BMC would otherwise count as silence.
			if i == len(run.order.Tests)-1 && ctx.Err() == nil {
				report = tester.Refresh(ctx, report)
			}
		})
		if err != nil {
			return "", fmt.Errorf("the %s test was stopped: %w", test, err)
		}
	}
	report.Tests = &run.results
	last, err := service.deliver(ctx, report)
	return last.uuid, err
}

// testRun gathers the results of one order.
type testRun struct {
	log     *slog.Logger
	order   health.Order
	tester  Tester
	disks   []inventory.Disk
	results health.TestResults
}

func (r *testRun) test(ctx context.Context, test health.Test) {
	var err error
	switch test {
	case health.CPUTest:
		r.results.CPU, err = guarded(ctx, r.order.Duration(), r.tester.TestCPU)
	case health.MemoryTest:
		r.results.Memory, err = guarded(ctx, r.order.Duration(), r.tester.TestMemory)
	case health.DiskTest:
		err = r.scanDisks(ctx)
	default:
		err = errors.New("this ramdisk does not know the test")
	}
	if err != nil {
		r.notMeasured(test, "", err)
	}
}

func (r *testRun) scanDisks(ctx context.Context) error {
	if len(r.disks) == 0 {
		return errors.New("the machine has no disk")
	}
	scans := make([]*health.DiskScanResult, len(r.disks))
	errs := make([]error, len(r.disks))
	var all sync.WaitGroup
	for i, disk := range r.disks {
		scan := func(ctx context.Context, duration time.Duration) (health.DiskScanResult, error) {
			return r.tester.ScanDisk(ctx, disk, duration)
		}
		all.Go(func() { scans[i], errs[i] = guarded(ctx, r.order.Duration(), scan) })
	}
	all.Wait()
	for i, disk := range r.disks {
		if errs[i] != nil {
			r.notMeasured(health.DiskTest, disk.Name, errs[i])
			continue
		}
		r.results.Disks = append(r.results.Disks, *scans[i])
	}
	return nil
}

func (r *testRun) notMeasured(test health.Test, part string, cause error) {
	r.log.Warn("not measured", "test", test, "part", part, "error", cause)
	r.results.NotMeasured = append(r.results.NotMeasured, finding.Gap{Check: test.Check(), Part: part, Reason: cause.Error()})
}

// guarded runs a test so that a panic or a hang costs only its own result.
func guarded[Result any](ctx context.Context, duration time.Duration, test func(context.Context, time.Duration) (Result, error)) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, duration+maxOverrun, fmt.Errorf("the test had not ended %s after its time", maxOverrun))
	defer cancel()
	var result Result
	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a test panicked", "cause", cause, "stack", string(debug.Stack()))
				err = fmt.Errorf("the test panicked: %v", cause)
			}
			ended <- err
		}()
		result, err = test(ctx, duration)
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-ended:
		if err != nil {
			return nil, err
		}
		return &result, nil
	}
}
