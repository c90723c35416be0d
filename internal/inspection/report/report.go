// Package report sums up the verdicts of a selection: totals by rack and by cause, then what to do about each node.
package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/maruel/natural"

	"muster/internal/hardware/acceptance"
	"muster/internal/inspection/verdicts"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/run"
)

// Report is the answer to "which servers go back?".
type Report struct {
	MadeAt    time.Time `json:"made_at"`
	Selection string    `json:"selection"`
	Revision  string    `json:"revision"` // of the policies and expectations
	// ForVendor says that Nodes and Causes have only what is the vendor's to mend. The totals are still of the whole selection.
	ForVendor bool    `json:"rma"`
	Totals    Totals  `json:"totals"`
	Racks     []Rack  `json:"racks"`
	Causes    []Cause `json:"causes"`
	Nodes     []Node  `json:"nodes"`
	// Warnings name expectations that no node meets, which would otherwise pass in silence.
	Warnings []string `json:"warnings"`
}

// Totals counts nodes by their verdicts.
type Totals struct {
	Nodes   int `json:"nodes"`
	Pass    int `json:"pass"`
	Warn    int `json:"warn"`
	Fail    int `json:"fail"`
	Unknown int `json:"unknown"`
}

func (t *Totals) add(verdict summary.Verdict) {
	t.Nodes++
	switch verdict {
	case summary.Pass:
		t.Pass++
	case summary.Warn:
		t.Warn++
	case summary.Fail:
		t.Fail++
	default:
		t.Unknown++
	}
}

// Rack has the totals of the nodes with one extra.rack, which may be empty.
type Rack struct {
	Rack string `json:"rack"`
	Totals
}

// Node is one node with what to do about it.
type Node struct {
	UUID    string          `json:"uuid"`
	Name    string          `json:"name"`
	Rack    string          `json:"rack"`
	Maker   string          `json:"maker"`
	Model   string          `json:"model"`
	Serial  string          `json:"serial"` // as found, or else as the sheet has it
	State   run.State       `json:"state"`  // of its latest run; empty if it has had none
	Verdict summary.Verdict `json:"verdict"`

	ProvisionState node.ProvisionState `json:"provision_state"`
	Maintenance    bool                `json:"maintenance"`
	// Findings has the accepted ones too.
	Findings    []Finding     `json:"findings"`
	NotMeasured []finding.Gap `json:"not_measured"`
}

// Label is the node's name, or else its UUID.
func (n Node) Label() string { return cmp.Or(n.Name, n.UUID) }

// NeedsAttention reports whether there is anything to say of the node but that it passes.
func (n Node) NeedsAttention() bool { return n.Verdict != summary.Pass || len(n.Findings) > 0 }

// Finding is a finding with its cause in words, and what to do.
type Finding struct {
	finding.Finding
	Cause  string `json:"cause"`
	Action string `json:"action"`
	// ForVendor says that it is the vendor's to mend, unless it is accepted.
	ForVendor bool `json:"rma"`
}

// Request asks for a report.
type Request struct {
	selection.Request
	// Cause keeps only the nodes that are counted under it.
	Cause     string `json:"cause,omitempty"`
	ForVendor bool   `json:"rma,omitempty"`
}

// Service makes reports.
type Service struct{ Verdicts *verdicts.Service }

// Report judges the selected nodes by what is in force now.
func (s Service) Report(ctx context.Context, req Request) (Report, error) {
	if _, err := selection.Parse(req.Request); err != nil {
		return Report{}, err
	}
	fleet, err := s.Fleet(ctx)
	if err != nil {
		return Report{}, err
	}
	return fleet.Report(req)
}

// Node returns one node as a report has it, and what it was judged on.
func (s Service) Node(ctx context.Context, ident string) (Node, verdicts.Detail, error) {
	detail, err := s.Verdicts.Node(ctx, ident)
	if err != nil {
		return Node{}, detail, err
	}
	findingsOf := func(label string) []finding.Finding {
		// Without the other node's findings a swap still shows, as a cable in that node's port.
		other, _ := s.Verdicts.Node(ctx, label)
		return other.Record.Findings()
	}
	return nodeOf(detail.Row, detail.Record, findingsOf), detail, nil
}

func nodeOf(row summary.Row, record finding.Record, findingsOf func(label string) []finding.Finding) Node {
	n := Node{
		UUID: row.UUID, Name: row.Name, Rack: row.Extra.Rack(), Maker: row.Maker, Model: row.Model, Serial: row.Serial,
		ProvisionState: row.ProvisionState, Maintenance: row.Maintenance,
		State: row.State, Verdict: row.Verdict, Findings: []Finding{}, NotMeasured: record.NotMeasured(),
	}
	if n.Serial == "" {
		n.Serial = cmp.Or(row.Extra.Values("serial")...)
	}
	for _, f := range acceptance.NameSwaps(row.Label(), record.Findings(), findingsOf) {
		n.Findings = append(n.Findings, explain(f))
	}
	if n.Verdict == summary.Unknown && len(n.NotMeasured) == 0 {
		n.NotMeasured = []finding.Gap{{Check: finding.CheckInspection, Reason: "no inspection of it has finished"}}
	}
	return n
}

func racksOf(nodes []Node) []Rack {
	racks := []Rack{}
	places := map[string]int{}
	for _, n := range nodes {
		place, isKnown := places[n.Rack]
		if !isKnown {
			place = len(racks)
			places[n.Rack] = place
			racks = append(racks, Rack{Rack: n.Rack})
		}
		racks[place].add(n.Verdict)
	}
	slices.SortFunc(racks, func(a, b Rack) int { return natural.Compare(a.Rack, b.Rack) })
	return racks
}

// OnlyVendors returns the report with only what is the vendor's to mend.
func (r Report) OnlyVendors() Report {
	nodes := []Node{}
	for _, n := range r.Nodes {
		n.Findings = slices.DeleteFunc(slices.Clone(n.Findings), func(f Finding) bool { return !f.ForVendor || f.Accepted != nil })
		n.NotMeasured = []finding.Gap{}
		if len(n.Findings) > 0 {
			nodes = append(nodes, n)
		}
	}
	r.ForVendor = true
	r.Nodes = nodes
	r.Causes = causesOf(nodes)
	return r
}
