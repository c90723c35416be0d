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

// lockDataDir creates the data directory, and keeps other processes out of it. The kernel drops the lock if we are killed.
func lockDataDir(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, dataDirError(dir, err)
	}
	if err := checkWritable(dir); err != nil {
		return nil, dataDirError(dir, err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, dataDirError(dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("another muster dev is using the data directory %s; stop it, or choose another with --data DIR", dir)
	}
	return func() { lock.Close() }, nil
}

func dataDirError(dir string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return fmt.Errorf("cannot write to the data directory %s (%w); choose another with --data DIR", dir, pathErr.Err)
	}
	return fmt.Errorf("cannot lock the data directory %s (%w); choose another with --data DIR", dir, err)
}

func checkWritable(dir string) error {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// ensureKey returns the directory's key file, which it creates on the first start.
func ensureKey(dir string) (string, error) {
	path := filepath.Join(dir, "keys")
	_, err := os.Stat(path)
	if err == nil {
		return path, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, "muster.db")); err == nil {
		return "", fmt.Errorf("%s is missing, and the database beside it cannot be read without it; restore it, or set database.key_file", path)
	}
	// It must be on disk, whole, before anything is encrypted with it.
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	_, writeErr := fmt.Fprintln(file, secret.NewKey())
	syncErr := file.Sync()
	closeErr := file.Close()
	if err := errors.Join(writeErr, syncErr, closeErr); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}
