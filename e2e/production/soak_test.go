package production_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/sim"
)

var soakSize = flag.Int("inspections", 20_000, "inspections in a soak")

const (
	soakAtOnce = 150
	// calm is the time between two faults, at whose end the processes are measured.
	calm = 15 * time.Second
)

// soakTasks have one inspection each. Nine in ten are left to finish.
var soakTasks = append(slices.Repeat([]task{inspect}, 26), rebootInspect, abort, remove, adopt)

// BenchmarkSoak keeps inspections under way while the faults of TestChaos follow each other, round after round.
// A restart would hide a leak, so only the first API and worker are ever stopped, and the second ones are measured.
func BenchmarkSoak(b *testing.B) {
	top := StartTopology(b, chaosSettings...)
	random := rand.New(rand.NewPCG(*seed, 0))
	faults := slices.DeleteFunc(faultsOf(b, top), func(f fault) bool {
		return strings.HasSuffix(f.name, " 2") && !strings.HasPrefix(f.name, "freeze")
	})
	var machines []*machine
	for _, server := range top.Simulate(sim.Options{Count: *soakSize, BootTime: 100 * time.Millisecond, BootSpread: 2 * time.Second}) {
		machines = append(machines, newMachine(top.Service, server, soakTasks, random))
	}
	forEach(machines, 8, (*machine).enrol)

	began := time.Now()
	s := &soak{underWay: map[*machine]bool{}}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		forEach(machines, soakAtOnce, s.inspect)
	}()
	var samples []sample
	for waitUnless(ended, calm) {
		turn := len(samples) % len(faults)
		if turn == 0 {
			random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		samples = append(samples, sampleOf(top))
		wave, done := s.state()
		fmt.Printf("%5.0f s, %d done, %v: %s\n", time.Since(began).Seconds(), done, samples[len(samples)-1], faults[turn].name)
		faults[turn].strike(wave)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(samples)), "faults")
	b.ReportMetric(time.Since(began).Minutes(), "minutes")
	forEach(machines, 4, (*machine).verify)
	if open := openRuns(top.Service); open != "map[]" {
		b.Errorf("runs are still open: %s", open)
	}
	checkLevel(b, samples)
}

func forEach(machines []*machine, atOnce int, do func(*machine)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, m := range machines {
		group.Go(func() error {
			do(m)
			return nil
		})
	}
	_ = group.Wait() // Nothing returns an error.
}

// waitUnless reports false as soon as the channel is closed.
func waitUnless(ended <-chan struct{}, duration time.Duration) bool {
	select {
	case <-ended:
		return false
	case <-time.After(duration):
		return true
	}
}

// soak knows which machines are being worked on.
type soak struct {
	mu       sync.Mutex
	underWay map[*machine]bool
	done     int
}

// inspect returns when the machine's run has ended. One that is stuck fails the soak after five minutes.
func (s *soak) inspect(m *machine) {
	s.mu.Lock()
	s.underWay[m] = true
	s.mu.Unlock()
	m.operate()
	for giveUp := time.Now().Add(5 * time.Minute); m.task != remove && !m.hasEnded(); time.Sleep(3 * time.Second) {
		if time.Now().After(giveUp) {
			m.t.Errorf("%s (%s) is stuck", m.name, m.task)
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.underWay, m)
	s.done++
}

func (s *soak) state() (underWay []*machine, done int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.underWay)), s.done
}

func (m *machine) hasEnded() bool {
	reply, err := Try(http.MethodGet, m.statusURL(), nil)
	return err == nil && reply.Status == http.StatusOK && Decode[client.Status](m.t, reply.Body).Finished
}

// sample has what a leak would raise, by the benchmark's unit.
type sample map[string]float64

func sampleOf(top *Topology) sample {
	s := sample{"database-connections": float64(top.DatabaseConnections())}
	for role, member := range map[string]*Member{"api": top.APIs[1], "worker": top.Workers[1]} {
		metrics := Expect(top.T, http.StatusOK, http.MethodGet, member.URL+"/metrics", nil).Body
		read := func(name string) float64 {
			value, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(metrics)[1]), 64)
			check(top.T, err)
			return value
		}
		s[role+"-MB"] = math.Round(read("process_resident_memory_bytes") / 1e6)
		s[role+"-goroutines"] = read("go_goroutines")
		s[role+"-files"] = read("process_open_fds") // Each connection is one.
	}
	return s
}

// checkLevel compares the medians of the first and the last quarter. The work under way makes them vary, hence the allowance.
func checkLevel(b *testing.B, samples []sample) {
	quarter := len(samples) / 4
	if quarter == 0 {
		b.Fatalf("%d samples are too few to compare; raise -inspections", len(samples))
	}
	for _, unit := range slices.Sorted(maps.Keys(samples[0])) {
		first, last := medianOf(samples[:quarter], unit), medianOf(samples[len(samples)-quarter:], unit)
		b.ReportMetric(first, unit+"-first")
		b.ReportMetric(last, unit+"-last")
		if last > 1.2*first+10 {
			b.Errorf("%s rose from %.0f in the first quarter to %.0f in the last", unit, first, last)
		}
	}
}

func medianOf(samples []sample, unit string) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s[unit]
	}
	slices.Sort(values)
	return values[len(values)/2]
}
