//go:build linux

package shorttest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/health"
)

// fewCPUs keeps the tests small on a large machine.
func fewCPUs(t *testing.T) []int {
	cpus, err := usableCPUs()
	if err != nil {
		t.Fatal(err)
	}
	return cpus[:min(len(cpus), 2)]
}

func TestAHealthyProcessorGetsTheKnownAnswers(t *testing.T) {
	cpus := fewCPUs(t)
	result, err := cpuTest{cpus: cpus, newRound: newRound}.run(t.Context(), 20*time.Millisecond)
	if err != nil || result.Threads != len(cpus) || result.Wrong != nil || result.RoundsPerSecond <= 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// faultyOn spoils the rounds of the thread that is pinned to one CPU.
func faultyOn(cpu int, spoil func(*answers)) func() (func() answers, error) {
	return func() (func() answers, error) {
		pinnedTo, err := usableCPUs()
		return func() answers {
			got := rightAnswers
			if slices.Equal(pinnedTo, []int{cpu}) {
				spoil(&got)
			}
			return got
		}, err
	}
}

func TestAWrongAnswerNamesItsThread(t *testing.T) {
	cpus := fewCPUs(t)
	faulty := cpus[len(cpus)-1]
	for name, spoil := range map[string]func(*answers){
		"integer": func(a *answers) { a.integer ^= 1 },
		"float":   func(a *answers) { a.float ^= 1 },
		"vector":  func(a *answers) { a.vector ^= 1 << 63 },
	} {
		t.Run(name, func(t *testing.T) {
			result, err := cpuTest{cpus: cpus, newRound: faultyOn(faulty, spoil)}.run(t.Context(), 0)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]health.WrongAnswer{{CPU: faulty, Socket: socketOf(faulty), Rounds: 1}}, result.Wrong); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAPanicOnAThreadIsAnError(t *testing.T) {
	cpus := fewCPUs(t)
	_, err := cpuTest{cpus: cpus, newRound: faultyOn(cpus[0], func(*answers) { panic("a bug") })}.run(t.Context(), 0)
	if err == nil || err.Error() != "the test panicked: a bug" {
		t.Errorf("got %v", err)
	}
}

func TestWrongAnswersOutliveAPanic(t *testing.T) {
	cpus := fewCPUs(t)[:1]
	rounds := 0
	result, err := cpuTest{cpus: cpus, newRound: faultyOn(cpus[0], func(a *answers) {
		if rounds++; rounds > 3 {
			panic("an illegal instruction")
		}
		a.integer++
	})}.run(t.Context(), time.Hour)
	if err != nil || len(result.Wrong) != 1 || result.Wrong[0].Rounds != 3 || result.RoundsPerSecond != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTheCPUTestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := (cpuTest{cpus: fewCPUs(t), newRound: newRound}).run(ctx, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRound(b *testing.B) {
	round, err := newRound()
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		round()
	}
}
