package outbox

import (
	"slices"

	"muster/internal/run"
)

// The process that commits a change also queues it. If every process delivered each row
// that its scan finds, Temporal would refuse as many starts in a burst as it accepts.

// takeover picks, from one scan to the next, the changes that no other process seems to be delivering.
type takeover struct {
	// before has what the last scan found. It is nil until the first.
	before map[run.Change]bool
}

// due keeps, of all that a scan has found undelivered, what the last scan found too. It drops the new runs
// while others of them are being delivered, as their queue may be long. The first scan keeps all.
func (t *takeover) due(undelivered []run.Change) []run.Change {
	before := t.before
	t.before = make(map[run.Change]bool, len(undelivered))
	for _, change := range undelivered {
		t.before[change] = true
	}
	if before == nil {
		return undelivered
	}
	queueMoves := false
	for change := range before {
		if change.IsFirst() && !t.before[change] {
			queueMoves = true
		}
	}
	return slices.DeleteFunc(undelivered, func(change run.Change) bool {
		return !before[change] || change.IsFirst() && queueMoves
	})
}
