package inspection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/inspection/lookup"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// This file is the service's side of the exchange that package health describes.

// testingOf checks the tests that a start asks for.
func testingOf(n node.Node, req Start) (run.Testing, error) {
	if len(req.Tests) == 0 {
		return run.Testing{}, nil
	}
	if n.ProvisionState.InService() {
		return run.Testing{}, fault.Invalid.Errorf("node %s is in service, and tests would take all its processors and memory", n.Label())
	}
	duration := cmp.Or(req.TestDuration, health.DefaultDuration)
	if err := health.CheckTests(req.Tests, duration); err != nil {
		return run.Testing{}, err
	}
	var names []string
	for _, test := range health.Tests {
		if slices.Contains(req.Tests, test) {
			names = append(names, string(test))
		}
	}
	return run.Testing{Tests: strings.Join(names, ","), Seconds: int(duration.Seconds())}, nil
}

func describeTests(t run.Testing) string {
	return fmt.Sprintf("%s, for %s each", strings.Join(t.Names(), ", "), time.Duration(t.Seconds)*time.Second)
}

// orderTests answers the report of a ramdisk that could test and has not. It returns nil if the run asks for no tests.
func (s *Service) orderTests(ctx context.Context, open run.Run, in incoming, match lookup.Match) (*health.Order, error) {
	if in.parsed.Extras["can_test"] != true || in.parsed.Extras["tests"] != nil || in.parsed.Error != "" || open.Decided() {
		return nil, nil
	}
	t, err := s.Store.Tests(ctx, open.ID)
	if err != nil || t.Tests == "" {
		return nil, err
	}
	if t.Began() && t.Digest != in.stored.Digest {
		return nil, s.failRun(ctx, open, match, "the machine restarted during "+t.Where())
	}
	silence := s.Config.Inspection.TestSilence
	current, heard, err := s.Store.HearFromTests(ctx, open.ID, silence, func(t *run.Testing) []run.Event {
		if t.Began() {
			return nil // The ramdisk did not get the first answer.
		}
		t.BeganAt = run.Now()
		t.Digest = in.stored.Digest
		t.Test = t.Names()[0]
		return []run.Event{{Step: run.StepTests, Message: "the ramdisk is up; the " + t.Test + " test has begun"}}
	})
	switch {
	case err != nil:
		return nil, err
	case current.Decided():
		return nil, nil // The report is refused like any that comes too late.
	case !heard:
		return nil, fault.Locked.Errorf("the inspection is still starting; try again shortly")
	}
	s.Outbox.SendRun(open.ID)
	order := &health.Order{Run: open.ID, Seconds: t.Seconds, ProgressSeconds: min(max(int(silence.Seconds()/8), 1), 10)}
	for _, name := range t.Names() {
		order.Tests = append(order.Tests, health.Test(name))
	}
	return order, nil
}

// errNotTesting tells a ramdisk to stop its tests.
var errNotTesting = fault.Invalid.Errorf("no inspection is waiting for these tests")

// noteProgress handles a callback that is no report. Only the ramdisk that was given the order knows the run's ID.
func (s *Service) noteProgress(ctx context.Context, document any) (Receipt, error) {
	var progress health.Progress
	if err := jsondoc.Convert(document, &progress); err != nil {
		return Receipt{}, fault.Invalid.Errorf("test_progress must be an object with run, test and percent")
	}
	runID, isUUID := node.ParseUUID(progress.Run)
	if !isUUID {
		return Receipt{}, errNotTesting
	}
	t, err := s.Store.Tests(ctx, runID)
	if err != nil {
		return Receipt{}, err
	}
	if !t.Began() || !slices.Contains(t.Names(), string(progress.Test)) {
		return Receipt{}, errNotTesting
	}
	r, heard, err := s.Store.HearFromTests(ctx, runID, s.Config.Inspection.TestSilence, func(t *run.Testing) []run.Event {
		return advance(t, progress)
	})
	if err != nil {
		return Receipt{}, err
	}
	if !heard {
		return Receipt{}, errNotTesting
	}
	err = s.failIfInService(ctx, r, lookup.Match{UUID: r.NodeUUID})
	if _, refused := errors.AsType[*lookup.Refusal](err); refused {
		return Receipt{}, errNotTesting
	}
	return Receipt{NodeUUID: r.NodeUUID}, err
}

// advance never steps back, as a request may arrive twice or late.
func advance(t *run.Testing, progress health.Progress) []run.Event {
	percent := min(max(progress.Percent, 0), 100)
	was, is := slices.Index(t.Names(), t.Test), slices.Index(t.Names(), string(progress.Test))
	if is == was {
		t.Percent = max(t.Percent, percent)
	}
	if is <= was {
		return nil
	}
	t.Test = string(progress.Test)
	t.Percent = percent
	return []run.Event{{Step: run.StepTests, Message: "the " + t.Test + " test has begun"}}
}
