// Package reportmemory bounds the memory that decoded reports take. Work on a report first
// reserves what it will cost, and waits while there is no room.
package reportmemory

import (
	"context"

	"golang.org/x/sync/semaphore"
)

const (
	ordinaryLane = 64 << 20
	costlyLane   = 32 << 20
	// maxOrdinary is well above the 3.7 MiB that our largest real sample costs in processing, with one like it before.
	maxOrdinary = 6 << 20
	// minCost limits the number of small reports too.
	minCost = 256 << 10
)

// Budget has one lane for ordinary reports and one for costly ones, so that a flood
// of the costly does not keep the ordinary waiting. Each lane is first come, first served.
type Budget struct {
	ordinary *semaphore.Weighted
	costly   *semaphore.Weighted
}

// These are shared by the whole process, as its memory is.
var (
	// Processing is for runs.
	Processing = NewBudget()
	// Reading is for requests that read stored reports. They cannot delay a run.
	Reading = NewBudget()
)

// NewBudget returns a budget with nothing reserved.
func NewBudget() *Budget {
	return &Budget{ordinary: semaphore.NewWeighted(ordinaryLane), costly: semaphore.NewWeighted(costlyLane)}
}

// Reserve waits until there is room for cost bytes. What costs more than the costly lane holds has that lane to itself.
// Do not wait for a client, or reserve again, before calling release.
func (b *Budget) Reserve(ctx context.Context, cost int64) (release func(), err error) {
	lane := b.ordinary
	if cost > maxOrdinary {
		lane = b.costly
	}
	cost = min(max(cost, minCost), costlyLane)
	if err := lane.Acquire(ctx, cost); err != nil {
		return nil, err
	}
	return func() { lane.Release(cost) }, nil
}
