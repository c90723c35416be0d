package nodefile

import (
	"errors"
	"fmt"

	"muster/internal/platform/csvdoc"
)

// readCSV reads the rows below the header. Rows are numbered as a spreadsheet shows them.
func readCSV(text string, l layout, problems *Problems) ([]Entry, error) {
	rows, err := csvdoc.Open(text, l.countKnown)
	if errors.Is(err, csvdoc.ErrNoHeader) {
		return nil, fmt.Errorf("the file has %w", errNoHeader)
	}
	if err != nil {
		return nil, err
	}
	next := func() (sheetRow, error) {
		texts, number, err := rows.Next()
		if err != nil {
			return sheetRow{}, err
		}
		row := sheetRow{where: fmt.Sprint("row ", number), cells: make([]cell, len(texts))}
		for i, text := range texts {
			row.cells[i] = cellOf(text)
		}
		return row, nil
	}
	return readSheet(next, l, problems)
}
