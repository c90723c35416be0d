// Package production_test runs Muster as separate processes on PostgreSQL, and breaks them.
package production_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/run"
	"muster/internal/sim"
)

var (
	serverCount = flag.Int("servers", 96, "simulated servers in a chaos run")
	seed        = flag.Uint64("seed", 1, "fixes the order and the timing of the faults")
	only        = flag.String("faults", "", "use only the faults whose names contain this text")
)

// fault is one thing that goes wrong, and is put right before strike returns.
type fault struct {
	name string
	// strike is given the servers whose work is under way.
	strike func(wave []*machine)
}

func always(strike func()) func([]*machine) { return func([]*machine) { strike() } }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var chaosSettings = []string{"log.level=warn", "policies.source=examples", "inspection.repair_period=5s"}

func TestChaos(t *testing.T) {
	top := StartTopology(t, chaosSettings...)
	operateUnder(t, top.Service, faultsOf(t, top))
}

func faultsOf(t testing.TB, top *Topology) []fault {
	faults := []fault{
		{name: "crash PostgreSQL", strike: always(func() {
			check(t, top.Postgres.Crash())
			time.Sleep(2 * time.Second)
			check(t, top.Postgres.Start())
		})},
		{name: "cut the database's connections", strike: always(top.CutDatabaseConnections)},
		{name: "stall the database's connections", strike: always(func() { top.StallDatabaseConnections(12 * time.Second) })},
		{name: "replace Temporal with an empty one", strike: always(top.ReplaceTemporal)},
		{name: "make BMCs slow", strike: slowBMCs},
		{name: "make BMCs answer nonsense", strike: garbleBMCs},
	}
	members := map[string]*Member{"api 1": top.APIs[0], "api 2": top.APIs[1], "worker 1": top.Workers[0], "worker 2": top.Workers[1], "Temporal": top.Temporal, "HAProxy": top.HAProxy}
	for name, member := range members {
		if member != top.HAProxy {
			faults = append(faults, fault{name: "kill -9 " + name, strike: always(func() {
				member.Kill()
				member.Revive()
			})})
		}
		faults = append(faults, fault{name: "roll " + name, strike: always(func() {
			if status := member.Terminate(); status != 0 && member != top.HAProxy {
				t.Errorf("%s exited with %d on SIGTERM", name, status)
			}
			member.Revive()
		})})
	}
	// A worker is frozen until the other has taken over its work, and some of its machines are in service.
	for name, duration := range map[string]time.Duration{"worker 1": 20 * time.Second, "worker 2": 20 * time.Second, "api 1": 6 * time.Second} {
		faults = append(faults, fault{name: "freeze " + name, strike: always(func() { members[name].Freeze(duration) })})
	}
	slices.SortFunc(faults, func(a, b fault) int { return strings.Compare(a.name, b.name) }) // so that a seed fixes their order
	return faults
}

func TestChaosInOneProcess(t *testing.T) {
	d := StartDev(t, chaosSettings...)
	faults := []fault{{name: "freeze muster dev", strike: always(func() { d.Freeze(12 * time.Second) })}}
	faults = append(faults, slices.Repeat([]fault{{name: "kill -9 muster dev", strike: always(d.Restart)}}, 4)...)
	operateUnder(t, d.Service, faults)
}

func slowBMCs(wave []*machine) {
	for _, m := range wave {
		m.SetLatency(2 * time.Second)
		defer m.SetLatency(0)
	}
	time.Sleep(6 * time.Second)
}

func garbleBMCs(wave []*machine) {
	for _, m := range wave {
		m.bmcFailed = true
		m.SetNonsense(true)
		defer m.SetNonsense(false)
	}
	time.Sleep(3 * time.Second)
}

// operateUnder sets to work on a wave of servers around each fault, so that each fault finds runs in every state (F29).
func operateUnder(t *testing.T, s Service, faults []fault) {
	random := rand.New(rand.NewPCG(*seed, 0))
	faults = slices.DeleteFunc(faults, func(f fault) bool { return !strings.Contains(f.name, *only) })
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	var machines []*machine
	// A batch works through further servers meanwhile, slowly enough to meet most faults.
	inBatch := 4 * len(faults)
	servers := s.Simulate(sim.Options{Count: *serverCount + inBatch, BootTime: 100 * time.Millisecond, BootSpread: 2 * time.Second})
	for _, server := range servers[inBatch:] {
		m := newMachine(s, server, tasks, random)
		m.enrol()
		machines = append(machines, m)
	}
	batch := startWatchedBatch(s, servers[:inBatch], 2)

	var operators sync.WaitGroup
	for i, fault := range faults {
		wave := machines[i*len(machines)/len(faults) : (i+1)*len(machines)/len(faults)]
		for _, m := range wave {
			operators.Go(m.operate)
		}
		time.Sleep(time.Duration(1500+random.IntN(1000)) * time.Millisecond)
		t.Logf("seed %d: %s, with %s", *seed, fault.name, openRuns(s))
		fault.strike(wave)
	}
	operators.Wait()
	batch.verify()
	// A run that does not end is reported with its machine.
	for giveUp := time.Now().Add(Patience); openRuns(s) != "map[]" && time.Now().Before(giveUp); {
		time.Sleep(200 * time.Millisecond)
	}

	counts := map[task]int{}
	writes := 0
	for _, m := range machines {
		m.verify()
		counts[m.task]++
		writes += len(m.Writes())
	}
	t.Logf("checked %d servers %v and their %d writes", len(machines), counts, writes)
}

func openRuns(s Service) string {
	reply, err := Try(http.MethodGet, s.Introspection+"/v1/introspection?state=starting,waiting,processing,aborting", nil)
	if err != nil || reply.Status != http.StatusOK {
		return "no answer"
	}
	counts := map[run.State]int{}
	for _, status := range Decode[client.StatusList](s.T, reply.Body).Introspection {
		counts[status.State]++
	}
	return fmt.Sprint(counts)
}
