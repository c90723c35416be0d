package policyset

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
	"muster/policies/isolated"
)

const fetchTimeout = time.Minute

// pollResult is what one poll of the source showed.
type pollResult struct {
	source   string
	revision string // empty if there is no source, or it could not be read
	problem  string // why the source could not be read, or the revision was refused
}

// watcher polls the source. It remembers its last result, so that each revision is checked and logged once.
type watcher struct {
	*Engine
	last  *pollResult    // nil until a poll has been stored
	files policies.Files // of the revision fetched last
}

// Watch polls the source until ctx ends, and puts each good revision in force. Every worker runs it, once.
func (e *Engine) Watch(ctx context.Context) {
	w := watcher{Engine: e}
	markPolled := sync.OnceFunc(func() { close(e.firstPollDone) })
	for {
		pause := e.settings.PollPeriod
		err := w.poll(ctx)
		if err == nil {
			markPolled()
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

// poll checks the source and stores the result.
func (w *watcher) poll(ctx context.Context) error {
	if w.settings.Source == "" {
		return w.follow(ctx)
	}
	result, err := w.checkSource(ctx)
	if err != nil {
		return err
	}
	changed := w.last == nil || result != *w.last
	var before, inForce string
	err = w.store.UpdatePolicyState(ctx, w.files, func(state *store.PolicyState) {
		before = state.Revision
		// Workers may see different things, and must not overwrite each other in turn. So a worker
		// writes only if its own result changed, if it agrees with the stored one, or if no worker
		// has confirmed the stored one for a while.
		stored := pollResult{source: state.Source, revision: state.Seen, problem: state.Error}
		stale := run.Now().Sub(state.CheckedAt) > 3*w.settings.PollPeriod+fetchTimeout
		if changed || result == stored || stale {
			result.writeTo(state)
		}
		inForce = state.Revision
	})
	if err != nil {
		return err
	}
	w.last = &result
	if changed {
		w.logResult(result, inForce)
	}
	if before != inForce {
		select {
		case w.changed <- struct{}{}:
		default: // The reader has yet to take the last one.
		}
	}
	if before != "" && inForce == "" {
		w.log.Warn("policies are turned off; each node's next run undoes their effects", "was_in_force", before)
	}
	return nil
}

// follow is the poll of a worker without policies.source. That may be a mistake, so it
// changes nothing, and warns once of each revision that it is going to use.
func (w *watcher) follow(ctx context.Context) error {
	state, err := w.store.PolicyState(ctx)
	if err != nil {
		return err
	}
	result := pollResult{source: state.Source, revision: state.Revision}
	changed := w.last == nil || result != *w.last
	if changed && state.Source != "" {
		w.log.Warn("policies.source is not set, so this worker uses the revision in force; to turn policies off, set policies.source=none",
			"source", state.Source, "in_force", state.Revision)
	}
	w.last = &result
	return nil
}

// checkSource fetches the newest revision and checks it. What is wrong with the source or
// the revision goes into the result; an error means that the check could not be made.
func (w *watcher) checkSource(ctx context.Context) (pollResult, error) {
	fetchCtx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	revision, fetchErr := w.source.Fetch(fetchCtx)
	w.files = revision.Files
	result := pollResult{source: w.source.String(), revision: revision.ID}
	if fetchErr != nil {
		result.problem = fetchErr.Error()
		return result, ctx.Err()
	}
	alreadyChecked := w.last != nil && result.revision != "" && result.revision == w.last.revision && w.last.problem != awaitsUpgrade
	if alreadyChecked {
		return *w.last, nil
	}
	_, err := isolated.Check(ctx, isolated.Source{Files: revision.Files}, w.options())
	if errors.Is(err, fault.Invalid) {
		result.problem = err.Error()
		return result, ctx.Err()
	}
	if err != nil {
		return result, err
	}
	result.problem, err = w.whyHeldBack(ctx, revision.Files)
	return result, cmp.Or(err, ctx.Err())
}

// newerInput matches the keys of the input that release 1acff81 refuses. Its workers would fail every run on such a revision.
var newerInput = regexp.MustCompile(`\binput(\.|\[\s*")(source|health|findings)\b`)

const awaitsUpgrade = "it has expectations or inspection rules, or reads input.source, input.health or input.findings, which the previous release does not know; " +
	"it comes into force after `muster migrate --finalize`"

// whyHeldBack says why a good revision cannot come into force yet, or is "".
func (w *watcher) whyHeldBack(ctx context.Context, files policies.Files) (string, error) {
	complete, err := w.store.UpgradeComplete(ctx)
	if err != nil || complete {
		return "", err
	}
	if len(files.Expectations())+len(files.IronicRuleFiles()) > 0 {
		return awaitsUpgrade, nil
	}
	for name, text := range files {
		if strings.HasSuffix(name, ".rego") && newerInput.MatchString(text) {
			return awaitsUpgrade, nil
		}
	}
	return "", nil
}

// writeTo records the result, and puts its revision in force if it has no problem.
func (r pollResult) writeTo(state *store.PolicyState) {
	state.Source = r.source
	state.Seen = r.revision
	state.Error = r.problem
	state.CheckedAt = run.Now()
	if r.problem == "" && r.revision != state.Revision {
		state.Revision = r.revision
		state.AcceptedAt = state.CheckedAt
	}
}

func (w *watcher) logResult(result pollResult, inForce string) {
	log := w.log.With("source", result.source)
	switch {
	case result.source == "": // policies.source=none
	case result.problem == "":
		log.Info("policy revision in force", "revision", result.revision)
	case result.revision == "":
		log.Warn("cannot read the policies", "in_force", inForce, "error", result.problem)
	default:
		log.Error("policy revision refused", "revision", result.revision, "in_force", inForce, "error", result.problem)
	}
}
