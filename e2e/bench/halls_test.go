package bench_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/store"
)

// A large fleet is made of halls. Each holds the same simulated servers under names and identifiers of its own, so
// a question about hall 0 has the same answer in a fleet of any size.

const (
	hallSize = 10_000
	// Every troubledEvery-th node of hall 0 is in maintenance, and its last run has failed.
	troubledEvery = 200
)

// installation is PostgreSQL, Temporal, an API and a worker, with a fleet.
type installation struct {
	*Topology
	api, worker *Member
	nodes       int
	marker      string // the UUID of a node in the middle of hall 0
}

func startWithHalls(b *testing.B, servers []*sim.Server, halls int) installation {
	top := StartBackends(b, "log.level=warn", "retention.max_age=24h", "retention.period=24h")
	top.Muster("migrate").OK(b)
	storeHalls(b, top, servers, halls)
	return serve(b, top, halls)
}

func serve(b *testing.B, top *Topology, halls int) installation {
	introspection, baremetal, health := FreeAddress(b), FreeAddress(b), FreeAddress(b)
	top.Service = Service{T: b, Introspection: "http://" + introspection, Baremetal: "http://" + baremetal}
	in := installation{
		Topology: top,
		nodes:    halls * hallSize,
		api:      top.StartRole("api", top.Introspection, "api.introspection_listen="+introspection, "api.baremetal_listen="+baremetal),
		worker:   top.StartRole("worker", "http://"+health, "api.health_listen="+health),
	}
	for _, member := range []*Member{in.api, in.worker} {
		AwaitReady(b, member.Process, member.URL)
	}
	in.marker = in.Node("h0-05000").UUID
	return in
}

// storeHalls writes straight into the database, which is far quicker than running the workflows.
func storeHalls(b *testing.B, top *Topology, servers []*sim.Server, halls int) {
	db := top.Store()
	writers, ctx := errgroup.WithContext(b.Context())
	writers.SetLimit(4)
	for hall := range halls {
		for first := 0; first < hallSize; first += troubledEvery {
			writers.Go(func() error {
				return db.Atomically(ctx, func(tx *store.Store) error {
					for i := first; i < first+troubledEvery; i++ {
						if err := storeServer(ctx, tx, servers[i], hall, i+1); err != nil {
							return err
						}
					}
					return nil
				})
			})
		}
	}
	check(b, writers.Wait())
	top.SQL("VACUUM ANALYZE") // as autovacuum would have, while the fleet grew
}

func hallMAC(hall, number, nic int) string {
	return fmt.Sprintf("52:54:6%d:%02x:%02x:%02x", hall, number>>8, number&0xff, nic)
}

// storeServer gives a node four ports, an inventory, and an earlier run that retention is to remove.
func storeServer(ctx context.Context, tx *store.Store, server *sim.Server, hall, number int) error {
	isTroubled := hall == 0 && number%troubledEvery == 0
	n := server.Node()
	n.Name = fmt.Sprintf("h%d-%05d", hall, number)
	n.DriverInfo["redfish_address"] = "https://" + n.Name + ".bmc.example"
	n.Extra = jsondoc.Object{"rack": fmt.Sprintf("H%dR%d", hall, number/20), "slot": jsondoc.Int(number % 20)}
	n.Maintenance = isTroubled
	var ports []node.Port
	for nic := 1; nic <= 4; nic++ {
		ports = append(ports, node.Port{Address: hallMAC(hall, number, nic), PXEEnabled: nic == 1})
	}
	n, err := (&builtin.Registry{Store: tx}).CreateMachine(ctx, n, ports)
	if err != nil {
		return err
	}
	expired, err := tx.AddRun(ctx, abortedRun(n, run.Now().Add(-48*time.Hour)), run.Run{}, nil)
	if err != nil {
		return err
	}
	if err := StoreInspection(ctx, tx, n, expired, reportIn(hall, server)); err != nil || !isTroubled {
		return err
	}
	last, err := tx.LatestRun(ctx, n.UUID)
	if err != nil {
		return err
	}
	_, err = tx.AddRun(ctx, abortedRun(n, run.Now()), last, nil)
	return err
}

func abortedRun(n node.Node, at run.Time) run.Run {
	return run.Run{
		ID: uuid.NewString(), NodeUUID: n.UUID, NodeName: n.Name, Kind: run.Inspection,
		State: run.Errored, Outcome: run.Aborted, Error: run.AbortedText, StartedAt: at, FinishedAt: at,
	}
}

// reportIn returns a server's report with the hall's MACs, serials, WWNs, addresses and switches.
func reportIn(hall int, server *sim.Server) []byte {
	inHex := func(text string) string { return hex.EncodeToString([]byte(text)) }
	digit := fmt.Sprint(hall)
	return []byte(strings.NewReplacer(slices.Concat(
		[]string{"52:54:5e:", "52:54:6" + digit + ":"},
		[]string{`"SIM0`, `"H` + digit + "S0", `"SIM1`, `"H` + digit + "S1"},
		[]string{"02005e", "02006" + digit},
		[]string{`"sim-`, `"host` + digit + "-"},
		[]string{"198.19.", "240." + digit + "."},
		[]string{"52545f", "52547" + digit, inHex("tor-"), inHex("tor" + digit + "-")},
	)...).Replace(string(server.Report())))
}
