package nodefile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// readCSV reads the rows below the header. Rows are numbered as a spreadsheet shows them.
func readCSV(text string, problems *Problems) ([]Entry, error) {
	if err := checkLineLengths(text); err != nil {
		return nil, err
	}
	title, table, delimiter := splitAtHeader(text)
	if err := checkUTF8(title, "row"); err != nil {
		return nil, err
	}
	if table == "" {
		return nil, fmt.Errorf("the file has no header row in its first %d lines; it needs one that names the columns, such as name,driver,bmc_address,mac", maxTitleLines)
	}
	rows := rowReader{reader: newReader(table, delimiter), lineToRow: strings.Count(title, "\n")}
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
		case isBlank(cells), isComment(cells), slices.Equal(cells, header):
			continue
		case len(entries)+len(*problems) >= maxNodes:
			return nil, errTooManyNodes
		}
		entry, err := readRow(where, columns, cells)
		if err != nil {
			problems.Add(where, err)
			continue
		}
		entries = append(entries, entry)
	}
}

// isBlank reports whether every cell of a row is empty.
func isBlank(cells []string) bool { return strings.Join(cells, "") == "" }

// isComment reports whether a row begins like "# spare". A first cell such as "#1" is a number, not a comment.
func isComment(cells []string) bool {
	rest, hasHash := strings.CutPrefix(cells[0], "#")
	isNumber := rest != "" && strings.Trim(rest, "0123456789") == ""
	return hasHash && !isNumber
}

// splitAtHeader finds the header, which is the first line that names two known columns.
// title is the text above it, and table is the rest. Without a header, all of the text is title.
func splitAtHeader(text string) (title, table string, delimiter rune) {
	start := 0
	lines := 0
	for line := range strings.Lines(text) {
		lines++
		if lines > maxTitleLines {
			break
		}
		if delimiter, isHeader := headerDelimiter(line); isHeader {
			return text[:start], text[start:], delimiter
		}
		start += len(line)
	}
	return text, "", 0
}

// headerDelimiter returns the delimiter with which a line names the most known columns.
func headerDelimiter(line string) (delimiter rune, isHeader bool) {
	mostKnown := 0
	for _, candidate := range ",;\t|" {
		cells, _ := newReader(line, candidate).Read() // A title need not be valid CSV.
		cells = cells[:min(len(cells), maxColumns)]
		if known := countKnown(cells); known > mostKnown {
			mostKnown = known
			delimiter = candidate
		}
	}
	return delimiter, mostKnown >= 2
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

// next returns the trimmed cells of the next row, and its place, such as "row 7".
func (r *rowReader) next() (cells []string, where string, err error) {
	cells, err = r.reader.Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, "", fmt.Errorf(`row %d: a quote is out of place; put a cell that has one in quotes, and write it as ""`, malformed.StartLine+r.lineToRow)
	}
	if err != nil {
		return nil, "", err
	}
	line, _ := r.reader.FieldPos(0)
	where = fmt.Sprint("row ", line+r.lineToRow)
	for i, cell := range cells {
		if !utf8.ValidString(cell) {
			return nil, "", fmt.Errorf("%s: %w", where, errNotUTF8)
		}
		r.lineToRow -= strings.Count(cell, "\n")
		cells[i] = strings.TrimFunc(cell, isInvisible)
	}
	return cells, where, nil
}

// isInvisible is true of spaces, and of formatting characters such as the zero-width space.
func isInvisible(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
