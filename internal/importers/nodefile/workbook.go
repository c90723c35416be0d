package nodefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/platform/csvdoc"
	"muster/internal/platform/textfile"

	"github.com/xuri/excelize/v2"
)

const (
	zipSignature = "PK\x03\x04"       // begins .xlsx and .ods files
	oleSignature = "\xd0\xcf\x11\xe0" // begins .xls files, and encrypted .xlsx files
	// encryptedStream is the name of the stream that holds an encrypted workbook, in UTF-16.
	encryptedStream = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
)

func isWorkbook(data []byte) bool {
	return bytes.HasPrefix(data, []byte(zipSignature)) || bytes.HasPrefix(data, []byte(oleSignature))
}

// workbook is an open .xlsx file.
type workbook struct {
	file            *excelize.File
	layout          layout
	hasUncalculated bool
	textBytes       int                  // read so far; many cells can share one long text
	formats         map[int]numberFormat // by style
}

// readWorkbook reads the sheet with a name, or else the one sheet that lists nodes.
func readWorkbook(data []byte, sheet string, l layout, problems *Problems) (entries []Entry, err error) {
	defer func() {
		if recover() != nil { // The library trusts the indexes in a file.
			entries, err = nil, errNotWorkbook
		}
	}()
	w, err := openWorkbook(data, l)
	if err != nil {
		return nil, err
	}
	defer w.file.Close()
	sheet, header, err := w.chooseSheet(sheet)
	if err != nil {
		return nil, err
	}
	merged, err := w.unmerge(sheet)
	if err != nil {
		return nil, err
	}
	rows, err := w.rowsOf(sheet)
	if err != nil {
		return nil, err
	}
	spreadMerged(rows, merged, header)
	rows = rows[header:]
	return readSheet(func() (sheetRow, error) {
		if len(rows) == 0 {
			return sheetRow{}, io.EOF
		}
		next := rows[0]
		rows = rows[1:]
		return next, nil
	}, l, problems)
}

func openWorkbook(data []byte, l layout) (*workbook, error) {
	if bytes.HasPrefix(data, []byte(oleSignature)) {
		if bytes.Contains(data, []byte(encryptedStream)) {
			return nil, errors.New("the workbook is encrypted; open it, and save a copy without a password")
		}
		return nil, errors.New("the file is in Excel's old .xls format; save the sheet as CSV or .xlsx")
	}
	scan, err := scanWorkbook(data)
	if err != nil {
		return nil, err
	}
	// With equal limits the library writes no temporary file, which would hold passwords.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil || len(file.GetSheetList()) == 0 {
		return nil, errNotWorkbook
	}
	if len(file.GetSheetList()) > maxSheets {
		return nil, errWorkbookLimit(maxSheets, "sheets")
	}
	return &workbook{file: file, layout: l, hasUncalculated: scan.hasUncalculated, formats: map[int]numberFormat{}}, nil
}

// chooseSheet also returns the index of the header's row. A hidden sheet is read only by its name.
func (w *workbook) chooseSheet(wanted string) (sheet string, header int, err error) {
	names := w.file.GetSheetList()
	candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if wanted != "" {
			return !strings.EqualFold(textfile.Tidy(name), textfile.Tidy(wanted))
		}
		visible, _ := w.file.GetSheetVisible(name)
		return !visible
	})
	if wanted != "" && len(candidates) == 0 {
		return "", 0, fmt.Errorf("the workbook has no sheet %.64q, only %.64q", wanted, names)
	}
	var withHeader []string
	for _, name := range candidates {
		search, err := w.findHeader(name)
		if err != nil {
			return "", 0, err
		}
		if search.Found() {
			withHeader = append(withHeader, name)
			header = search.Index
		}
	}
	switch len(withHeader) {
	case 0:
		return "", 0, fmt.Errorf("each of the sheets %.64q has %w", candidates, errNoHeader)
	case 1:
		return withHeader[0], header, nil
	}
	return "", 0, fmt.Errorf("the sheets %.64q all seem to list nodes; choose one with --sheet", withHeader)
}

func (w *workbook) findHeader(sheet string) (search csvdoc.HeaderSearch, err error) {
	err = w.eachRow(sheet, func(index int, texts []string, _ bool) bool {
		return !search.Consider(index, w.layout.countKnown(texts))
	})
	return search, err
}

// eachRow gives visit the values of each row as they are stored, until it returns false.
func (w *workbook) eachRow(sheet string, visit func(index int, texts []string, hidden bool) bool) error {
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return errNotWorkbook
	}
	defer rows.Close()
	for index := 0; rows.Next(); index++ {
		hidden := rows.GetRowOpts().Hidden
		texts, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil || index >= excelize.TotalRows {
			return errNotWorkbook
		}
		for _, text := range texts {
			w.textBytes += len(text)
		}
		if w.textBytes > maxUnpackedBytes {
			return errWorkbookLimit(maxUnpackedBytes>>20, "MiB of text")
		}
		if !visit(index, texts, hidden) {
			break
		}
	}
	if rows.Error() != nil {
		return errNotWorkbook
	}
	return nil
}

// rowsOf returns a sheet's rows, up to the last that has a value.
func (w *workbook) rowsOf(sheet string) (rows []sheetRow, err error) {
	var cellErr error
	err = w.eachRow(sheet, func(index int, texts []string, hidden bool) bool {
		if len(texts) == 0 {
			return true
		}
		if index >= maxRows {
			cellErr = errWorkbookLimit(maxRows, "rows")
			return false
		}
		rows = append(rows, make([]sheetRow, index-len(rows))...)
		rows = append(rows, sheetRow{where: fmt.Sprint("row ", index+1), hidden: hidden})
		rows[index].cells, cellErr = w.cellsOf(sheet, index+1, texts)
		return cellErr == nil
	})
	return rows, errors.Join(err, cellErr)
}
