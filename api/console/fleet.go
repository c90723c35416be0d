package console

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"muster/internal/inspection/report"
	"muster/internal/node/audit"
)

// sharedFleet is one reading of every node's verdict, which all open pages share.
type sharedFleet struct {
	reading singleflight.Group

	mu     sync.Mutex
	fleet  *report.Fleet
	readAt time.Time // when that reading began
	took   time.Duration
	// lists were made from that reading, so that turning a page or refreshing it sorts nothing.
	lists map[string]nodeList
}

const (
	// keepFactor is how many times as long as it took a reading is kept. So any number of pages take a thirtieth of one core.
	keepFactor = 30
	// A page waits for a reading that is this quick. Otherwise it shows the last one, and its next refresh the new one.
	quickReading = 60 * time.Millisecond
	// oldestShown is how long past its time a reading may still be shown.
	oldestShown  = time.Minute
	readingLimit = 5 * time.Minute
)

// recent returns a reading that is at most seconds old.
func (s *sharedFleet) recent(ctx context.Context, reports report.Service) (*report.Fleet, error) {
	s.mu.Lock()
	fleet, took := s.fleet, s.took
	overdue := time.Since(s.readAt) - keepFactor*took
	s.mu.Unlock()
	if fleet != nil && overdue < 0 {
		return fleet, nil
	}
	done := s.reading.DoChan("", func() (any, error) {
		// Other pages wait for it too, so it outlasts this request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readingLimit)
		defer cancel()
		return s.fresh(ctx, reports)
	})
	if fleet != nil && took > quickReading && overdue < oldestShown {
		return fleet, nil
	}
	select {
	case result := <-done:
		return result.Val.(*report.Fleet), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// fresh reads the fleet now, and shares that.
func (s *sharedFleet) fresh(ctx context.Context, reports report.Service) (*report.Fleet, error) {
	began := time.Now()
	fleet, err := reports.Fleet(audit.WithoutOrigin(ctx))
	s.mu.Lock()
	defer s.mu.Unlock()
	if began.After(s.readAt) {
		// After an error there is none, so that no page passes old verdicts off as new.
		s.fleet = fleet
		s.lists = map[string]nodeList{}
		s.readAt = began
		s.took = time.Since(began)
	}
	return fleet, err
}

// forget makes the next page read the fleet, after a change.
func (s *sharedFleet) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fleet = nil
	s.lists = nil
	s.readAt = time.Now()
	s.reading.Forget("")
}

// reportOf returns the report of the nodes that a filter selects, and the size of the fleet.
func (ui *Console) reportOf(ctx context.Context, f filter) (report.Report, int, error) {
	fleet, err := ui.fleet.recent(ctx, ui.Reports)
	if err != nil {
		return report.Report{}, 0, err
	}
	made, err := fleet.Report(f.request())
	return made, fleet.Size(), err
}
