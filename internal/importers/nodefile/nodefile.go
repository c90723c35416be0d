// Package nodefile reads lists of nodes to enrol: Ironic's YAML or JSON node file,
// or a CSV file as spreadsheets save it.
package nodefile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Entry is one node of a file.
type Entry struct {
	Where string      `json:"where"` // such as "row 7"
	Node  node.Node   `json:"node"`
	Ports []node.Port `json:"ports,omitempty"`
}

var looksStructured = regexp.MustCompile(`\A\s*[\[{]|(?m)^(---|nodes:|chassis:|- +\w+:)`)

// Read returns every node of a file, or an error with one line for each bad row.
// The name's extension tells the format; without a known one, the content does.
func Read(name string, data []byte) ([]Entry, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	read := readCSV
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv":
	case ".yaml", ".yml", ".json":
		read = readStructured
	default:
		if looksStructured.MatchString(text) {
			read = readStructured
		}
	}
	var bad Problems
	entries, err := read(text, &bad)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if len(entries) == 0 && len(bad) == 0 {
		return nil, fault.Invalid.Errorf("the file lists no nodes")
	}
	bad = append(bad, Check(entries)...)
	if len(bad) > 0 {
		return nil, bad.Err()
	}
	return entries, nil
}

// Problems collects what is wrong with rows, so that all can be mended in one go.
type Problems []string

// Add records a row's error, if it has one.
func (p *Problems) Add(where string, err error) {
	if err != nil {
		*p = append(*p, where+": "+err.Error())
	}
}

// Err returns the first problems as one fault.Invalid, or nil.
func (p Problems) Err() error {
	const shown = 20
	switch {
	case len(p) == 0:
		return nil
	case len(p) > shown:
		p = append(p[:shown:shown], fmt.Sprintf("and %d more", len(p)-shown))
	}
	return fault.Invalid.Errorf("%s", strings.Join(p, "\n"))
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// decodeText returns UTF-8 with plain line ends, from whatever a spreadsheet or an editor saved.
func decodeText(data []byte) (string, error) {
	var from encoding.Encoding
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("the file is a workbook or an archive; save the sheet as CSV")
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || len(data) > 1 && data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")) || len(data) > 1 && data[0] == 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case utf8.Valid(data):
		from = encoding.Nop
	default:
		from = charmap.Windows1252
	}
	data, err := from.NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("the file is not text; give YAML, JSON or CSV")
	}
	return strings.TrimRight(lineEnds.Replace(string(data)), "\x1a"), nil
}
