// Package heap sets the pace of Go's collector.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// KeepMinimum lets the heap grow to a size before it is collected, unless GOGC is set. Go would collect
// whenever the heap has doubled, which for a small heap is several times a second in a burst.
func KeepMinimum(bytes uint64) {
	if os.Getenv("GOGC") == "" {
		setPace(bytes)
	}
}

// setPace runs again after each collection.
func setPace(minimum uint64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64(), minimum))
	// The next collection finds this unreachable. It holds a pointer, so that Go batches it with no other small object.
	runtime.AddCleanup(new(*byte), setPace, minimum)
}

// gcPercent is the growth that takes a live heap to the minimum, between Go's default and five times that.
// A heap that is large already, as while a whole fleet is read, may grow only by half.
func gcPercent(live, minimum uint64) int {
	const large = 256 << 20
	if live > large {
		return 50
	}
	toMinimum := int(100*minimum/max(live, 1<<20)) - 100
	return min(max(toMinimum, 100), 500)
}
