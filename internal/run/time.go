package run

import (
	"sync/atomic"
	"time"
)

// Time is microseconds since 1970, which both databases store and order alike. Zero is "not yet".
type Time int64

var lastNow atomic.Int64

// Now never returns the same time twice, so that times order what one process did.
func Now() Time {
	for {
		last := lastNow.Load()
		if now := max(time.Now().UnixMicro(), last+1); lastNow.CompareAndSwap(last, now) {
			return Time(now)
		}
	}
}

// At converts from Go's time.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Time converts to Go's time, in UTC.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Microsecond }
