package processing

import (
	"context"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/run"
	"muster/policies"
)

// HealthStore reads what earlier runs measured.
type HealthStore interface {
	TestsOfReport(ctx context.Context, r run.Run) (run.Testing, error)
	Health(ctx context.Context, nodeUUID string) (*health.Record, error)
	PeersOf(ctx context.Context, nodeUUID string, speeds []health.Speed) (health.Peers, error)
}

// Measured returns what a run's report tells of the machine's health.
func Measured(ctx context.Context, db HealthStore, r run.Run, report *inventory.Report) (health.Measured, error) {
	if r.Source() == run.FromBMC {
		return health.OfBMC(report), nil
	}
	testing, err := db.TestsOfReport(ctx, r)
	var asked []health.Test
	for _, name := range testing.Names() {
		asked = append(asked, health.Test(name))
	}
	return health.OfRamdisk(report, asked), err
}

// healthInputs is what a run knows of a node's health before the checks have judged it.
type healthInputs struct {
	measured health.Measured
	earlier  *health.Record // nil if none was ever measured
	// standing is what the run leaves of the earlier record, with its own gaps and speeds.
	standing health.Record
	slow     finding.Group
}

func (p *Processor) loadHealth(ctx context.Context, r run.Run, report *inventory.Report) (in healthInputs, err error) {
	in.measured, err = Measured(ctx, p.store, r, report)
	if err != nil {
		return in, err
	}
	in.earlier, err = p.store.Health(ctx, r.NodeUUID)
	if err != nil {
		return in, err
	}
	if in.earlier != nil {
		in.standing = *in.earlier
	}
	in.standing = in.standing.After(in.measured)
	in.standing.Speeds = append(in.standing.Speeds, health.SpeedsOf(in.measured, report.Inventory)...)
	peers, err := p.store.PeersOf(ctx, r.NodeUUID, in.standing.Speeds)
	in.slow = peers.Yardstick(p.slowPercent).Slow(in.standing.Speeds)
	return in, err
}

// recordAfter returns what is to be stored of the node's health, or nil if there is still nothing to say.
func (in healthInputs) recordAfter(judgement policies.Judgement) *health.Record {
	if !judgement.HealthJudged {
		return in.earlier
	}
	if in.earlier == nil && in.measured.Empty() && !in.measured.AskedForTests() {
		return nil
	}
	return new(in.standing.With(judgement.Findings))
}

// groupsBefore returns the findings that stand before the checks have judged this run's readings.
func (in healthInputs) groupsBefore() finding.Groups {
	return finding.Groups{finding.HealthChecks: {Findings: in.standing.Findings}, finding.Speeds: in.slow}
}

// groupsAfter returns the findings of health. If the checks went wrong, the earlier ones stand.
func (in healthInputs) groupsAfter(judgement policies.Judgement, source run.Source) finding.Groups {
	if !judgement.HealthJudged {
		gap := finding.Gap{Check: "health", Reason: "the checks of health could not be evaluated; the node's timeline says why"}
		return finding.Groups{finding.Tests(source): {NotMeasured: []finding.Gap{gap}}}
	}
	return finding.Groups{
		finding.HealthChecks:  {Findings: in.standing.With(judgement.Findings).Findings},
		finding.Speeds:        in.slow,
		finding.Tests(source): {NotMeasured: in.measured.MissedTests()},
	}
}
