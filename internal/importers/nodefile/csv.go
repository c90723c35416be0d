package nodefile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// readCSV reads the rows below the header. Rows are numbered as a spreadsheet shows them.
func readCSV(text string, l layout, problems *Problems) ([]Entry, error) {
	if err := checkLineLengths(text); err != nil {
		return nil, err
	}
	title, table, delimiter := splitAtHeader(text, l)
	if err := checkUTF8(title, "row"); err != nil {
		return nil, err
	}
	if table == "" {
		return nil, fmt.Errorf("the file has %w", errNoHeader)
	}
	rows := rowReader{reader: newReader(table, delimiter), lineToRow: strings.Count(title, "\n")}
	return readSheet(rows.next, l, problems)
}

// splitAtHeader returns the text above the header as title, and the rest as table. Without a header, all of the text is title.
func splitAtHeader(text string, l layout) (title, table string, delimiter rune) {
	var search headerSearch
	title = text
	start := 0
	index := 0
	for line := range strings.Lines(text) {
		candidate, known := bestDelimiter(line, l)
		isOver := search.consider(index, known)
		if search.found() && search.index == index {
			title, table, delimiter = text[:start], text[start:], candidate
		}
		if isOver {
			break
		}
		start += len(line)
		index++
	}
	return title, table, delimiter
}

// bestDelimiter returns the delimiter with which a line names the most known columns, and how many.
func bestDelimiter(line string, l layout) (delimiter rune, mostKnown int) {
	for _, candidate := range ",;\t|" {
		cells, _ := newReader(line, candidate).Read() // A title need not be valid CSV.
		if known := l.countKnown(cells); known > mostKnown {
			mostKnown = known
			delimiter = candidate
		}
	}
	return delimiter, mostKnown
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1                 // Rows may differ in length.
	r.TrimLeadingSpace = delimiter != '\t' // Trimming tabs would drop empty cells.
	return r
}

// rowReader reads rows and numbers them as a spreadsheet does.
type rowReader struct {
	reader *csv.Reader
	// lineToRow is added to the reader's line number to give the row number. It starts as
	// the number of title lines, and goes down by one for each line break inside a cell.
	lineToRow int
}

// next returns the next row.
func (r *rowReader) next() (sheetRow, error) {
	texts, err := r.reader.Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return sheetRow{}, fmt.Errorf(`row %d: a quote is out of place; put a cell that has one in quotes, and write it as ""`, malformed.StartLine+r.lineToRow)
	}
	if err != nil {
		return sheetRow{}, err
	}
	line, _ := r.reader.FieldPos(0)
	next := sheetRow{where: fmt.Sprint("row ", line+r.lineToRow), cells: make([]cell, len(texts))}
	for i, text := range texts {
		if !utf8.ValidString(text) {
			return sheetRow{}, fmt.Errorf("%s: %w", next.where, errNotUTF8)
		}
		r.lineToRow -= strings.Count(text, "\n")
		next.cells[i] = cellOf(text)
	}
	return next, nil
}
