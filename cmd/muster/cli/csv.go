package cli

import (
	"strings"

	"muster/internal/platform/csvdoc"
)

// sheet prints rows: aligned with a dash in empty cells, or as CSV if that was asked for.
func (o output) sheet(header []string, rows [][]string) error {
	if o.format == "csv" {
		return o.csv(header, rows)
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = orDash(cell)
		}
	}
	return o.table(header, rows)
}

// csv prints rows that a spreadsheet shows as text, whatever a report put in them. The header may be nil.
func (o output) csv(header []string, rows [][]string) error {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = strings.ToLower(name)
	}
	if header != nil {
		rows = append([][]string{names}, rows...)
	}
	return csvdoc.Write(o.out, rows)
}
