package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"muster/internal/platform/secret"
)

// maxLogText bounds what an archive from an anonymous sender may unpack to.
const maxLogText = 64 << 20

type logFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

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
		files, unpackErr := unpack(archive)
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

// unpack reads the archive in memory: the names in it are never used as paths.
func unpack(archive []byte) ([]logFile, error) {
	files := []logFile{}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return files, err
	}
	entries := tar.NewReader(io.LimitReader(unzipped, 2*maxLogText))
	remaining := int64(maxLogText)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return files, err
		}
		remaining -= header.Size
		if remaining < 0 {
			return files, fmt.Errorf("they unpack to more than %d MiB", maxLogText>>20)
		}
		text, err := io.ReadAll(entries)
		if err != nil {
			return files, err
		}
		if header.Typeflag == tar.TypeReg {
			files = append(files, logFile{Name: header.Name, Text: secret.MaskText(string(text))})
		}
	}
}
