package policyset

import (
	"context"
	"errors"
	"sync"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
)

const fetchTimeout = time.Minute

// finding is what one look at the source showed.
type finding struct {
	source   string
	revision string // empty if there is no source, or it could not be read
	problem  string
}

// watcher remembers its last finding, to check each revision once and to tell news from old news.
type watcher struct {
	*Engine
	last  *finding // as stored; nil at first
	files policies.Files
}

// Watch polls the source until ctx ends, and puts each good revision in force. Every worker runs it, once.
func (e *Engine) Watch(ctx context.Context) {
	w := watcher{Engine: e}
	looked := sync.OnceFunc(func() { close(e.looked) })
	for {
		pause := e.settings.PollPeriod
		if err := w.look(ctx); err == nil {
			looked()
		} else if ctx.Err() == nil {
			e.log.Warn("cannot record the state of the policies", "error", err)
			pause = min(pause, time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (w *watcher) look(ctx context.Context) error {
	found, err := w.find(ctx)
	if err != nil {
		return err
	}
	isNews := w.last == nil || found != *w.last
	var inForce string
	err = w.store.UpdatePolicyState(ctx, w.files, func(state *store.PolicyState) {
		// Workers that see different things must not take turns: the latest news stands
		// for as long as some worker confirms it.
		confirms := found == finding{state.Source, state.Seen, state.Error}
		abandoned := run.Now().Sub(state.CheckedAt) > 3*w.settings.PollPeriod+fetchTimeout
		if isNews || confirms || abandoned {
			found.enter(state)
		}
		inForce = state.Revision
	})
	if err != nil {
		return err
	}
	if w.last = &found; isNews {
		w.report(found, inForce)
	}
	return nil
}

func (w *watcher) find(ctx context.Context) (finding, error) {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	revision, problem := w.source.Fetch(limited)
	found := finding{source: w.source.String(), revision: revision.ID}
	w.files = revision.Files
	if problem == nil {
		if w.last != nil && found.revision != "" && found.revision == w.last.revision {
			return *w.last, nil
		}
		if _, problem = policies.Check(ctx, revision.Files); problem != nil && !errors.Is(problem, fault.Invalid) {
			return found, problem
		}
	}
	if problem != nil {
		found.problem = problem.Error()
	}
	return found, ctx.Err()
}

func (f finding) enter(state *store.PolicyState) {
	state.Source, state.Seen, state.Error, state.CheckedAt = f.source, f.revision, f.problem, run.Now()
	if f.problem == "" && f.revision != state.Revision {
		state.Revision, state.AcceptedAt = f.revision, state.CheckedAt
	}
}

func (w *watcher) report(found finding, inForce string) {
	log := w.log.With("source", found.source)
	switch {
	case found.source == "":
	case found.problem == "":
		log.Info("policy revision in force", "revision", found.revision)
	case found.revision == "":
		log.Warn("cannot read the policies", "in_force", inForce, "error", found.problem)
	default:
		log.Error("policy revision refused", "revision", found.revision, "in_force", inForce, "error", found.problem)
	}
}
