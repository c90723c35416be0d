//go:build linux

package shorttest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/hardware/health"
)

type cpuTest struct {
	cpus []int
	// newRound prepares one thread's work. The function that it returns does that work once.
	newRound func() (func() answers, error)
}

func (t cpuTest) run(ctx context.Context, duration time.Duration) (health.CPUResult, error) {
	speeds := make([]float64, len(t.cpus))
	wrong := make([]int64, len(t.cpus))
	err := onEach(t.cpus, func(i int) error {
		round, err := t.newRound()
		if err != nil {
			return err
		}
		began := time.Now()
		for rounds := 1; ctx.Err() == nil; rounds++ {
			if round() != rightAnswers {
				wrong[i]++
			}
			if elapsed := time.Since(began); elapsed >= duration {
				speeds[i] = float64(rounds) / elapsed.Seconds()
				return nil
			}
		}
		return ctx.Err()
	})

	result := health.CPUResult{Threads: len(t.cpus)}
	for i, cpu := range t.cpus {
		if wrong[i] > 0 {
			result.Wrong = append(result.Wrong, health.WrongAnswer{CPU: cpu, Socket: socketOf(cpu), Rounds: wrong[i]})
		}
	}
	if err == nil {
		slices.Sort(speeds)
		result.RoundsPerSecond = speeds[len(speeds)/2]
		return result, nil
	}
	if len(result.Wrong) > 0 {
		return result, nil // A fault stands, though the test was cut short.
	}
	return health.CPUResult{}, err
}

// socketOf returns -1 if the socket is unknown, as the kernel does.
func socketOf(cpu int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu))
	socket, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return -1
	}
	return socket
}
