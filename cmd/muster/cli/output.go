package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"muster/internal/platform/textfile"
)

// output prints for a person or for a program. It escapes control characters,
// since a report may hold text that would command the terminal.
type output struct {
	out    io.Writer
	format string // table, json, or one that the command adds
}

// print writes value as JSON if that was asked for, and otherwise calls readable.
func (o output) print(value any, readable func() error) error {
	if o.format != "json" {
		return readable()
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(o.out, textfile.Printable(text.String(), "\n"))
	return err
}

// line prints one line.
func (o output) line(format string, args ...any) {
	fmt.Fprintln(o.out, plain(fmt.Sprintf(format, args...)))
}

// table prints aligned columns. The header may be nil.
func (o output) table(header []string, rows [][]string) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if header != nil {
		fmt.Fprintln(w, strings.Join(header, "\t"))
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = plain(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	// tabwriter pads a row whose last cell is empty, so each row is trimmed.
	for row := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(o.out, strings.TrimRight(row, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// section prints a table and an empty line, or nothing if there are no rows.
func (o output) section(header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	if err := o.table(header, rows); err != nil {
		return err
	}
	o.line("")
	return nil
}

// plain puts text on one line, and escapes its control characters.
func plain(text string) string { return textfile.OneLine(text) }

// plainLines escapes control characters, but keeps newlines and tabs.
func plainLines(text string) string { return textfile.Printable(text, "\n\t") }

// orDash keeps an empty cell from shifting the columns for awk.
func orDash[T ~string](text T) string {
	if text == "" {
		return "-"
	}
	return string(text)
}
