package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"muster/api"
	"muster/api/introspection"
	"muster/api/native"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

const (
	pollPeriod = 500 * time.Millisecond
	// outagePatience lets a wait ride out a restart of the service.
	outagePatience = 2 * time.Minute
)

// batch is a set of runs being watched. A node's Inspection is nil until its run has begun.
type batch struct {
	session
	nodes  []native.NodeSummary
	atOnce int
	begin  func(s session, uuid string) error
}

// watch begins a run on each node, at most atOnce at a time, and follows them to their end.
func (s session) watch(nodes []native.NodeSummary, atOnce int, begin func(session, string) error) error {
	for i := range nodes {
		nodes[i].Inspection = nil
	}
	b, progress := batch{s, nodes, atOnce, begin}, newProgress(s.output)
	for answered := time.Now(); ; time.Sleep(pollPeriod) {
		err := errors.Join(b.beginMore(), b.poll())
		if err == nil {
			answered = time.Now()
		} else if !errors.Is(err, fault.Unavailable) || time.Since(answered) > outagePatience {
			return err
		}
		if progress.show(nodes, err != nil); len(b.those(hasEnded)) == len(nodes) {
			break
		}
	}
	progress.end()
	if err := s.print(nodes, func() error { return PrintResults(s.out, nodes) }); err != nil {
		return err
	}
	if failed := b.those(func(s *introspection.Status) bool { return s.Error != nil }); len(failed) > 0 {
		return fmt.Errorf("%d of %d failed; `muster timeline %s` shows each step", len(failed), len(nodes), failed[0].Label())
	}
	return nil
}

func isQueued(s *introspection.Status) bool   { return s == nil }
func isUnderWay(s *introspection.Status) bool { return s != nil && !s.Finished }
func hasEnded(s *introspection.Status) bool   { return s != nil && s.Finished }

func (b batch) those(are func(*introspection.Status) bool) (nodes []*native.NodeSummary) {
	for i := range b.nodes {
		if are(b.nodes[i].Inspection) {
			nodes = append(nodes, &b.nodes[i])
		}
	}
	return nodes
}

func (b batch) beginMore() error {
	queued := b.those(isQueued)
	room := min(len(queued), b.atOnce-len(b.those(isUnderWay)))
	return first(each(room, func(i int) error {
		err := b.begin(b.session, queued[i].UUID)
		if err == nil {
			queued[i].Inspection = &introspection.Status{State: run.Starting}
		}
		return failNode(queued[i], err)
	}))
}

// failNode makes a refusal the node's own failure, and returns an error that concerns them all.
func failNode(n *native.NodeSummary, err error) error {
	if kind := fault.KindOf(err); kind != fault.Invalid && kind != fault.NotFound && kind != fault.Conflict {
		return err
	}
	n.Inspection = &introspection.Status{UUID: n.UUID, State: run.Errored, Finished: true, Error: new(err.Error())}
	return nil
}

// poll lists the open runs, which is one request for hundreds, and asks only about those that have left the list.
func (b batch) poll() error {
	open := map[string]introspection.Status{}
	for marker := ""; ; {
		var page introspection.StatusList
		if err := b.get("/v1/introspection?state=starting,waiting,processing,enrolling,reapplying,aborting&marker="+marker, &page); err != nil {
			return err
		}
		for _, status := range page.Introspection {
			open[status.UUID], marker = status, status.UUID
		}
		if len(page.Introspection) < api.MaxPage {
			break
		}
	}
	gone := slices.DeleteFunc(b.those(isUnderWay), func(n *native.NodeSummary) bool {
		status, listed := open[n.UUID]
		if listed {
			n.Inspection = &status
		}
		return listed
	})
	return first(each(len(gone), func(i int) error { return b.refresh(gone[i]) }))
}

// refresh reads the status before the node, so that a finished run is shown with its results.
func (b batch) refresh(n *native.NodeSummary) error {
	var status introspection.Status
	var fresh native.NodeSummary
	err := b.get(nodePath(n.UUID), &status)
	if err == nil {
		err = b.get(fleetNodes+"/"+n.UUID, &fresh)
	}
	if err == nil {
		*n = fresh
		n.Inspection = &status
	}
	return failNode(n, err)
}

func first(problems []error) error {
	if i := slices.IndexFunc(problems, func(err error) bool { return err != nil }); i >= 0 {
		return problems[i]
	}
	return nil
}
