// Package fence keeps a write to another system from being sent on an old reading.
//
// A process can stall for minutes between deciding on a write and sending it, and a BMC
// has no conditional write that would refuse it then. So the caller gives Guard a function
// that reads whether the write is still allowed, and whatever sends the write calls Check
// at the last moment.
package fence

import (
	"context"
	"errors"
	"sync"
	"time"

	"muster/internal/platform/fault"
)

const (
	// Fresh is the age up to which a reading is not made again.
	Fresh = time.Second
	// MaxAge is the age past which no write rests on a reading. Only a reading that is itself slow gets older than Fresh.
	MaxAge = 10 * time.Second
)

// ErrStale means that the reading was too slow for a write to rest on it.
var ErrStale = errors.New("nothing was sent, as reading the node's state took longer than " + MaxAge.String())

type fence struct {
	read func(context.Context) error

	mu      sync.Mutex
	readAt  time.Time // when the last reading began
	refusal error     // of the last reading
}

type contextKey struct{}

// Guard calls read, and then work with a context in which Check calls read again.
// If work fails after read has refused, it returns read's error, however work has wrapped it.
func Guard(ctx context.Context, read, work func(context.Context) error) error {
	f := &fence{read: read}
	if err := f.check(ctx, 0); err != nil {
		return err
	}
	err := work(context.WithValue(ctx, contextKey{}, f))
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && f.refusal != nil {
		return f.refusal
	}
	return err
}

// Check makes a new reading, and returns nil if a write may be sent now. Outside Guard it allows every write.
func Check(ctx context.Context) error { return checkIn(ctx, 0) }

// Recheck is Check for the later parts of one write, such as a datagram that is sent again.
// It makes a new reading only if the last one is no longer fresh.
func Recheck(ctx context.Context) error { return checkIn(ctx, Fresh) }

func checkIn(ctx context.Context, reuse time.Duration) error {
	f, guarded := ctx.Value(contextKey{}).(*fence)
	if !guarded {
		return nil
	}
	return f.check(ctx, reuse)
}

func (f *fence) check(ctx context.Context, reuse time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal == nil && Age(f.readAt) < reuse {
		return nil
	}
	// A reading that comes back late may have waited out a stall, so it is made once more.
	for range 2 {
		f.readAt = time.Now()
		f.refusal = f.read(ctx)
		if f.refusal != nil || Age(f.readAt) <= Fresh {
			return f.refusal
		}
	}
	if Age(f.readAt) > MaxAge {
		f.refusal = fault.Ours(ErrStale)
	}
	return f.refusal
}

// Age is time.Since by both clocks, whichever says more. The monotonic one stands still while a virtual machine is suspended.
func Age(t time.Time) time.Duration {
	now := time.Now()
	return max(now.Sub(t), now.Round(0).Sub(t.Round(0)))
}
