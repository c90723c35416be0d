//go:build linux

package shorttest

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// usableCPUs returns the kernel's numbers for the threads that this process may run on.
func usableCPUs() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, fmt.Errorf("cannot list the processors: %w", err)
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// onEach calls work on all the CPUs at once, pinned, with each one's index in cpus. It returns the first error.
func onEach(cpus []int, work func(i int) error) error {
	// With a slot to spare, Go never makes the posting of progress wait for a worker.
	previous := runtime.GOMAXPROCS(len(cpus) + 1)
	defer runtime.GOMAXPROCS(previous)

	var workers errgroup.Group
	for i, cpu := range cpus {
		workers.Go(func() (err error) {
			defer catchPanic(&err)
			// Never unlocked, so that Go ends the pinned thread and gives it no other work.
			runtime.LockOSThread()
			var set unix.CPUSet
			set.Set(cpu)
			if err := unix.SchedSetaffinity(0, &set); err != nil {
				return fmt.Errorf("cannot run on CPU %d: %w", cpu, err)
			}
			return work(i)
		})
	}
	return workers.Wait()
}

// catchPanic is deferred by every goroutine of this package, since the kernel stops if its init does.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a test panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("the test panicked: %v", cause)
	}
}
