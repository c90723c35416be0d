package run

import (
	"fmt"
	"strings"
	"time"
)

// Testing is the tests that a run asks for, and how far its machine has got. The run is waiting meanwhile.
type Testing struct {
	RunID   string `db:"run_id"`
	Tests   string `db:"tests"`   // their names in order, with commas
	Seconds int    `db:"seconds"` // for each

	BeganAt Time   `db:"began_at"` // when the ramdisk was told
	Digest  string `db:"digest"`   // of the report by which it asked
	Test    string `db:"test"`     // the one that it is in
	Percent int    `db:"percent"`  // of that test
}

// StepTests is the timeline step of the tests.
const StepTests = "tests"

// Names lists the tests.
func (t Testing) Names() []string {
	return strings.FieldsFunc(t.Tests, func(r rune) bool { return r == ',' })
}

// Began reports whether the ramdisk has been told to test.
func (t Testing) Began() bool { return t.BeganAt != 0 }

// Duration is how long the tests should take together.
func (t Testing) Duration() time.Duration {
	return time.Duration(len(t.Names())*t.Seconds) * time.Second
}

// LatestEnd is when the tests must be over, even if the ramdisk still reports progress.
// A test ends the piece of work that it is in, and the machine is read again afterwards.
func (t Testing) LatestEnd() Time { return t.BeganAt.Add(t.Duration()*3/2 + 10*time.Minute) }

// Where says which test the machine is in.
func (t Testing) Where() string { return fmt.Sprintf("the %s test, %d%% done", t.Test, t.Percent) }

// HearFromTests moves a waiting run's deadline to when its ramdisk must next have been heard from.
func (r *Run) HearFromTests(t Testing, silence time.Duration) bool {
	if r.Decided() || r.State != Waiting {
		return false
	}
	deadline := min(Now().Add(silence), t.LatestEnd())
	if deadline < r.Deadline {
		r.Version++ // The workflow sleeps until the old one.
	}
	r.Deadline = deadline
	return true
}
