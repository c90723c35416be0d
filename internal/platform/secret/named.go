package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ReadNamed returns the secret in one file of a directory, without the end of its line.
// A name that would lead to another directory is fs.ErrNotExist.
func ReadNamed(dir, name string) (string, error) {
	if name != filepath.Base(name) || !filepath.IsLocal(name) {
		return "", fs.ErrNotExist
	}
	text, err := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimRight(string(text), "\r\n"), err
}
