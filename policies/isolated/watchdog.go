package isolated

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"

	"muster/policies/effect"
)

const watchPeriod = 5 * time.Millisecond

// watchdog runs in an evaluator beside its task, and ends the process when the task has spent its allowance.
// It counts CPU time, so time in which the process was frozen or had no core does not count.
type watchdog struct {
	allowed  allowance
	cpuLimit time.Duration // of the whole process

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
	origin  effect.Origin // the policy or rule being evaluated
}

func startWatchdog(allowed allowance) *watchdog {
	// The collector works to stay well below the allowance, so that garbage does not count against a task.
	debug.SetMemoryLimit(int64(allowed.Memory / 4 * 3))
	w := &watchdog{allowed: allowed, cpuLimit: cpuUsed() + allowed.CPU}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(watchPeriod, w.check)
	return w
}

func (w *watchdog) setOrigin(origin effect.Origin) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.origin = origin
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.stopped:
	case memoryUsed() > w.allowed.Memory:
		w.giveUp(memory)
	case cpuUsed() > w.cpuLimit:
		w.giveUp(cpu)
	default:
		w.timer.Reset(watchPeriod)
	}
}

func (w *watchdog) giveUp(exhausted resource) {
	send(encodeReply(reply{Exhausted: exhausted, Origin: w.origin}, nil))
	os.Exit(0)
}

func memoryUsed() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

func cpuUsed() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
