package processing

import (
	"context"
	"maps"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
	"muster/policies/effect"
)

// FindingStore reads what stands against a node, and what its sheet said of it.
type FindingStore interface {
	JudgedNode(ctx context.Context, nodeUUID string) (store.Judged, acceptance.Known, error)
	SheetMACs(ctx context.Context, nodeUUID string) ([]string, error)
}

// findingInputs is what a run knows of a node's findings before it has judged anything.
type findingInputs struct {
	// standing is what the run's report leaves of the earlier record.
	standing  finding.Record
	hardware  acceptance.Known // with this report's
	sheetMACs []string
}

func (p *Processor) loadFindings(ctx context.Context, r run.Run, report *inventory.Report) (findingInputs, error) {
	judged, known, err := p.store.JudgedNode(ctx, r.NodeUUID)
	if err != nil {
		return findingInputs{}, err
	}
	macs, err := p.store.SheetMACs(ctx, r.NodeUUID)
	return findingInputs{standing: judged.Record.With(finding.DisprovedBy(r)), hardware: known.With(r, report), sheetMACs: macs}, err
}

// askedOf returns what is asked of a node, with its summary as it will be after the run.
func (in findingInputs) askedOf(n node.Node, expectations *acceptance.Expectations) acceptance.Asked {
	row := summary.New(n.UUID).With(n)
	for _, h := range []*acceptance.Hardware{in.hardware.BMC, in.hardware.Ramdisk} {
		if h != nil {
			row = identifier.Machine{Maker: h.Maker, Model: h.Model, Serial: h.Serial}.Describe(row, false)
		}
	}
	return acceptance.Asked{Expectations: expectations, Row: row, SheetMACs: in.sheetMACs}
}

// forPolicies returns input.findings, but for this run's health findings, which the evaluator adds.
func (in findingInputs) forPolicies(groups finding.Groups) []finding.Finding {
	return WithoutPolicies(in.standing.With(groups))
}

// WithoutPolicies lists the findings that a policy may read. Its own would make it judge its last judgement.
func WithoutPolicies(record finding.Record) []finding.Finding {
	own := finding.Groups{}
	for _, source := range run.Sources {
		own[finding.Policies(source)] = finding.Group{}
	}
	return record.With(own).Findings()
}

// policyFindings has a finding for each fail and warn.
func policyFindings(trace policies.Trace) (group finding.Group) {
	severities := map[effect.Kind]finding.Severity{effect.Fail: finding.Fail, effect.Warn: finding.Warn}
	for _, step := range trace.Steps {
		severity, isFinding := severities[step.Kind]
		if isFinding && len(group.Findings) < maxPolicyFindings {
			group.Findings = append(group.Findings, finding.OfPolicy(step.Origin.String(), severity, step.Key))
		}
	}
	return group
}

// maxPolicyFindings keeps a node's record small, as a report reads every node's.
const maxPolicyFindings = 100

func merged(all ...finding.Groups) finding.Groups {
	groups := finding.Groups{}
	for _, some := range all {
		maps.Copy(groups, some)
	}
	return groups
}
