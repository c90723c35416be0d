package outbox

import (
	"strconv"
	"strings"
	"testing"

	"muster/internal/run"
)

func TestAScanTakesOverOnlyWhatNobodySeemsToDeliver(t *testing.T) {
	// "a1" is version 1 of run a. Each scan gives what it finds, and what it must take.
	for name, scans := range map[string][][2]string{
		"a process that starts takes what it had left": {{"a1 b2", "a1 b2"}},
		"a change gets one period":                     {{"", ""}, {"a1 b2", ""}, {"a1 b2", "a1 b2"}, {"a1 b2", "a1 b2"}},
		"a newer change gets its own":                  {{"", ""}, {"a1", ""}, {"a2", ""}, {"a2", "a2"}},
		"new runs are left while their queue moves":    {{"", ""}, {"a1 b1 c1", ""}, {"b1 c1", ""}, {"c1", ""}, {"c1", "c1"}},
		"reports and aborts are not":                   {{"", ""}, {"a1 b1 c2", ""}, {"b1 c2", "c2"}},
		"delivered reports do not hide a stuck start":  {{"", ""}, {"a1 b2", ""}, {"a1 c2", "a1"}},
	} {
		var left takeover
		for i, scan := range scans {
			var found []run.Change
			for word := range strings.FieldsSeq(scan[0]) {
				found = append(found, run.Change{RunID: word[:1], Version: int(word[1] - '0')})
			}
			var taken []string
			for _, change := range left.due(found) {
				taken = append(taken, change.RunID+strconv.Itoa(change.Version))
			}
			if got := strings.Join(taken, " "); got != scan[1] {
				t.Errorf("%s: scan %d took %q, want %q", name, i+1, got, scan[1])
			}
		}
	}
}
