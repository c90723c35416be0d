package run

import "time"

// NoticeType says what has happened.
type NoticeType string

// The types. The values are public.
const (
	RunFinished    NoticeType = "run.finished"
	RunFailed      NoticeType = "run.failed"
	VerdictChanged NoticeType = "verdict.changed"
	BatchHasPaused NoticeType = "batch.paused" // by itself
	BatchEnded     NoticeType = "batch.ended"
)

// NoticeTypes lists them all.
var NoticeTypes = []NoticeType{RunFinished, RunFailed, VerdictChanged, BatchHasPaused, BatchEnded}

// Notice is an event that webhooks tell of. It is their plain form.
type Notice struct {
	ID        string     `json:"id"` // the same in every attempt, and for every receiver
	Type      NoticeType `json:"type"`
	Timestamp time.Time  `json:"timestamp"`
	Data      NoticeData `json:"data"`
}

// NoticeData has the parts that the notice's type is about.
type NoticeData struct {
	Node    *NoticeNode    `json:"node,omitempty"`
	Run     *NoticeRun     `json:"run,omitempty"`
	Verdict *NoticeVerdict `json:"verdict,omitempty"`
	Batch   *NoticeBatch   `json:"batch,omitempty"`
}

// NoticeNode names a node.
type NoticeNode struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`
}

// NoticeRun is the run that has ended, or that changed a verdict.
type NoticeRun struct {
	ID      string  `json:"id"`
	Kind    Kind    `json:"kind"`
	State   State   `json:"state"`
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
}

// NoticeVerdict is a change of verdict.
type NoticeVerdict struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// NoticeBatch is a batch as it was then.
type NoticeBatch struct {
	ID        string     `json:"id"`
	State     BatchState `json:"state"`
	Reason    string     `json:"reason,omitempty"`
	Selection string     `json:"selection"`
	Schedule  string     `json:"schedule,omitempty"`
	Counts
}

// NoticeData describes the run and its node.
func (r Run) NoticeData() NoticeData {
	return NoticeData{
		Node: &NoticeNode{UUID: r.NodeUUID, Name: r.NodeName},
		Run:  &NoticeRun{ID: r.ID, Kind: r.Kind, State: r.State, Outcome: r.Outcome, Error: r.Error},
	}
}

// Delivery is a notice that one receiver has yet to take.
type Delivery struct {
	Receiver  string `db:"receiver"`
	NoticeID  string `db:"notice_id"`
	Notice    string `db:"notice"` // in JSON
	CreatedAt Time   `db:"created_at"`
	Attempts  int    `db:"attempts"`
	DueAt     Time   `db:"due_at"`
}
