package acceptance

import (
	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// Expectations are the files of one revision. Nil expects nothing.
type Expectations struct{}

// IsFile reports whether Parse reads a file of this name.
func IsFile(name string) bool { return false }

// Parse reads the files for which IsFile is true, given their bytes by name.
func Parse(files map[string]string) (*Expectations, error) { return nil, nil }

// Digest changes whenever a file does. It is "" if there are none.
func (e *Expectations) Digest() string { return "" }

// Empty reports whether there are no files.
func (e *Expectations) Empty() bool { return true }

// Subject is a node to judge.
type Subject struct {
	Row      summary.Row
	Hardware Hardware
}

// Result is how a node differs from what is expected of it.
type Result struct {
	Findings    []finding.Finding
	NotMeasured []finding.Gap
	Files       []string // that apply to the node
}

// Judge compares a node with every file that applies to it.
func (e *Expectations) Judge(s Subject) Result { return Result{} }

// NameSwaps returns a node's findings, with both ends named where two cables have each other's port.
func NameSwaps(node string, findings []finding.Finding, findingsOf func(node string) []finding.Finding) []finding.Finding {
	return findings
}

// Cause says in words what a check of this package found, and what to do about it.
func Cause(check finding.Check) (title, todo string, ok bool) { return "", "", false }

// Unmatched warns of files that select no node, and of planned cables whose node does not exist.
func (e *Expectations) Unmatched(rows []summary.Row) []string { return nil }

// PlannedCable is a cable of a node, as a plan has it.
type PlannedCable struct {
	NIC    string `json:"nic"` // a name, a MAC or a slot
	Switch string `json:"switch"`
	Port   string `json:"port"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// PlannedCables returns the cables that the plans give to a node.
func (e *Expectations) PlannedCables(row summary.Row) []PlannedCable { return nil }

// From writes a file that expects a server's hardware of all nodes of its model.
func From(row summary.Row, h Hardware) (string, error) { return "", nil }
