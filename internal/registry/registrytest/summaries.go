package registrytest

import (
	"slices"
	"testing"

	"github.com/google/uuid"

	"muster/internal/node/summary"
	"muster/internal/run"
)

func (c *contract) testSummaries(t *testing.T) {
	n := c.addMachine(t, 1).Node
	for _, nodeUUID := range []string{n.UUID, uuid.NewString()} {
		_, err := c.Store.AddRun(t.Context(), run.New(nodeUUID, "", run.Inspection, run.Waiting), run.Run{}, nil)
		must(t, err)
	}
	rows, err := c.Registry.Summaries(t.Context(), []string{"extra", "provision_state", "state"})
	must(t, err)
	all, err := c.Registry.Nodes(t.Context(), "", 1000)
	must(t, err)
	equal(t, "rows, without that of a run whose node is unknown", len(rows), len(all))
	row := rows[slices.IndexFunc(rows, func(row summary.Row) bool { return row.UUID == n.UUID })]
	equal(t, "its row", []any{row.Name, row.Extra.Values("kept"), row.ProvisionState, row.State}, []any{n.Name, []string{"yes"}, n.ProvisionState, run.Waiting})

	for _, unknown := range []int{1, 30} {
		uuids := []string{n.UUID}
		for range unknown {
			uuids = append(uuids, uuid.NewString())
		}
		nodes, err := c.Registry.NodesOf(t.Context(), uuids)
		must(t, err)
		equal(t, "nodes that exist", len(nodes), 1)
		equal(t, "that node", nodes[0], n)
	}
}
