package console

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api/client"
	"muster/internal/importers/nodefile"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/registry/builtin"
)

type importData struct {
	IsPossible bool
	IsPreview  bool
	Problems   []string // one for each row at fault
	Rows       []builtin.Imported
	Counts     map[string]int // by what is done to a node
	Total      int
}

func (ui *Console) importPage(d importData) page {
	d.IsPossible = ui.Importer != nil
	return page{template: "import", Title: "Import nodes", Section: "import", Command: command("node", "import", "FILE", "--dry-run"), Data: d}
}

func (ui *Console) importForm(*gin.Context) (page, error) { return ui.importPage(importData{}), nil }

func (ui *Console) importFile(c *gin.Context) (page, error) {
	if ui.Importer == nil {
		return page{}, fault.Invalid.Errorf("ironic.url is set, so nodes are enrolled in Ironic")
	}
	file, err := readUpload(c)
	var entries []nodefile.Entry
	if err == nil {
		entries, err = nodefile.ReadWith(file.Name, file.Content, file.Options)
	}
	var rows []builtin.Imported
	if err == nil {
		rows, err = ui.Importer.Import(c.Request.Context(), entries, file.ImportOptions)
	}
	if errors.Is(err, fault.Invalid) {
		return ui.importPage(importData{Problems: linesOf(secret.MaskText(err.Error()))}), nil
	}
	if !file.DryRun {
		ui.fleet.forget()
	}
	d := importData{IsPreview: file.DryRun, Total: len(rows), Counts: map[string]int{}}
	for _, row := range rows {
		d.Counts[string(row.Action)]++
	}
	// The rows with warnings come first, as the page has room for only some.
	slices.SortStableFunc(rows, func(a, b builtin.Imported) int { return min(len(b.Warnings), 1) - min(len(a.Warnings), 1) })
	const mostRows = 200
	d.Rows = rows[:min(len(rows), mostRows)]
	return ui.importPage(d), err
}

func readUpload(c *gin.Context) (file client.NodeFile, err error) {
	const roomForFields = 1 << 20
	tooLarge := fault.Invalid.Errorf("the file is larger than %d MiB; split it", client.MaxNodeFile>>20)
	req := c.Request
	req.Body = http.MaxBytesReader(c.Writer, req.Body, client.MaxNodeFile+roomForFields)
	// All of it stays in memory, as it may hold passwords.
	err = req.ParseMultipartForm(client.MaxNodeFile + roomForFields)
	if errors.As(err, new(*http.MaxBytesError)) {
		return file, tooLarge
	}
	upload, header, err := req.FormFile("file")
	if err != nil {
		return file, fault.Invalid.Errorf("choose a file")
	}
	defer upload.Close()
	if header.Size > client.MaxNodeFile {
		return file, tooLarge
	}
	file.Name = header.Filename
	file.Sheet = strings.TrimSpace(req.PostFormValue("sheet"))
	file.Password = req.PostFormValue("password")
	file.Update = req.PostFormValue("update") != ""
	file.DryRun = req.PostFormValue("step") != "import"
	if err := file.SetPairs(linesOf(req.PostFormValue("map")), linesOf(req.PostFormValue("default"))); err != nil {
		return file, err
	}
	file.Content, err = io.ReadAll(upload)
	return file, err
}

// linesOf leaves out empty lines, and the spaces around the others.
func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
