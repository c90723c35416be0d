package cli

import (
	"errors"
	"fmt"

	"muster/api/client"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// openStates are the states of a run that has not ended.
var openStates = []run.State{run.Starting, run.Waiting, run.Processing, run.Enrolling, run.Reapplying, run.Aborting}

// watcher starts runs and follows them. A node's Inspection is nil until its run has started.
type watcher struct {
	session
	nodes    []client.NodeSummary
	atOnce   int
	start    func(s session, ident string) error
	progress *progress
}

// watch starts a run on each node, at most atOnce at a time, and follows them to their end.
func (s session) watch(nodes []client.NodeSummary, atOnce int, start func(s session, ident string) error) error {
	for i := range nodes {
		nodes[i].Inspection = nil
	}
	w := watcher{session: s, nodes: nodes, atOnce: atOnce, start: start, progress: newProgress(s.output)}
	if err := s.waitUntil(w.step); err != nil {
		return err
	}
	w.progress.end()
	err := s.print(nodes, func() error {
		if err := PrintResults(s.out, nodes); err != nil {
			return err
		}
		return s.printFindingsAmong(nodes)
	})
	if err != nil {
		return err
	}
	failed := w.nodesWhere(hasFailed)
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d failed; `muster timeline %s` shows each step", len(failed), len(nodes), failed[0].Label())
	}
	return nil
}

func isQueued(n client.NodeSummary) bool   { return n.Inspection == nil }
func isUnderWay(n client.NodeSummary) bool { return n.Inspection != nil && !n.Inspection.Finished }
func hasEnded(n client.NodeSummary) bool   { return n.Inspection != nil && n.Inspection.Finished }
func hasFailed(n client.NodeSummary) bool  { return n.Inspection != nil && n.Inspection.Error != nil }

func (w watcher) nodesWhere(test func(client.NodeSummary) bool) []*client.NodeSummary {
	var found []*client.NodeSummary
	for i := range w.nodes {
		if test(w.nodes[i]) {
			found = append(found, &w.nodes[i])
		}
	}
	return found
}

// step starts the runs that there is room for, reads the states and shows them. It reports whether all have ended.
func (w watcher) step() (bool, error) {
	startErr := w.startMore()
	readErr := w.readStates()
	err := errors.Join(startErr, readErr)
	unreachable := isUnavailable(err)
	if err != nil && !unreachable {
		return false, err
	}
	w.progress.show(w.nodes, unreachable)
	if len(w.nodesWhere(hasEnded)) == len(w.nodes) {
		return true, nil
	}
	return false, err
}

func (w watcher) startMore() error {
	queued := w.nodesWhere(isQueued)
	freeSlots := w.atOnce - len(w.nodesWhere(isUnderWay))
	errs := inParallel(min(len(queued), freeSlots), func(i int) error {
		n := queued[i]
		if err := w.start(w.session, n.UUID); err != nil {
			return recordIfRefused(n, err)
		}
		n.Inspection = &client.Status{State: run.Starting}
		return nil
	})
	return firstError(errs)
}

// recordIfRefused records an error that concerns only this node as the node's failure.
// It returns any other error, such as an outage, since that concerns all nodes.
func recordIfRefused(n *client.NodeSummary, err error) error {
	switch fault.KindOf(err) {
	case fault.Invalid, fault.NotFound, fault.Conflict:
		n.Inspection = &client.Status{UUID: n.UUID, State: run.Errored, Finished: true, Error: new(err.Error())}
		return nil
	default:
		return err
	}
}

// readStates lists the open runs, which takes one request for hundreds.
// It then asks one by one only about the runs that have left that list.
func (w watcher) readStates() error {
	statuses, err := w.api.Statuses(w.ctx, openStates...)
	if err != nil {
		return err
	}
	open := map[string]client.Status{}
	for _, status := range statuses {
		open[status.UUID] = status
	}
	var unlisted []*client.NodeSummary
	for _, n := range w.nodesWhere(isUnderWay) {
		status, listed := open[n.UUID]
		if listed {
			n.Inspection = &status
		} else {
			unlisted = append(unlisted, n)
		}
	}
	errs := inParallel(len(unlisted), func(i int) error {
		return w.refresh(unlisted[i])
	})
	return firstError(errs)
}

// refresh reads the status before the node, so that a finished run is shown with its results.
func (w watcher) refresh(n *client.NodeSummary) error {
	status, err := w.api.Status(w.ctx, n.UUID)
	if err != nil {
		return recordIfRefused(n, err)
	}
	fresh, err := w.api.Node(w.ctx, n.UUID)
	if err != nil {
		return recordIfRefused(n, err)
	}
	*n = fresh
	n.Inspection = &status
	return nil
}
