package production_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

var batchSize = flag.Int("batch", 60, "simulated servers in the batch that outlives every process")

// watchedBatch is a batch of simulated servers, beside others that it must not touch.
type watchedBatch struct {
	Service
	id               string
	atOnce           int
	selected, others []*sim.Server
}

func startWatchedBatch(s Service, servers []*sim.Server, atOnce int) watchedBatch {
	b := watchedBatch{Service: s, atOnce: atOnce}
	for i, server := range servers {
		n := server.Node()
		n.Extra["rack"] = fmt.Sprint("R", i%11)
		s.Enrol(n, server.Ports()[0].Address)
		if i%11 == 0 {
			b.others = append(b.others, server)
		} else {
			b.selected = append(b.selected, server)
		}
	}
	b.id = s.StartBatch("--where", "rack=R*", "--where", "rack!=R0", "--at-once", strconv.Itoa(atOnce))
	return b
}

// awaitFinished gives up only when the batch makes no progress.
func (b watchedBatch) awaitFinished(count int) {
	for done := 0; done < count; {
		before := done
		Eventually(b.T, fmt.Sprintf("more than %d of the batch to end", done), func() bool {
			counts := b.Batch(b.id).Counts
			done = counts.Total - counts.Pending - counts.Running
			return done > before
		})
	}
}

// verify goes by what the servers have seen.
func (b watchedBatch) verify() {
	t := b.T
	b.awaitFinished(len(b.selected))
	Eventually(t, "the batch to finish", func() bool { return b.Batch(b.id).State == run.BatchFinished })
	if details := b.Batch(b.id); details.Finished != len(b.selected) {
		t.Errorf("the batch: %+v", details)
	}
	type change struct {
		at   time.Time
		busy int
	}
	var changes []change
	for _, server := range b.selected {
		writes := server.Writes()
		if server.Boots() != 1 || len(server.PowerOnTimes()) != 1 || server.Power() != node.PowerOff {
			t.Fatalf("%s booted %d times, and is in %s: %v", server.Node().Name, server.Boots(), server.Power(), writes)
		}
		changes = append(changes, change{writes[0].At, 1}, change{writes[len(writes)-1].At, -1})
	}
	slices.SortFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	busy, most := 0, 0
	for _, c := range changes {
		busy += c.busy
		most = max(most, busy)
	}
	if most > b.atOnce {
		t.Errorf("%d servers were worked on at once, want at most %d", most, b.atOnce)
	}
	for _, server := range b.others {
		if writes := server.Writes(); len(writes) > 0 {
			t.Errorf("%s is not in the batch, and took %v", server.Node().Name, writes)
		}
	}
	t.Logf("a batch of %d had at most %d under way, and left %d others alone", len(b.selected), most, len(b.others))
}

func TestABatchOutlivesEveryProcess(t *testing.T) {
	top := StartTopology(t, chaosSettings...)
	servers := top.Simulate(sim.Options{Count: *batchSize * 11 / 10, BootTime: 200 * time.Millisecond, BootSpread: time.Second})
	b := startWatchedBatch(top.Service, servers, min(50, *batchSize/4))
	b.awaitFinished(*batchSize / 4)

	members := slices.Concat([]*Member{top.Temporal}, top.APIs[:], top.Workers[:], []*Member{top.HAProxy})
	for _, member := range members {
		member.Kill()
	}
	check(t, top.Postgres.Crash())
	check(t, top.Postgres.Start())
	for _, member := range members {
		member.Revive()
	}
	if counts := b.Batch(b.id).Counts; counts.Pending == 0 {
		t.Fatalf("the kills came too late: %+v", counts)
	}
	b.verify()
}
