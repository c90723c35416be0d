package nodefile

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"muster/internal/platform/csvdoc"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/textfile"
)

// WriteCSV writes nodes that Export returned as a CSV file.
func WriteCSV(out io.Writer, nodes []jsondoc.Object) error {
	rows, err := tableOf(nodes, csvdoc.MaxLineBytes/4) // Quotes and apostrophes are still to be added.
	if err != nil {
		return err
	}
	for _, row := range rows {
		for i, text := range row {
			row[i] = csvdoc.EscapeFormula(text)
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// WriteWorkbook writes nodes that Export returned as an .xlsx file. Every cell is text, and stays so when it is edited.
func WriteWorkbook(out io.Writer, nodes []jsondoc.Object) error {
	rows, err := tableOf(nodes, excelize.TotalCellChars-1000) // with room for apostrophes
	if err != nil {
		return err
	}
	file := excelize.NewFile()
	defer file.Close()
	sheet := file.GetSheetName(0)
	const textFormat, width = 49, 20
	asText, err := file.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return err
	}
	lastColumn, err := excelize.ColumnNumberToName(len(rows[0]))
	if err != nil {
		return err
	}
	if err := cmp.Or(file.SetColStyle(sheet, "A:"+lastColumn, asText), file.SetColWidth(sheet, "A", lastColumn, width)); err != nil {
		return err
	}
	for i, row := range rows {
		for j, text := range row {
			if csvdoc.UnescapeFormula(text) != text { // An import would take its apostrophe away.
				row[j] = csvdoc.EscapeFormula(text)
			}
		}
		if err := file.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row); err != nil {
			return err
		}
	}
	return file.Write(out)
}

// firstHeadings begin every export. The other columns follow by name, and documentHeading is the last.
var firstHeadings = []string{"name", "uuid", "driver", "provision_state", "mac"}

// tableOf returns a header, and a row for each node.
func tableOf(nodes []jsondoc.Object, cellLimit int) ([][]string, error) {
	columns := exportColumns{}
	cells := make([]map[string]string, len(nodes))
	for i, doc := range nodes {
		var err error
		cells[i], err = columns.cellsOf(jsondoc.CloneObject(doc))
		if err != nil {
			return nil, err
		}
	}
	header := columns.header()
	rows := [][]string{header}
	for _, byHeading := range cells {
		row := make([]string, len(header))
		for i, heading := range header {
			row[i] = byHeading[heading]
			if len(row[i]) > cellLimit {
				return nil, fmt.Errorf("%s of node %s is too long for a cell; export it as JSON", heading, cmp.Or(byHeading["name"], byHeading["uuid"]))
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// exportColumns is the set of the headings in use.
type exportColumns map[string]bool

func (used exportColumns) header() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(used)), func(heading string) bool {
		return slices.Contains(firstHeadings, heading) || heading == documentHeading
	})
	if used[documentHeading] {
		others = append(others, documentHeading)
	}
	return slices.Concat(firstHeadings, others)
}

// cellsOf moves each value of doc that an import would read back unchanged to a column of its own.
// What is left, such as a list or a port's switch, goes to one cell as JSON.
func (used exportColumns) cellsOf(doc jsondoc.Object) (map[string]string, error) {
	const mostColumns = 200
	cells := map[string]string{"mac": takeMACs(doc)}
	take := func(from jsondoc.Object, c column) {
		heading := headingOf(c)
		text, fits := cellFor(c, from[c.key])
		named, _ := columnOf(heading)
		headingFits := named == c && !workbookEscape.MatchString(heading)
		hasRoom := used[heading] || c.section == topLevel || len(used) < mostColumns
		if fits && headingFits && hasRoom {
			used[heading] = true
			cells[heading] = text
			delete(from, c.key)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(doc)) {
		section, isSection := doc[field].(jsondoc.Object)
		if !isSection {
			take(doc, column{section: topLevel, key: field})
		}
		for _, key := range slices.Sorted(maps.Keys(section)) {
			take(section, column{section: field, key: key})
		}
		if isSection && len(section) == 0 {
			delete(doc, field)
		}
	}
	if len(doc) == 0 {
		return cells, nil
	}
	rest, err := json.Marshal(doc)
	used[documentHeading] = true
	cells[documentHeading] = escapeUnprintable(string(rest))
	return cells, err
}

// takeMACs returns every MAC, and leaves in doc only the ports that have more than a MAC.
func takeMACs(doc jsondoc.Object) string {
	ports, _ := doc["ports"].([]any)
	var macs []string
	var detailed []any
	for _, item := range ports {
		port, _ := item.(jsondoc.Object)
		macs = append(macs, textAt(port, "address"))
		if len(port) > 1 {
			detailed = append(detailed, port)
		}
	}
	delete(doc, "ports")
	if detailed != nil {
		doc["ports"] = detailed
	}
	return strings.Join(macs, " ")
}

func headingOf(c column) string {
	if short, _ := knownColumn(c.key); c.section == topLevel || short == c && c.section != "extra" {
		return c.key
	}
	return c.section + "." + c.key
}

// cellFor returns a value as text, and reports whether an import makes the same value of that text.
func cellFor(c column, value any) (text string, fits bool) {
	if list, isList := value.([]any); isList && c == traitsColumn {
		var traits []string
		for _, trait := range list {
			traits = append(traits, textOf(trait))
		}
		return strings.Join(traits, " "), true
	}
	text = textOf(value)
	if text == "" || textfile.Tidy(text) != text || csvdoc.IsErrorValue(text) || escapeUnprintable(text) != text {
		return "", false
	}
	if c.section == "properties" {
		read, err := parseProperty(c.key, text)
		return text, err == nil && jsondoc.Equal(read, value)
	}
	_, isText := value.(string)
	return text, isText || c.section == topLevel // A field has a type, which an import gives it.
}

// workbookEscape matches text that a workbook would read as a character's code, such as _x000D_.
var workbookEscape = regexp.MustCompile(`_(x[[:xdigit:]]{4})`)

// escapeUnprintable writes as JSON's escapes the characters that could command a terminal, or be lost in a spreadsheet.
func escapeUnprintable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return workbookEscape.ReplaceAllString(escaped.String(), `\u005f$1`)
}
