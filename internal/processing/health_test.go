package processing_test

import (
	"strings"
	"testing"

	"muster/internal/hardware/health"
	"muster/internal/inspection/findings"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
	"muster/policies"
	"muster/policies/isolated"
)

func TestFindingsAreStoredAndStandAcrossRuns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		process := func(files policies.Files, keys string) (parts []string) {
			t.Helper()
			set, err := isolated.Compile(ctx, isolated.Source{Files: files}, isolated.Options{})
			must(t, err)
			r := addRun(t, db, strings.TrimSuffix(report("h"), "}")+keys+"}")
			result, _, err := newProcessor(t, db, set).Process(ctx, r, machine())
			must(t, err)
			same(t, "the run's failure", result.Failure, "")
			_, err = db.SaveResult(ctx, r.ID, result, nil)
			must(t, err)
			_, _, err = db.Finish(ctx, r.ID, "")
			must(t, err)
			found, err := findings.Service{Store: db, SlowPercent: 50}.OfNode(ctx, nodeUUID)
			must(t, err)
			if !found.Measured {
				return []string{"not measured"}
			}
			for _, f := range found.Findings {
				parts = append(parts, string(f.Check)+" "+f.Part)
			}
			return parts
		}
		const fullDuplex = `, "health": {"nics": [{"name": "eth0", "duplex": "full"}]}`
		broken := policies.Files{"c.rego": `package checks.site
findings contains 1`}
		same(t, "no readings", process(nil, ""), []string{"not measured"})
		same(t, "faults", process(nil, `, "health": {"nics": [{"name": "eth0", "duplex": "half"}]}, "tests": {"memory": {"errors": 1, "bytes_per_second": 9}}`),
			[]string{"nics eth0", "memory_test memory"})
		same(t, "no readings again", process(nil, ""), []string{"nics eth0", "memory_test memory"})
		same(t, "a broken check", process(broken, fullDuplex), []string{"nics eth0", "memory_test memory"})
		same(t, "the link is mended", process(nil, fullDuplex), []string{"memory_test memory"})

		record, err := db.Health(ctx, nodeUUID)
		must(t, err)
		same(t, "speeds", record.Speeds, []health.Speed{{Check: health.CheckMemoryTest, Part: "memory", Value: 9}})
		peers, err := db.PeersOf(ctx, "another node", record.Speeds)
		must(t, err)
		same(t, "what another node is compared with", peers, health.Peers{"": {9, 9}})
	})
}
