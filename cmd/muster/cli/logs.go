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
		Use: "logs NODE", Short: "Show the logs that the ramdisk sent with a node's last report", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		var archive []byte
		if err := s.get(nodePath(args[0], "logs"), &archive); err != nil {
			return err
		}
		if saveAs != "" {
			return os.WriteFile(saveAs, archive, 0o600)
		}
		files, err := unpack(archive)
		if err != nil {
			err = fmt.Errorf("the logs cannot be shown in full: %w; --save FILE keeps them as they came", err)
		}
		return errors.Join(err, s.print(files, func() error {
			for _, file := range files {
				s.line("==> %s <==", file.Name)
				fmt.Fprintln(s.out, plainLines(file.Text))
			}
			return nil
		}))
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
	entries, room := tar.NewReader(io.LimitReader(unzipped, 2*maxLogText)), int64(maxLogText)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return files, err
		}
		if room -= header.Size; room < 0 {
			return files, fmt.Errorf("they unpack to more than %d MiB", maxLogText>>20)
		}
		text, err := io.ReadAll(entries)
		if err != nil {
			return files, err
		}
		if header.Typeflag == tar.TypeReg {
			files = append(files, logFile{header.Name, secret.MaskText(string(text))})
		}
	}
}
