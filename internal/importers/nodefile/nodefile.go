// Package nodefile reads lists of nodes to enrol: the YAML or JSON of Ironic, TripleO,
// Bifrost or Metal3, or a CSV file as spreadsheets save it.
package nodefile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Entry is one node of a file.
type Entry struct {
	Where string      `json:"where"` // such as "row 7"
	Node  node.Node   `json:"node"`
	Ports []node.Port `json:"ports,omitempty"`
}

// looksStructured matches JSON, which opens with a bracket, and the lines that only a YAML node file has.
var looksStructured = regexp.MustCompile(`\A\s*[\[{]|(?m)^(---|nodes:|chassis:|apiVersion:|kind:|- +\w+:| +(driver|driver_info|nics):)`)

// Read returns every node of a file, or an error with one line for each bad row.
// The name's extension tells the format; without a known one, the content does.
func Read(name string, data []byte) ([]Entry, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	read := readCSV
	if isStructured(name, text) {
		read = readStructured
	}
	var problems Problems
	entries, err := read(text, &problems)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if len(entries) == 0 && len(problems) == 0 {
		return nil, fault.Invalid.Errorf("the file lists no nodes")
	}
	problems = append(problems, Check(entries)...)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return entries, nil
}

// isStructured reports whether a file is YAML or JSON rather than CSV.
func isStructured(name, text string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv":
		return false
	case ".yaml", ".yml", ".json":
		return true
	default:
		return looksStructured.MatchString(text)
	}
}

// Problems collects what is wrong with rows, so that the operator can fix them all at once.
type Problems []string

// Add records a row's error, if it has one.
func (p *Problems) Add(where string, err error) {
	if err != nil {
		const longest = 500 // characters, as an error may quote a cell
		*p = append(*p, fmt.Sprintf("%s: %.*s", where, longest, err))
	}
}

// Err returns the first problems as one fault.Invalid, or nil.
func (p Problems) Err() error {
	const maxShown = 20
	if len(p) == 0 {
		return nil
	}
	lines := p
	if len(p) > maxShown {
		lines = slices.Clone(p[:maxShown])
		lines = append(lines, fmt.Sprintf("and %d more", len(p)-maxShown))
	}
	return fault.Invalid.Errorf("%s", strings.Join(lines, "\n"))
}
