package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"muster/internal/importers/nodefile"
	"muster/internal/platform/jsondoc"
)

var exportWriters = map[string]func(io.Writer, []jsondoc.Object) error{
	"csv": nodefile.WriteCSV, "json": nodefile.WriteJSON, "xlsx": nodefile.WriteWorkbook,
}

func nodeExportCommand() *cobra.Command {
	var path string
	cmd := clientCommand(&cobra.Command{
		Use:     "export [NODE...]",
		Short:   "Write nodes as a file that import reads, without their passwords",
		Example: "  muster node export --where rack=R1 > r1.csv\n  muster node export --file fleet.xlsx",
	}, func(s session, args []string) error {
		format, err := s.exportFormat(path)
		if err != nil {
			return err
		}
		p, err := s.pick(args)
		if err != nil {
			return err
		}
		export, err := s.api.ExportNodes(s.ctx, p.Request)
		switch {
		case err != nil:
			return err
		case len(export.Nodes) == 0 && p.bySelection:
			return p.errEmpty()
		case len(export.Nodes) == 0:
			return errNoNodes
		}
		if err := s.saveExport(path, format, export.Nodes); err != nil {
			return err
		}
		if len(export.Withheld) > 0 {
			s.note("Left out as secrets: %s", strings.Join(export.Withheld, ", "))
		}
		return nil
	}, "csv", "xlsx")
	cmd.Flags().StringVar(&path, "file", "", "write to a `FILE`, in the format of its extension")
	format := cmd.Flags().Lookup("output")
	format.Usage = "one of csv, json, xlsx"
	format.DefValue = "csv"
	return withWhere(cmd)
}

func (s session) exportFormat(path string) (string, error) {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	namesFormat := exportWriters[extension] != nil
	isGiven := s.format != "table"
	switch {
	case isGiven && namesFormat && extension != s.format:
		return "", fmt.Errorf("-o says %s, and the file's name says %s", s.format, extension)
	case s.format == "xlsx" && path == "" && term.IsTerminal(int(os.Stdout.Fd())):
		return "", errors.New("a workbook cannot be shown on a terminal; give --file")
	case isGiven:
		return s.format, nil
	case namesFormat:
		return extension, nil
	case path != "":
		return "", errors.New("the file's name does not end in .csv, .json or .xlsx; give the format with -o")
	}
	return "csv", nil
}

// saveExport touches the file only once the whole export is ready.
func (s session) saveExport(path, format string, nodes []jsondoc.Object) error {
	var content bytes.Buffer
	if err := exportWriters[format](&content, nodes); err != nil {
		return err
	}
	if path != "" {
		return os.WriteFile(path, content.Bytes(), 0o600)
	}
	_, err := content.WriteTo(s.out)
	return err
}
