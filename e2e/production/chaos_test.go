// Package production_test runs Muster as separate processes on PostgreSQL, and breaks them.
package production_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

var (
	serverCount = flag.Int("servers", 48, "simulated servers in a chaos run")
	seed        = flag.Uint64("seed", 1, "fixes the order and the timing of the faults")
)

type blow struct {
	name   string
	strike func()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChaos(t *testing.T) {
	top := StartTopology(t, "log.level=warn", "policies.source=examples")
	members := map[string]*Member{"api 1": top.APIs[0], "api 2": top.APIs[1], "worker 1": top.Workers[0], "worker 2": top.Workers[1], "Temporal": top.Temporal, "HAProxy": top.HAProxy}
	blows := []blow{{"crash PostgreSQL", func() {
		check(t, top.Postgres.Crash())
		time.Sleep(2 * time.Second)
		check(t, top.Postgres.Start())
	}}}
	for name, member := range members {
		if member != top.HAProxy {
			blows = append(blows, blow{"kill -9 " + name, func() { member.Kill(); member.Revive() }})
		}
		blows = append(blows, blow{"roll " + name, func() {
			if status := member.Terminate(); status != 0 && member != top.HAProxy {
				t.Errorf("%s exited with %d on SIGTERM", name, status)
			}
			member.Revive()
		}})
	}
	inspectUnder(t, top.Service, blows)
}

func TestChaosInOneProcess(t *testing.T) {
	d := StartDev(t, "log.level=warn", "policies.source=examples")
	inspectUnder(t, d.Service, slices.Repeat([]blow{{"kill -9 muster dev", d.Restart}}, 4))
}

// inspectUnder starts a wave of servers around each blow, so that each finds runs in every state (F29).
func inspectUnder(t *testing.T, s Service, blows []blow) {
	random := rand.New(rand.NewPCG(*seed, 0))
	slices.SortFunc(blows, func(a, b blow) int { return slices.Compare([]byte(a.name), []byte(b.name)) })
	random.Shuffle(len(blows), func(i, j int) { blows[i], blows[j] = blows[j], blows[i] })
	servers := s.Simulate(sim.Options{Count: *serverCount, BootTime: 100 * time.Millisecond, BootSpread: 2 * time.Second})
	for _, server := range servers {
		s.EnrolServer(server)
		server.SetPowerDelay(time.Duration(random.IntN(700)) * time.Millisecond)
		if random.IntN(4) == 0 {
			server.SetPower(true) // so that the run must switch it off first
		}
	}

	var starts sync.WaitGroup
	for i, blow := range blows {
		for _, server := range servers[i*len(servers)/len(blows) : (i+1)*len(servers)/len(blows)] {
			pause := time.Duration(random.IntN(2500)) * time.Millisecond
			starts.Go(func() { time.Sleep(pause); beginOnce(t, s, server.Node().Name) })
		}
		time.Sleep(time.Duration(1500+random.IntN(1000)) * time.Millisecond)
		t.Logf("seed %d: %s, with %s", *seed, blow.name, openRuns(s))
		blow.strike()
	}
	starts.Wait()
	Eventually(t, "every run to end", func() bool { return openRuns(s) == "map[]" })

	for _, server := range servers {
		name := server.Node().Name
		s.Await(name, run.Finished)
		stored, err := inventory.Parse(s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+name+"/data", nil).Body)
		check(t, err)
		sent, err := inventory.Parse(server.Report())
		check(t, err)
		if got, want := stored.Inventory.SystemVendor.SerialNumber, sent.Inventory.SystemVendor.SerialNumber; got != want || len(s.Ports(name)) != len(sent.MACs()) {
			t.Errorf("%s has the data of %s and %d ports, want %s and %d", name, got, len(s.Ports(name)), want, len(sent.MACs()))
		}
		if server.Boots() != 1 || server.Power() != node.PowerOff {
			t.Errorf("%s booted %d times and is in %s: %+v", name, server.Boots(), server.Power(), s.Timeline(name).Events)
		}
	}
	t.Logf("%d servers finished with their own data, booted once, and are off", len(servers))
}

// beginOnce starts an inspection as a careful client would: a start whose reply was lost may have been taken.
func beginOnce(t *testing.T, s Service, name string) {
	url := s.Introspection + "/v1/introspection/" + name
	for giveUp := time.Now().Add(Patience); time.Now().Before(giveUp); time.Sleep(200 * time.Millisecond) {
		status, err := Try(http.MethodGet, url, nil)
		if err == nil && status.Status == http.StatusOK {
			return
		}
		if err == nil && status.Status == http.StatusNotFound {
			if start, err := Try(http.MethodPost, url, nil); err == nil && start.Status == http.StatusAccepted {
				return // from here on, the run must not be lost
			}
		}
	}
	t.Errorf("%s could not be started", name)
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
