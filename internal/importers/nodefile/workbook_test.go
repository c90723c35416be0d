package nodefile_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"

	"muster/internal/importers/nodefile"
	"muster/internal/platform/jsondoc"
)

const firstSheet = "Sheet1"

func check(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(nodefile.Entry{}, "Where")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// formatted is a value with a number format: a built-in one's ID, or a code.
type formatted struct{ value, format any }

func newWorkbook(t testing.TB, rows ...[]any) *excelize.File {
	file := excelize.NewFile()
	fill(t, file, firstSheet, rows...)
	return file
}

func fill(t testing.TB, file *excelize.File, sheet string, rows ...[]any) {
	t.Helper()
	_, err := file.NewSheet(sheet)
	check(t, err)
	for i, row := range rows {
		for j, value := range row {
			name, _ := excelize.CoordinatesToCellName(j+1, i+1)
			f, hasFormat := value.(formatted)
			if !hasFormat {
				check(t, file.SetCellValue(sheet, name, value))
				continue
			}
			var style excelize.Style
			style.NumFmt, _ = f.format.(int)
			if code, isCode := f.format.(string); isCode {
				style.CustomNumFmt = &code
			}
			id, err := file.NewStyle(&style)
			check(t, err, file.SetCellValue(sheet, name, f.value), file.SetCellStyle(sheet, name, name, id))
		}
	}
}

func saved(t testing.TB, file *excelize.File, options ...excelize.Options) string {
	var data strings.Builder
	check(t, file.Write(&data, options...))
	return data.String()
}

// withParts returns a workbook in which some parts are replaced or added.
func withParts(t *testing.T, parts map[string]string) string {
	data := saved(t, newWorkbook(t, []any{"name", "driver"}))
	original, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	check(t, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, part := range original.File {
		if _, isReplaced := parts[part.Name]; !isReplaced {
			check(t, archive.Copy(part))
		}
	}
	for name, content := range parts {
		part, err := archive.Create(name)
		check(t, err)
		_, err = io.WriteString(part, content)
		check(t, err)
	}
	check(t, archive.Close())
	return packed.String()
}

// withSheet returns a workbook whose sheet has the columns name, driver and rack, and then this XML.
func withSheet(t *testing.T, rows, after string) string {
	return withParts(t, map[string]string{"xl/worksheets/sheet1.xml": `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>` +
		`<row r="1">` + inline("name", "driver", "rack") + `</row>` + rows + `</sheetData>` + after + `</worksheet>`})
}

func inline(texts ...string) (cells string) {
	for _, text := range texts {
		cells += `<c t="inlineStr"><is><t>` + text + `</t></is></c>`
	}
	return cells
}

func read(t *testing.T, file string, options nodefile.Options) []nodefile.Entry {
	t.Helper()
	entries, err := nodefile.ReadWith("-", []byte(file), options)
	check(t, err)
	return entries
}

func refusalWith(t *testing.T, file string, options nodefile.Options, want string) {
	t.Helper()
	if _, err := nodefile.ReadWith("-", []byte(file), options); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

var twoNodesAsRows = [][]any{
	{"Host Name", "Driver", "BMC IP", "User", "Password", "MAC 1", "MAC 2", "Memory (MB)", "Rack"},
	{"r1-01 ", "IPMI", "192.0.2.11", "admin", "0123", "5254.0000.0A01", "525400000A02", formatted{65536, 3}, "Zürich 1"},
	{"r1-02", "Redfish", "https://192.0.2.12", "root", `a,b;"c`, "52:54:00:00:0b:01", nil, formatted{131072, `0" MB"`}, "Zürich 2"},
}

func TestAWorkbookAsAVendorLaysItOut(t *testing.T) {
	file := newWorkbook(t, []any{"Thank you for your order"})
	fill(t, file, "Servers", []any{"Delivery 4711"}, nil, []any{"Server", nil, "BMC"}, twoNodesAsRows[0], twoNodesAsRows[1], nil,
		[]any{"Second pallet"}, twoNodesAsRows[2], []any{"Total", nil, nil, nil, nil, nil, nil, 196608})
	fill(t, file, "Old", twoNodesAsRows[0], []any{"gone", "ipmi"})
	check(t, file.MergeCell("Servers", "A1", "I1"), file.MergeCell("Servers", "A3", "B3"), file.MergeCell("Servers", "A7", "I7"),
		file.SetColVisible("Servers", "E", false), file.SetSheetVisible("Old", false))
	entries := read(t, saved(t, file), nodefile.Options{})
	equal(t, "the nodes", entries, twoNodes)
	equal(t, "the place", entries[1].Where, "row 8")

	equal(t, "a hidden sheet by name", read(t, saved(t, file), nodefile.Options{Sheet: "old"})[0].Node.Name, "gone")
	refusalWith(t, saved(t, file), nodefile.Options{Sheet: "New"}, `no sheet "New", only ["Sheet1" "Servers" "Old"]`)
	refusalWith(t, saved(t, file), nodefile.Options{Sheet: firstSheet}, "no header row")
	check(t, file.SetSheetVisible("Old", true))
	refusal(t, saved(t, file), `["Servers" "Old"] all seem to list nodes; choose one with --sheet`)
}

func TestMergedAndHiddenRows(t *testing.T) {
	file := newWorkbook(t, []any{"name", "driver", "rack"}, []any{"a", "ipmi", "R1"}, nil, []any{"b", "ipmi"}, []any{"c", "ipmi"})
	check(t, file.MergeCell(firstSheet, "C2", "C4"), file.SetRowVisible(firstSheet, 4, false))
	var got []string
	for _, entry := range read(t, saved(t, file), nodefile.Options{}) {
		got = append(got, fmt.Sprint(entry.Node.Name, " ", entry.Node.Extra, entry.Warnings))
	}
	equal(t, "the rows", got, []string{"a map[rack:R1] []", "b map[rack:R1] [the row is hidden in the sheet]", "c map[] []"})
}

func workbookWith(t *testing.T, heading string, value any) string {
	return saved(t, newWorkbook(t, []any{"name", "driver", heading}, []any{"a", "ipmi", value}))
}

func TestNumbersAndDatesAreReadAsTheyWereMeant(t *testing.T) {
	day := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value any
		want  string
	}{
		{"0071234", "0071234"}, {"12E3", "12E3"}, {formatted{71234, "0000000"}, "0071234"}, {formatted{7, `"R"00`}, "R07"},
		{123456789012345, "123456789012345"}, {formatted{1234567, 3}, "1234567"}, {0.30000000000000004, "0.3"}, {formatted{17.5, 11}, "17.5"},
		{formatted{day, 14}, "2026-03-04"}, {formatted{day, "dd.mm.yyyy"}, "2026-03-04"}, {formatted{day.Add(90 * time.Minute), 22}, "2026-03-04 01:30:00"},
		{true, "true"}, {"=1+1", "=1+1"},
	} {
		equal(t, fmt.Sprint(c.value), onlyNode(t, workbookWith(t, "note", c.value)).Extra, jsondoc.Object{"note": c.want})
	}
	for value, want := range map[any]string{525400001001: "52:54:00:00:10:01", formatted{1122334455, "000000000000"}: "00:11:22:33:44:55"} {
		equal(t, "a MAC of digits", read(t, workbookWith(t, "mac", value), nodefile.Options{})[0].Ports[0].Address, want)
	}
	equal(t, "a password of digits", read(t, workbookWith(t, "password", 123), nodefile.Options{})[0].Warnings,
		[]string{"column 3 holds a password as a number, so any zeros that it began with are lost"})
}

func TestWhatASpreadsheetHasChangedIsRefused(t *testing.T) {
	for _, c := range []struct {
		heading string
		value   any
		want    string
	}{
		{"mac", 1122334455, "the number 1122334455 of a MAC"},
		{"mac", 5254000010e2, "the number 525400001000 of a MAC"},
		{"mac", formatted{525400001e01, 11}, "lost what was typed"},
		{"serial", 1234567890123456789, "lost what was typed"},
		{"serial", formatted{12345e2, 11}, "lost what was typed"},
		{"bmc_ip", formatted{192168100200, 3}, "the number 192168100200 of an address"},
		{"password", formatted{46085, 16}, "made a date of it"},
		{"owner", "#REF!", "the spreadsheet's error #REF!"},
	} {
		file := workbookWith(t, c.heading, c.value)
		refusal(t, file, c.want)
		refusal(t, file, "row 2: column 3: ")
	}
}

func TestAFormulaGivesItsSavedResult(t *testing.T) {
	withRack := func(cell string) string { return withSheet(t, `<row r="2">`+inline("a", "ipmi")+cell+`</row>`, "") }
	equal(t, "text", onlyNode(t, withRack(`<c r="C2" t="str"><f>"R"&amp;1</f><v>R1</v></c>`)).Extra["rack"], any("R1"))
	equal(t, "a number", onlyNode(t, withRack(`<c r="C2"><f>1+1</f><v>2</v></c>`)).Extra["rack"], any("2"))
	equal(t, "empty text", onlyNode(t, withRack(`<c r="C2" t="str"><f>""</f><v></v></c>`)).Extra, nil)
	failed := read(t, withRack(`<c r="C2" t="e"><f>NA()</f><v>#N/A</v></c>`), nodefile.Options{})[0]
	equal(t, "an error", fmt.Sprint(failed.Node.Extra, failed.Warnings), "map[] [column 3 holds #N/A, and is left out]")
	refusal(t, withRack(`<c r="C2"><f>1+1</f><v/></c>`), "row 2: column 3: its formula has no result")
	refusal(t, withRack(`<c r="C2" t="str"><f>1+1</f></c>`), "row 2: column 3: its formula has no result")
}

func TestOtherKindsOfWorkbookAreNamed(t *testing.T) {
	file := newWorkbook(t, twoNodesAsRows...)
	plain := saved(t, file)
	refusal(t, saved(t, file, excelize.Options{Password: "a password"}), "the workbook is encrypted")
	refusal(t, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 Workbook", "old .xls format")
	refusal(t, plain[:len(plain)/2], "damaged workbook")
	refusal(t, withParts(t, map[string]string{"xl/workbook.xml": ""}), "another archive such as .ods")
	refusal(t, withSheet(t, `<row r="2">`+inline("a", "ipmi")+`</row><row r="3"><c`, ""), "damaged workbook")
}

func TestAWorkbookBeyondALimitIsRefusedWithIt(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/sharedStrings.xml", Method: zip.Deflate, UncompressedSize64: 1 << 63})
	check(t, err, archive.Close())
	longText := func(size int) string { return "<sst><si><t>" + strings.Repeat("x", size) + "</t></si></sst>" }
	for want, file := range map[string]string{
		"64 MiB when unpacked":        bomb.String(),
		"1000000 cells":               withSheet(t, strings.Repeat(`<row r="2"><c r="XFD2"/></row>`, 100), ""),
		"1000000 cells;":              withSheet(t, "", `<mergeCells><mergeCell ref="A2:XFD1048576"/></mergeCells>`),
		"100000 rows":                 withSheet(t, strings.Repeat(`<row r="2"/>`, 100_001), ""),
		"100000 rows;":                withSheet(t, `<row r="100001">`+inline("a", "ipmi")+`</row>`, ""),
		"10000 rows without a number": withSheet(t, strings.Repeat(`<row/>`, 10_001), ""),
		"1000 columns":                withSheet(t, `<row r="2">`+strings.Repeat(`<c><v>1</v></c>`, 1001)+`</row>`, ""),
		"5000 merged ranges":          withSheet(t, "", strings.Repeat(`<mergeCell ref="A2:B2"/>`, 5001)),
		"128 KiB in one cell":         withParts(t, map[string]string{"xl/sharedStrings.xml": longText(129 << 10)}),
	} {
		refusal(t, file, "limit of "+want)
	}
}
