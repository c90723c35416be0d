package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
)

func nodeImportCommand() *cobra.Command {
	var req client.NodeFile
	var mappings, defaults []string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Enrol the nodes of a CSV, .xlsx, YAML or JSON file",
		Args:  cobra.ExactArgs(1),
		Long: "Enrol the nodes of a CSV file, an .xlsx workbook, or Ironic's YAML or JSON node file; - is standard input.\n" +
			"A bad row refuses the whole file. Repeating an import changes nothing, or finishes one that was cut short.",
		Example: "  name,driver,bmc_address,username,password,mac\n  r1-01,redfish,https://192.0.2.11,root,PASSWORD,52:54:00:12:34:56\n\n" +
			"  muster node import delivery.xlsx --map 'Asset=name' --map 'Service Tag=serial' --map 'Price=-' \\\n" +
			"    --default driver=redfish --default username=root --ask-password --dry-run",
	}
	password := passwordFlags(cmd, "the password of every BMC")
	flags := cmd.Flags()
	flags.BoolVar(&req.Update, "update", false, "write the file's values to nodes that exist already")
	flags.BoolVar(&req.DryRun, "dry-run", false, "check the file and show what would change, changing nothing")
	flags.StringArrayVar(&mappings, "map", nil, "read a column as another, with `HEADING=COLUMN`, or ignore it with HEADING=-; repeatable")
	flags.StringArrayVar(&defaults, "default", nil, "give `COLUMN=VALUE` to the rows that have none; repeatable")
	flags.StringVar(&req.Sheet, "sheet", "", "the `NAME` of the workbook's sheet, if several list nodes")
	return clientCommand(cmd, func(s session, args []string) (err error) {
		if err := req.SetPairs(mappings, defaults); err != nil {
			return err
		}
		req.Password, err = password.read(s, args)
		if err != nil {
			return err
		}
		return s.importFile(args[0], req)
	})
}

func (s session) importFile(path string, req client.NodeFile) (err error) {
	req.Name = path
	req.Content, err = readNodeFile(path)
	if err != nil {
		return err
	}
	result, err := s.api.ImportNodes(s.ctx, req)
	if errors.Is(err, fault.Invalid) {
		return fmt.Errorf("nothing was imported:\n%w", err)
	}
	if err != nil {
		return err
	}
	return s.print(result, func() error { return s.printImport(result.Nodes, req.DryRun) })
}

// readNodeFile reads a file, or standard input if the path is "-".
func readNodeFile(path string) ([]byte, error) {
	const limit = client.MaxNodeFile
	input := os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	content, err := io.ReadAll(io.LimitReader(input, limit+1))
	if err != nil {
		return nil, err
	}
	if len(content) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB; split it", path, limit>>20)
	}
	return content, nil
}

func (s session) printImport(nodes []builtin.Imported, dryRun bool) error {
	var rows [][]string
	counts := map[builtin.ImportAction]int{}
	for _, n := range nodes {
		counts[n.Action]++
		notes := n.Warnings
		if len(n.Updated) > 0 {
			notes = append([]string{strings.Join(n.Updated, ", ")}, notes...)
		}
		rows = append(rows, []string{n.Where, n.Name, n.UUID, string(n.Action), strings.Join(notes, "; ")})
	}
	if err := s.sheet([]string{"WHERE", "NAME", "UUID", "RESULT", "NOTE"}, rows); err != nil {
		return err
	}
	if err := s.printFieldChanges(nodes); err != nil {
		return err
	}
	s.line("")
	s.line("%d added, %d updated, %d unchanged.", counts[builtin.Added], counts[builtin.Updated], counts[builtin.Unchanged])
	if dryRun {
		s.line("That was a dry run: nothing has changed.")
	}
	return nil
}

func (s session) printFieldChanges(nodes []builtin.Imported) error {
	var rows [][]string
	for _, n := range nodes {
		for _, change := range n.Changes {
			rows = append(rows, []string{n.Where, n.Name, change.Field, change.From, change.To})
		}
	}
	if rows == nil {
		return nil
	}
	s.line("")
	return s.sheet([]string{"WHERE", "NAME", "FIELD", "FROM", "TO"}, rows)
}
