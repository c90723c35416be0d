package cli

import (
	"errors"
	"fmt"
	"os"

	"muster/internal/inspection/history"

	"github.com/spf13/cobra"
)

// maxLogText bounds what an archive from an anonymous sender may unpack to.
const maxLogText = 64 << 20

func logsCommand() *cobra.Command {
	var saveAs string
	cmd := clientCommand(&cobra.Command{
		Use:   "logs NODE",
		Short: "Show the logs that the ramdisk sent with a node's last report",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		archive, err := s.api.Logs(s.ctx, args[0])
		if err != nil {
			return err
		}
		if saveAs != "" {
			return os.WriteFile(saveAs, archive, 0o600)
		}
		// The files before a damaged part of the archive are still shown.
		files, unpackErr := history.UnpackLogs(archive, maxLogText)
		if unpackErr != nil {
			unpackErr = fmt.Errorf("the logs cannot be shown in full: %w; --save FILE keeps them as they came", unpackErr)
		}
		printErr := s.print(files, func() error {
			for _, file := range files {
				s.line("==> %s <==", file.Name)
				fmt.Fprintln(s.out, plainLines(file.Text))
			}
			return nil
		})
		return errors.Join(unpackErr, printErr)
	})
	cmd.Flags().StringVar(&saveAs, "save", "", "write the tar.gz to `FILE` as it came, secrets included")
	return cmd
}
