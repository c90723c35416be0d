package history

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"muster/internal/platform/secret"
)

// LogFile is one of the files that a ramdisk sent, with its secrets masked.
type LogFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// UnpackLogs reads the archive in memory: the names in it are never used as paths. The limit, in bytes, bounds
// what an anonymous sender can make it hold. With an error it returns the files before the damage.
func UnpackLogs(archive []byte, limit int64) ([]LogFile, error) {
	files := []LogFile{}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return files, err
	}
	entries := tar.NewReader(io.LimitReader(unzipped, 2*limit))
	remaining := limit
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
			return files, fmt.Errorf("they unpack to more than %d MiB", limit>>20)
		}
		text, err := io.ReadAll(entries)
		if err != nil {
			return files, err
		}
		if header.Typeflag == tar.TypeReg {
			files = append(files, LogFile{Name: header.Name, Text: secret.MaskText(string(text))})
		}
	}
}
