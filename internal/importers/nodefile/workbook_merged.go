package nodefile

import (
	"slices"

	"github.com/xuri/excelize/v2"
)

// cellRange is a rectangle of cells. Rows and columns count from 1.
type cellRange struct{ left, top, right, bottom int }

func rangeOf(firstCell, lastCell string) (cellRange, bool) {
	x1, y1, firstErr := excelize.CellNameToCoordinates(firstCell)
	x2, y2, lastErr := excelize.CellNameToCoordinates(lastCell)
	return cellRange{left: min(x1, x2), top: min(y1, y2), right: max(x1, x2), bottom: max(y1, y2)}, firstErr == nil && lastErr == nil
}

// unmerge returns a sheet's merged ranges, and removes them, since the library searches them all for every cell.
func (w *workbook) unmerge(sheet string) (ranges []cellRange, err error) {
	const withoutValues = true
	merged, err := w.file.GetMergeCells(sheet, withoutValues)
	if err != nil {
		return nil, errNotWorkbook
	}
	for _, m := range merged {
		if area, ok := rangeOf(m.GetStartAxis(), m.GetEndAxis()); ok {
			ranges = append(ranges, area)
		}
	}
	if err := w.file.UnmergeCell(sheet, "A1", "XFD1048576"); err != nil {
		return nil, errNotWorkbook
	}
	return ranges, nil
}

// spreadMerged gives each row the value of a cell that is merged over several, such as their rack.
// It empties a caption: a row below the header whose only value is merged across columns.
func spreadMerged(rows []sheetRow, ranges []cellRange, header int) {
	for _, area := range ranges {
		top := area.top - 1
		column := area.left - 1
		if top >= len(rows) || column >= len(rows[top].cells) {
			continue
		}
		value := rows[top].cells[column]
		if top > header && area.right > area.left && countValues(rows[top].cells) == 1 {
			rows[top].cells[column] = cell{}
			continue
		}
		for i := top + 1; i < min(area.bottom, len(rows)); i++ {
			if countValues(rows[i].cells) == 0 {
				continue // An empty slot of the rack is no node.
			}
			if missing := area.left - len(rows[i].cells); missing > 0 {
				rows[i].cells = append(rows[i].cells, make([]cell, missing)...)
			}
			rows[i].cells[column] = value
		}
	}
}

// countValues stops at 2.
func countValues(cells []cell) int {
	hasValue := func(c cell) bool { return !c.isEmpty() }
	first := slices.IndexFunc(cells, hasValue)
	switch {
	case first < 0:
		return 0
	case slices.ContainsFunc(cells[first+1:], hasValue):
		return 2
	}
	return 1
}
