package nodefile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"muster/internal/platform/csvdoc"
)

// This file holds what CSV files and workbooks share: a header, and a node in each row below it.

// sheetRow is a row of a sheet.
type sheetRow struct {
	where  string // such as "row 7"
	cells  []cell
	hidden bool
}

func (r sheetRow) texts() []string {
	texts := make([]string, len(r.cells))
	for i, c := range r.cells {
		texts[i] = c.text
	}
	return texts
}

var errNoHeader = fmt.Errorf("no header row in its first %d lines; it needs one that names the columns, "+
	"such as name,driver,bmc_address,mac, or a mapping of its own headings, such as --map 'Asset=name'", csvdoc.MaxTitleLines)

// readSheet reads a header and the rows below it. next returns io.EOF after the last row.
func readSheet(next func() (sheetRow, error), l layout, problems *Problems) ([]Entry, error) {
	first, err := next()
	if err != nil {
		return nil, err
	}
	header := first.texts()
	columns, err := l.readHeader(header)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", first.where, err)
	}
	var entries []Entry
	for {
		r, err := next()
		texts := r.texts()
		switch {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, err
		case isBlank(r.cells, columns), csvdoc.IsComment(texts), slices.Equal(texts, header), isTotal(texts, columns):
			continue
		case len(entries)+len(*problems) == 0 && isUnits(texts, columns):
			continue
		case len(entries)+len(*problems) >= maxNodes:
			return nil, errTooManyNodes
		}
		entry, err := readRow(r, columns, l.defaults)
		if err != nil {
			problems.Add(r.where, err)
			continue
		}
		entries = append(entries, entry)
	}
}

// isBlank reports whether a row is empty, apart from the columns that are ignored.
func isBlank(cells []cell, columns []column) bool {
	for i, c := range cells {
		isIgnored := i < len(columns) && columns[i].section == ignored
		if !c.isEmpty() && !isIgnored {
			return false
		}
	}
	return true
}

var unitLabel = regexp.MustCompile(`(?i)^([kmgt]i?b|[kmg]hz|[km]?w|va|kg|lbs?|[mc]?m|in|r?u|cores|pcs|usd|eur|gbp|[-%$€£])$`)

// isUnits reports whether a row only gives the units of columns. A unit that a property does not have makes it a row at fault.
func isUnits(cells []string, columns []column) bool {
	for i, text := range cells[:min(len(cells), len(columns))] {
		unit := strings.ToLower(strings.Trim(text, "()[]"))
		switch c := columns[i]; {
		case unit == "", unit == "-", c.section == ignored:
		case c.section == "properties" && slices.Contains(propertyUnits[c.key], unit):
		case c.section == "extra" && unitLabel.MatchString(unit):
		default:
			return false
		}
	}
	return len(cells) <= len(columns)
}

// isTotal reports whether a row sums up the others: it begins with a word such as Total, and says nothing of a machine.
func isTotal(cells []string, columns []column) bool {
	first := slices.IndexFunc(cells, func(text string) bool { return text != "" })
	if first < 0 || !csvdoc.IsTotalLabel(cells[first]) {
		return false
	}
	for i := first + 1; i < min(len(cells), len(columns)); i++ {
		_, isSum := parseWholeNumber(cells[i])
		_, isMAC := parseMAC(cells[i])
		isNote := columns[i].section == "extra" || columns[i].section == "properties" || columns[i].section == ignored
		if cells[i] != "" && !isNote && (!isSum || isMAC) {
			return false
		}
	}
	return true
}
