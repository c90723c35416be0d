package harness

import (
	"strconv"
	"testing"

	"muster/internal/testenv/needs"
)

// BurstResult is what e2e/peers/burst prints.
type BurstResult struct {
	Count, Finished int
	Errors          map[string]int
	PerSecond       float64               `json:"per_s"`
	CallbackMS      struct{ P99 float64 } `json:"continue_ms"`
	IronicCalls     map[string]int        `json:"ironic_calls"`
	Counters        map[string]float64
	Processes       map[string]struct {
		CPUSeconds float64 `json:"cpu_s"`
		PeakMB     float64 `json:"rss_peak_mb"`
	}
}

// Burst inspects count nodes at once, and fails unless all finish with their own data and powered off.
func Burst(t testing.TB, s Service, count int, flags ...string) BurstResult {
	t.Helper()
	argv := []string{needs.Program(t, "python3", "python3"), needs.Checkout("e2e", "peers", "burst"), s.Baremetal, s.Introspection, strconv.Itoa(count)}
	argv = append(argv, flags...)
	output := Run(t, nil, argv...).OK(t)
	result := Decode[BurstResult](t, output)
	if result.Finished != count {
		t.Fatalf("%d of %d finished: %v", result.Finished, count, result.Errors)
	}
	return result
}
