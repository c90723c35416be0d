package isolated

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"muster/internal/platform/fault"
	"muster/policies/sandbox"
)

// Every task is first tried in the quick pool, with a small allowance that real policies stay far below.
// One that needs more starts again in the slow pool, where it holds up only its like.
const (
	quickCPU    = 500 * time.Millisecond
	quickMemory = 96 << 20
	quickSets   = 3 // the revision in force, and a candidate or two

	slowEvaluators = 2
	maxSlowTasks   = 10 // running or waiting; each holds its report in memory

	loadCPU = 30 * time.Second // for compiling a set and running its tests
)

// The pools are shared by the whole process, as the memory that they bound is.
var (
	quickPool = newPool(runtime.GOMAXPROCS(0))
	slowPool  = newPool(slowEvaluators)
	slowTasks = semaphore.NewWeighted(maxSlowTasks)
	// slowBulkTasks leaves most of slowTasks to inspections.
	slowBulkTasks = semaphore.NewWeighted(slowEvaluators)
)

type bulk struct{}

// InBulk marks the evaluations of a dry run over many nodes. Those that are slow wait for each other.
func InBulk(ctx context.Context) context.Context { return context.WithValue(ctx, bulk{}, true) }

var (
	// ErrDeadline is in the error of an evaluation that used up Options.Timeout.
	ErrDeadline = sandbox.ErrDeadline
	// ErrMemory is in the error of an evaluation that needed more than Options.MemoryMiB.
	ErrMemory = errors.New("evaluation ran out of memory")
)

// run has a task done, within a limit of CPU time and the set's limit of memory.
func (s *Set) run(ctx context.Context, t task, cpuLimit time.Duration) (reply, error) {
	t.SetKey = s.key
	encoded, err := encodeTask(t)
	if err != nil {
		return reply{}, err
	}
	full := allowance{CPU: cpuLimit, Memory: uint64(s.options.MemoryMiB)<<20 + s.memoryForSource, Sets: 1}
	if !s.large.Load() {
		quick := allowance{CPU: min(full.CPU, quickCPU), Memory: min(full.Memory, quickMemory), Sets: quickSets}
		r, err := quickPool.with(ctx, func(p *process) (reply, error) { return s.runIn(ctx, p, quick, encoded) })
		if err != nil {
			return reply{}, err
		}
		mayHaveMore := r.Exhausted == memory || (r.Exhausted == cpu && quick.CPU < full.CPU)
		if !mayHaveMore {
			return r, s.errorOf(r)
		}
		if ctx.Value(bulk{}) != nil {
			if err := slowBulkTasks.Acquire(ctx, 1); err != nil {
				return reply{}, err
			}
			defer slowBulkTasks.Release(1)
		}
		if !slowTasks.TryAcquire(1) {
			return reply{}, fault.Ours(fmt.Errorf("%d slow policy evaluations are under way already; try again shortly", maxSlowTasks))
		}
		defer slowTasks.Release(1)
	}
	r, err := slowPool.with(ctx, func(p *process) (reply, error) { return s.runIn(ctx, p, full, encoded) })
	if err != nil {
		return reply{}, err
	}
	return r, s.errorOf(r)
}

// runIn has one evaluator do a task, compiling the set first if it must. That is not charged to the task.
func (s *Set) runIn(ctx context.Context, p *process, allowed allowance, encodedTask []byte) (reply, error) {
	holdsNothingElse := !p.used
	r, err := p.call(ctx, allowed, encodedTask)
	if err != nil {
		return r, err
	}
	if !r.NeedsSource {
		return r, nil
	}
	source, err := encodeTask(task{Operation: compile, SetKey: s.key, Source: &s.source})
	if err != nil {
		return reply{}, err
	}
	forCompiling := allowed
	forCompiling.CPU = loadCPU
	r, err = p.call(ctx, forCompiling, source)
	if err != nil {
		return r, err
	}
	if r.Exhausted == memory && holdsNothingElse {
		s.large.Store(true)
	}
	if s.errorOf(r) != nil {
		return r, nil //nolint:nilerr // the caller reads the failure from the reply
	}
	return p.call(ctx, allowed, encodedTask)
}

func encodeTask(t task) ([]byte, error) {
	encoded, err := json.Marshal(t)
	if err != nil {
		return nil, fault.Invalid.Errorf("the input cannot be evaluated: %w", err)
	}
	return append(encoded, '\n'), nil
}

func (s *Set) errorOf(r reply) error {
	switch r.Exhausted {
	case cpu:
		return fault.Invalid.Wrap(ErrDeadline)
	case memory:
		return fault.Invalid.Errorf("%w: it needs more than %d MiB (policies.memory_mib)", ErrMemory, s.options.MemoryMiB)
	}
	return r.err()
}
