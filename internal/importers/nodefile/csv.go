package nodefile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// readCSV reads the rows below the header. Rows are numbered as a spreadsheet shows them.
func readCSV(text string, bad *Problems) ([]Entry, error) {
	table, above, delimiter := findHeader(text)
	if table == "" {
		return nil, errors.New("the file has no header row; it needs one that names the columns, such as name,driver,bmc_address,mac")
	}
	rows := rowReader{Reader: newReader(table, delimiter), offset: above}
	header, where, err := rows.next()
	if err != nil {
		return nil, err
	}
	columns, err := readHeader(header)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	var entries []Entry
	for {
		cells, where, err := rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, err
		case strings.Join(cells, "") == "" || isComment(cells) || slices.Equal(cells, header):
			continue
		}
		entry, err := readRow(where, columns, cells)
		if bad.Add(where, err); err == nil {
			entries = append(entries, entry)
		}
	}
}

// isComment tells "# spare" from a first column of numbers such as "#1".
func isComment(cells []string) bool {
	rest, ok := strings.CutPrefix(cells[0], "#")
	return ok && (rest == "" || strings.Trim(rest, "0123456789") != "")
}

// findHeader returns the text from the first line that names two known columns,
// the number of lines above it, and the delimiter that it uses.
func findHeader(text string) (table string, above int, delimiter rune) {
	start := 0
	for line := range strings.Lines(text) {
		most := 1
		for _, candidate := range ",;\t|" {
			cells, _ := newReader(line, candidate).Read() // a title need not be valid CSV
			if known := countKnown(cells); known > most {
				most, delimiter = known, candidate
			}
		}
		if delimiter != 0 {
			return text[start:], above, delimiter
		}
		start, above = start+len(line), above+1
	}
	return "", 0, 0
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return r
}

type rowReader struct {
	*csv.Reader
	offset int // from a line's number to its row's
}

func (r *rowReader) next() (cells []string, where string, err error) {
	cells, err = r.Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, "", fmt.Errorf(`row %d: a quote is out of place; put a cell that has one in quotes, and write it as ""`, malformed.StartLine+r.offset)
	}
	if err != nil {
		return nil, "", err
	}
	line, _ := r.FieldPos(0)
	where = fmt.Sprint("row ", line+r.offset)
	for i, cell := range cells {
		r.offset -= strings.Count(cell, "\n")
		cells[i] = strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) })
	}
	return cells, where, nil
}
