package run

import (
	"cmp"
	"fmt"
)

// BatchState is a batch's state.
type BatchState string

// The states of a batch.
const (
	BatchRunning  BatchState = "running"
	BatchPaused   BatchState = "paused" // it starts no more runs; those under way go on
	BatchFinished BatchState = "finished"
	BatchAborted  BatchState = "aborted"
)

// Batch inspects some nodes at a set pace. They are its members.
type Batch struct {
	ID        string     `db:"id"`
	State     BatchState `db:"state"`
	Reason    string     `db:"reason"`    // why it paused itself
	Selection string     `db:"selection"` // for people
	Schedule  string     `db:"schedule"`  // that started it, if one did

	Method      Source `db:"method"`
	Tests       string `db:"tests"` // as in Testing
	TestSeconds int    `db:"test_seconds"`

	AtOnce      int `db:"at_once"`
	PerRack     int `db:"per_rack"`     // 0 is no limit
	MaxFailures int `db:"max_failures"` // at which it pauses itself; 0 is never
	// ExcusedFailures are those that it had when it was last resumed.
	ExcusedFailures int `db:"excused_failures"`

	StartedAt Time `db:"started_at"`
	// FinishedAt is set once no member is pending or running. An aborted batch is open until its runs have ended.
	FinishedAt Time `db:"finished_at"`

	Version          int `db:"version"`
	DeliveredVersion int `db:"delivered"`
}

// Open reports whether the batch has work left.
func (b Batch) Open() bool { return b.FinishedAt == 0 }

// WorkflowID names the batch's workflow.
func (b Batch) WorkflowID() string { return BatchWorkflow + "/" + b.ID }

// Pause stops a running batch from starting more runs. Like a run's, each transition reports whether it was allowed.
func (b *Batch) Pause(reason string) bool {
	if b.State != BatchRunning {
		return false
	}
	b.State = BatchPaused
	b.Reason = reason
	return true
}

// Resume lets a paused batch go on, and counts its failures afresh.
func (b *Batch) Resume(counts Counts) bool {
	if b.State != BatchPaused {
		return false
	}
	b.State = BatchRunning
	b.Reason = ""
	b.ExcusedFailures = counts.Failed
	b.Version++
	return true
}

// Abort ends a batch early.
func (b *Batch) Abort() bool {
	if b.State != BatchRunning && b.State != BatchPaused {
		return false
	}
	b.State = BatchAborted
	b.Reason = ""
	b.Version++
	return true
}

// Follow finishes a batch that has no work left, and pauses one that has had too many failures.
func (b *Batch) Follow(counts Counts) {
	failures := counts.Failed - b.ExcusedFailures
	switch {
	case !b.Open():
	case counts.Pending+counts.Running == 0:
		b.FinishedAt = Now()
		b.Reason = ""
		if b.State != BatchAborted {
			b.State = BatchFinished
		}
	case b.MaxFailures > 0 && failures >= b.MaxFailures && counts.Pending > 0:
		b.Pause(fmt.Sprintf("it pauses at %d failures, and has had %d", b.MaxFailures, failures))
	}
}

// MemberState says how far a batch is with one node.
type MemberState string

// The states of a member.
const (
	MemberPending  MemberState = "pending"
	MemberRunning  MemberState = "running"
	MemberFinished MemberState = "finished"
	MemberFailed   MemberState = "failed"
	MemberSkipped  MemberState = "skipped"
)

// MemberStates lists them all.
var MemberStates = []MemberState{MemberPending, MemberRunning, MemberFinished, MemberFailed, MemberSkipped}

// Member is one node of a batch.
type Member struct {
	BatchID    string      `db:"batch_id"`
	Position   int         `db:"position"` // members start in this order
	NodeUUID   string      `db:"node_uuid"`
	NodeName   string      `db:"node_name"`
	Rack       string      `db:"rack"`
	State      MemberState `db:"state"`
	RunID      string      `db:"run_id"`
	Reason     string      `db:"reason"` // why it failed or was skipped
	StartedAt  Time        `db:"started_at"`
	FinishedAt Time        `db:"finished_at"`
}

// Label is the node's name when the batch began, or else its UUID.
func (m Member) Label() string { return cmp.Or(m.NodeName, m.NodeUUID) }

// EndedBy returns a running member as its ended run leaves it. The zero Run is one that was deleted.
func (m Member) EndedBy(r Run) Member {
	m.FinishedAt = cmp.Or(r.FinishedAt, Now())
	m.Reason = r.Error
	switch {
	case !r.Exists():
		m.State = MemberSkipped
		m.Reason = "it was deleted"
	case r.Outcome == Superseded:
		m.State = MemberSkipped
	case r.State == Errored:
		m.State = MemberFailed
	default:
		m.State = MemberFinished
	}
	return m
}

// Counts are a batch's members by state.
type Counts struct {
	Total    int `json:"total"`
	Pending  int `json:"pending"`
	Running  int `json:"running"`
	Finished int `json:"finished"`
	Failed   int `json:"failed"`
	Skipped  int `json:"skipped"`
}

// Add counts more members.
func (c *Counts) Add(state MemberState, members int) {
	c.Total += members
	switch state {
	case MemberPending:
		c.Pending += members
	case MemberRunning:
		c.Running += members
	case MemberFinished:
		c.Finished += members
	case MemberFailed:
		c.Failed += members
	case MemberSkipped:
		c.Skipped += members
	}
}
