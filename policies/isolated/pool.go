package isolated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"muster/internal/platform/fault"
)

const idleLimit = time.Minute

// pool is a bounded number of evaluators. They start when needed, and end when idle.
type pool struct {
	turns chan struct{} // holds an item for each evaluator in use

	mu   sync.Mutex
	idle []*idleProcess
}

type idleProcess struct {
	*process
	timer *time.Timer
}

func newPool(size int) *pool { return &pool{turns: make(chan struct{}, size)} }

// with waits for a turn, and lends an evaluator to use.
func (p *pool) with(ctx context.Context, use func(*process) (reply, error)) (reply, error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	if evaluator := p.takeIdle(); evaluator != nil {
		r, err := use(evaluator)
		p.putBack(evaluator)
		// One that was killed while it was idle must not cost the caller its request.
		if !errors.Is(err, errKilled) {
			return r, err
		}
	}
	evaluator, err := startProcess()
	if err != nil {
		return reply{}, fault.Ours(fmt.Errorf("cannot start a policy evaluator: %w", err))
	}
	defer p.putBack(evaluator)
	return use(evaluator)
}

// takeIdle returns the evaluator that was used last, or nil.
func (p *pool) takeIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	last.timer.Stop()
	return last.process
}

func (p *pool) putBack(evaluator *process) {
	if evaluator.ended {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := &idleProcess{process: evaluator}
	entry.timer = time.AfterFunc(idleLimit, func() { p.retire(entry) })
	p.idle = append(p.idle, entry)
}

func (p *pool) retire(entry *idleProcess) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, entry); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		entry.end()
	}
}
