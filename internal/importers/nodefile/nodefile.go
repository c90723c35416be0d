// Package nodefile reads lists of nodes to enrol: the YAML or JSON of Ironic, TripleO,
// Bifrost or Metal3, or a sheet as a CSV file or an .xlsx workbook. It also writes such lists.
package nodefile

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/textfile"
)

// Entry is one node of a file.
type Entry struct {
	Where string      `json:"where"` // such as "row 7"
	Node  node.Node   `json:"node"`
	Ports []node.Port `json:"ports,omitempty"`
	// Warnings say what may have been misread.
	Warnings []string `json:"warnings,omitempty"`
}

// looksStructured matches JSON, which opens with a bracket, and the lines that only a YAML node file has.
var looksStructured = regexp.MustCompile(`\A\s*[\[{]|(?m)^(---|nodes:|chassis:|apiVersion:|kind:|- +\w+:| +(driver|driver_info|nics):)`)

// Read is ReadWith for a file that needs no options.
func Read(name string, data []byte) ([]Entry, error) { return ReadWith(name, data, Options{}) }

// ReadWith returns every node of a file, or an error with one line for each bad row.
// A workbook shows by its content. For text the name's extension tells the format; without a known one, the content does.
func ReadWith(name string, data []byte, options Options) ([]Entry, error) {
	var problems Problems
	entries, err := readEntries(name, data, options, &problems)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if len(entries) == 0 && len(problems) == 0 {
		return nil, fault.Invalid.Errorf("the file lists no nodes")
	}
	if options.Password != "" {
		problems = append(problems, givePassword(entries, options.Password)...)
	}
	problems = append(problems, Check(entries)...)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return entries, nil
}

func readEntries(name string, data []byte, options Options, problems *Problems) ([]Entry, error) {
	l, err := options.layout()
	if err != nil {
		return nil, err
	}
	if isWorkbook(data) {
		return readWorkbook(data, options.Sheet, l, problems)
	}
	text, err := textfile.Decode(data)
	switch {
	case err != nil:
		return nil, err
	case options.Sheet != "":
		return nil, errors.New("the file is no workbook, so it has no sheet to choose")
	case !isStructured(name, text):
		return readCSV(text, l, problems)
	case len(options.Columns)+len(options.Defaults) > 0:
		return nil, errors.New("the file is YAML or JSON, so it has no columns to map or to give defaults")
	}
	return readStructured(text, problems)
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
