package dev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"muster/internal/platform/secret"
)

// claim makes the data directory ours alone. The kernel drops the lock if we are killed.
func claim(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, "lock"))
	var got bool
	if err = os.MkdirAll(dir, 0o700); err == nil {
		err = probe(dir)
	}
	if err == nil {
		got, err = lock.TryLock()
	}
	var pathErr *fs.PathError
	switch {
	case errors.As(err, &pathErr):
		return nil, fmt.Errorf("cannot write to the data directory %s (%w); choose another with --data DIR", dir, pathErr.Err)
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data directory %s (%w); choose another with --data DIR", dir, err)
	case !got:
		return nil, fmt.Errorf("another muster dev is using the data directory %s; stop it, or choose another with --data DIR", dir)
	}
	return func() { lock.Close() }, nil
}

func probe(dir string) error {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// ensureKey returns the directory's key file, which it creates on the first start.
func ensureKey(dir string) (string, error) {
	path := filepath.Join(dir, "keys")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	if _, err := os.Stat(filepath.Join(dir, "muster.db")); err == nil {
		return "", fmt.Errorf("%s is missing, and the database beside it cannot be read without it; restore it, or set database.key_file", path)
	}
	// It must be on disk, whole, before anything is encrypted with it.
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintln(file, secret.NewKey())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}
