package nodefile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// The limits of a workbook, over all its sheets. The library holds a whole sheet in memory, so they are checked before it sees one.
const (
	maxUnpackedBytes  = 64 << 20
	maxParts          = 1000
	maxSheets         = 100
	maxElements       = 3_000_000
	maxCells          = 1_000_000 // with the empty ones to the left of a cell, and those that are merged
	maxRows           = 100_000
	maxUnnumberedRows = 10_000 // The library takes quadratic time for these.
	maxMergedRanges   = 5000
	maxCellBytes      = 128 << 10
)

var errNotWorkbook = errors.New("the file is a damaged workbook, or another archive such as .ods or .xlsb; save the sheet as CSV or .xlsx")

func errWorkbookLimit(limit int, what string) error {
	return fmt.Errorf("the workbook has more than the limit of %d %s; remove what is not needed, or save the sheet as CSV", limit, what)
}

// workbookScan counts what a workbook holds.
type workbookScan struct {
	elements, cells, rows, unnumberedRows, mergedRanges int
	hasUncalculated                                     bool // a formula was saved without its result

	// These are of the row, the cell and the shared text that the scan is in.
	column, values int
	isTextResult   bool
	awaitsResult   bool
	inValue        bool
	inSharedText   bool
	textBytes      int
}

func scanWorkbook(data []byte) (*workbookScan, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errNotWorkbook
	}
	if len(archive.File) > maxParts {
		return nil, errWorkbookLimit(maxParts, "parts")
	}
	// Package zip fails on a part that is larger than it claims.
	left := uint64(maxUnpackedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return nil, errWorkbookLimit(maxUnpackedBytes>>20, "MiB when unpacked")
		}
		left -= part.UncompressedSize64
	}
	scan := &workbookScan{}
	for _, part := range archive.File {
		if err := scan.part(part); err != nil {
			return nil, err
		}
	}
	return scan, nil
}

func (s *workbookScan) part(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return errNotWorkbook
	}
	defer content.Close()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		token, err := decoder.RawToken()
		if err != nil {
			break // The part has ended, or is not XML, as a picture is not. The library reads no further either.
		}
		s.count(token)
		if err := s.check(); err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return errNotWorkbook
	}
	return nil
}

func (s *workbookScan) count(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		s.elements++
		s.open(t)
	case xml.CharData:
		if s.inSharedText {
			s.textBytes += len(t)
		}
		s.awaitsResult = s.awaitsResult && !s.inValue
	case xml.EndElement:
		s.inValue = false
		s.inSharedText = s.inSharedText && t.Name.Local != "si"
		s.hasUncalculated = s.hasUncalculated || t.Name.Local == "c" && s.awaitsResult
	}
}

func (s *workbookScan) open(element xml.StartElement) {
	switch element.Name.Local {
	case "row":
		s.rows++
		s.column = 0
		s.values = 0
		if strings.Trim(attribute(element, "r"), "0") == "" {
			s.unnumberedRows++
		}
	case "c":
		column, _, _ := excelize.CellNameToCoordinates(attribute(element, "r")) // Without a name it is the next cell.
		column = max(column, s.column+1)
		s.cells += column - s.column
		s.column = column
		s.isTextResult = attribute(element, "t") == "str"
		s.awaitsResult = false
	case "f":
		s.awaitsResult = true
	case "v":
		s.values++
		s.inValue = true
		s.awaitsResult = s.awaitsResult && !s.isTextResult // Empty text is a result.
	case "si":
		s.inSharedText = true
		s.textBytes = 0
	case "mergeCell":
		s.mergedRanges++
		first, last, _ := strings.Cut(attribute(element, "ref"), ":")
		if area, ok := rangeOf(first, last); ok {
			s.cells += area.right * (area.bottom - area.top + 1)
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *workbookScan) check() error {
	switch {
	case s.elements > maxElements:
		return errWorkbookLimit(maxElements, "XML elements")
	case s.cells > maxCells:
		return errWorkbookLimit(maxCells, "cells")
	case s.rows > maxRows:
		return errWorkbookLimit(maxRows, "rows")
	case s.unnumberedRows > maxUnnumberedRows:
		return errWorkbookLimit(maxUnnumberedRows, "rows without a number")
	case s.values > maxColumns:
		return errWorkbookLimit(maxColumns, "columns")
	case s.mergedRanges > maxMergedRanges:
		return errWorkbookLimit(maxMergedRanges, "merged ranges")
	case s.textBytes > maxCellBytes:
		return errWorkbookLimit(maxCellBytes>>10, "KiB in one cell")
	}
	return nil
}
