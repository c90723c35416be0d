package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// StoreInspections writes what inspecting each enrolled server would leave, which is quicker than running the workflows.
// It puts them in racks of 20.
func (d *Dev) StoreInspections(servers []*sim.Server) {
	b := d.T
	keys, err := os.ReadFile(filepath.Join(d.Dir, "keys"))
	if err != nil {
		b.Fatal(err)
	}
	db := storetest.Open(b, store.SQLiteURL(filepath.Join(d.Dir, "muster.db")), string(keys))
	for batch := range slices.Chunk(servers, 200) {
		err := db.Atomically(b.Context(), func(tx *store.Store) (err error) {
			for _, server := range batch {
				n, placeErr := placeInRack(b.Context(), tx, server)
				err = errors.Join(err, placeErr, StoreInspection(b.Context(), tx, n, run.Run{}, server.Report()))
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

func placeInRack(ctx context.Context, tx *store.Store, server *sim.Server) (node.Node, error) {
	return tx.UpdateNode(ctx, server.Node().Name, func(n *node.Node) error {
		number, err := strconv.Atoi(strings.TrimPrefix(n.Name, "sim-"))
		n.Extra["rack"] = fmt.Sprint("R", number/20)
		n.Extra["slot"] = jsondoc.Int(number % 20)
		return err
	})
}

// StoreInspection writes a finished run with a report, after a node's last run or the zero Run.
func StoreInspection(ctx context.Context, tx *store.Store, n node.Node, last run.Run, body []byte) error {
	parsed, parseErr := inventory.Parse(body)
	r := run.Run{
		ID: uuid.NewString(), NodeUUID: n.UUID, NodeName: n.Name, Kind: run.Inspection, State: run.Finished,
		StartedAt: run.Now(), FinishedAt: run.Now(),
	}
	stored := run.Report{Digest: r.ID, Body: body}
	r.SetReport(stored)
	if err := errors.Join(parseErr, tx.AddReport(ctx, r, stored)); err != nil {
		return err
	}
	_, runErr := tx.AddRun(ctx, r, last, nil)
	_, resultErr := tx.SaveResult(ctx, r.ID, store.Result{
		PluginData: parsed.Extras, Facts: fleet.FactsOf(parsed), Machine: identifier.Of(parsed), Hardware: new(acceptance.Known{}.With(r, parsed)),
	}, nil)
	return errors.Join(runErr, resultErr, tx.MarkApplied(ctx, r.ID, true, nil))
}

// CablingPlan has the first two NICs of each simulated server where they should be.
func CablingPlan(servers []*sim.Server) string {
	var plan strings.Builder
	plan.WriteString("node,nic,switch,port\n")
	for i, server := range servers {
		fmt.Fprintf(&plan, "%s,eno1,tor-a%d,Eth1/%d\n%[1]s,eno2,tor-b%[2]d,Eth1/%[3]d\n", server.Node().Name, i/12+1, i%12+1)
	}
	return plan.String()
}
