package nodefile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// cellsOf returns the cells of a row, from their values as they are stored. A formula's value is its saved result.
func (w *workbook) cellsOf(sheet string, row int, stored []string) ([]cell, error) {
	cells := make([]cell, len(stored))
	for i, text := range stored {
		name, err := excelize.CoordinatesToCellName(i+1, row)
		if err == nil {
			cells[i], err = w.cellAt(sheet, name, text)
		}
		if err != nil {
			return nil, errNotWorkbook
		}
	}
	return cells, nil
}

func (w *workbook) cellAt(sheet, name, stored string) (cell, error) {
	if stored == "" && w.hasUncalculated {
		formula, err := w.file.GetCellFormula(sheet, name)
		if formula != "" {
			return cell{kind: uncalculatedCell}, err
		}
	}
	number, looksNumeric := parseNumber(stored)
	if !looksNumeric {
		return cellOf(stored), nil
	}
	cellType, err := w.file.GetCellType(sheet, name)
	switch {
	case err != nil:
		return cell{}, err
	case cellType == excelize.CellTypeBool:
		return cellOf(strconv.FormatBool(number != 0)), nil
	case cellType == excelize.CellTypeNumber, cellType == excelize.CellTypeUnset:
		return w.numberAt(sheet, name, number)
	}
	return cellOf(stored), nil
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// keptDigits is how many digits of a number a spreadsheet keeps.
const keptDigits = 15

func (w *workbook) numberAt(sheet, name string, number float64) (cell, error) {
	format, err := w.formatAt(sheet, name)
	if err != nil {
		return cell{}, err
	}
	if format == dateFormat {
		return w.dateOf(number)
	}
	// Rounding removes the noise of binary fractions, as in 17.499999999999996.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', keptDigits-1, 64), 64)
	digits := strconv.FormatFloat(rounded, 'f', -1, 64)
	c := cell{text: digits, number: digits, kind: numberCell}
	isWhole := rounded == math.Trunc(rounded)
	switch {
	case math.Abs(number) >= math.Pow10(keptDigits), format == exponentFormat && isWhole:
		c.kind = exponentCell
	case format == patternFormat && isWhole:
		shown, err := w.file.GetCellValue(sheet, name)
		c.text = strings.TrimSpace(shown)
		return c, err
	}
	return c, nil
}

// dateOf writes a date as ISO 8601 does, whatever the country of the spreadsheet.
func (w *workbook) dateOf(days float64) (cell, error) {
	if days < 0 {
		return cellOf("#NUM!"), nil // A spreadsheet shows no date before its first day either.
	}
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return cell{}, err
	}
	date, err := excelize.ExcelDateToTime(days, properties.Date1904 != nil && *properties.Date1904)
	layout := time.DateTime
	switch {
	case days < 1:
		layout = time.TimeOnly
	case days == math.Trunc(days):
		layout = time.DateOnly
	}
	return cell{text: date.Round(time.Second).Format(layout), kind: dateCell}, err
}

// numberFormat is what a cell's format says of its number.
type numberFormat int

const (
	quantityFormat numberFormat = iota // it only rounds, or groups the digits
	patternFormat                      // it adds zeros or text, as 0000000 and "R"00 do
	exponentFormat
	dateFormat
)

func (w *workbook) formatAt(sheet, name string) (numberFormat, error) {
	id, err := w.file.GetCellStyle(sheet, name)
	if err != nil || id == 0 { // A workbook need not define the default style.
		return quantityFormat, err
	}
	if format, known := w.formats[id]; known {
		return format, nil
	}
	style, err := w.file.GetStyle(id)
	if err != nil {
		return quantityFormat, err
	}
	w.formats[id] = formatOf(style)
	return w.formats[id], nil
}

// formatLiterals matches the parts of a format code that are shown as they are, and those in brackets, such as a colour.
var formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

func formatOf(style *excelize.Style) numberFormat {
	if style.CustomNumFmt == nil {
		return builtInFormat(style.NumFmt)
	}
	code := strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, ""))
	switch {
	case strings.ContainsAny(code, "ymdhs"):
		return dateFormat
	case strings.Contains(code, "e+"), strings.Contains(code, "e-"):
		return exponentFormat
	case strings.Contains(code, "0") && !strings.ContainsAny(code, ",.%"):
		return patternFormat
	}
	return quantityFormat
}

// builtInFormat knows the formats that a workbook names by number alone. Those from 27 to 36 and from 50 are East Asian dates.
func builtInFormat(id int) numberFormat {
	switch {
	case id == 11, id == 48:
		return exponentFormat
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 45 && id <= 47, id >= 50 && id <= 58:
		return dateFormat
	}
	return quantityFormat
}
