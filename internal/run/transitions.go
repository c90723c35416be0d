package run

import (
	"time"

	"github.com/google/uuid"
)

// Each transition changes a run only if its present state allows that, and reports
// whether it did. The store makes them under the lock of the run's row, so each may be
// repeated, and of two that race the first wins.

// MarkBooted notes that the machine is about to be powered on.
func (r *Run) MarkBooted() bool {
	if r.Decided() || r.BootedAt != 0 {
		return false
	}
	r.BootedAt = Now()
	return true
}

// MarkWaiting ends the start, and fixes the deadline for the report.
func (r *Run) MarkWaiting(timeout time.Duration) bool {
	if r.Decided() || r.State != Starting {
		return false
	}
	r.State = Waiting
	r.WaitingAt = Now()
	r.Deadline = r.WaitingAt.Add(timeout)
	return true
}

// MarkEnrolled moves a discovery on to processing.
func (r *Run) MarkEnrolled() bool {
	if r.State != Enrolling {
		return false
	}
	r.State = Processing
	return true
}

// Decide ends the wait without a report.
func (r *Run) Decide(outcome Outcome, reason string) bool {
	if r.Decided() {
		return false
	}
	r.Outcome = outcome
	r.Error = reason
	r.Version++
	if outcome == Aborted || outcome == Superseded {
		r.State = Aborting
	}
	return true
}

// AcceptReport ends the wait with a new report.
func (r *Run) AcceptReport(report Report) bool {
	if r.Decided() {
		return false
	}
	r.SetReport(report)
	r.State = Processing
	if r.Kind != OutOfBand { // The workflow hears of that report from its own activity.
		r.Version++
	}
	return true
}

// SetReport gives a run a new report, and that report an ID.
func (r *Run) SetReport(report Report) {
	r.Outcome = Reported
	r.ReportID = uuid.NewString()
	if r.Source() == FromBMC {
		r.ReportID = BMCReportPrefix + r.ReportID
	}
	r.ReportDigest = report.Digest
	r.ReportedAt = Now()
}

// ShareReport gives a run the report of an earlier one.
func (r *Run) ShareReport(earlier Run) {
	r.Outcome = Reported
	r.ReportID = earlier.ReportID
	r.ReportDigest = earlier.ReportDigest
	r.ReportedAt = earlier.ReportedAt
}

// MarkApplied notes that the plan has reached the registry. An accepted run's data becomes the node's current data.
func (r *Run) MarkApplied(accepted bool) bool {
	if r.Applied || !r.Latest {
		return false
	}
	r.Applied = true
	r.Accepted = accepted
	r.CurrentData = accepted
	return true
}

// Finish ends the run. Failure is its error, unless its outcome has given it one.
func (r *Run) Finish(failure string) bool {
	if !r.Open() {
		return false
	}
	if r.Error == "" {
		r.Error = failure
	}
	if !r.Decided() {
		r.Outcome = Failed
	}
	r.FinishedAt = Now()
	r.State = Finished
	if r.Error != "" {
		r.State = Errored
	}
	return true
}

// LastEvent is the line that ends a finished run's timeline.
func (r Run) LastEvent() Event {
	if r.Error != "" {
		return Event{Level: Error, Step: "error", Message: r.Error}
	}
	return Event{Step: "finished", Message: "inspection finished"}
}
