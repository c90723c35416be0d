// Package watched holds a value that is read from files, and reads it again when they change.
package watched

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const checkPeriod = time.Second

// Value is safe for concurrent use.
type Value[T any] struct {
	paths []string
	read  func() (T, error)
	log   *slog.Logger

	mu      sync.Mutex
	value   T
	version string // of the files when they were last read
	checked time.Time
}

// New reads the value for the first time.
func New[T any](log *slog.Logger, read func() (T, error), paths ...string) (*Value[T], error) {
	v := &Value[T]{paths: paths, read: read, log: log}
	v.version = v.currentVersion()
	var err error
	v.value, err = read()
	return v, err
}

// Get returns the value. If the files have become unusable, the last good one stays.
func (v *Value[T]) Get() T {
	v.mu.Lock()
	defer v.mu.Unlock()
	if time.Since(v.checked) < checkPeriod {
		return v.value
	}
	v.checked = time.Now()
	version := v.currentVersion()
	if version == v.version {
		return v.value
	}
	v.version = version
	value, err := v.read()
	if err != nil {
		v.log.Error("a changed file is unusable; its last good content stays in force", "error", err)
		return v.value
	}
	v.value = value
	return v.value
}

// currentVersion is text that changes when the size or the modification time of a file does.
func (v *Value[T]) currentVersion() (version string) {
	for _, path := range v.paths {
		if info, err := os.Stat(path); err == nil {
			version += fmt.Sprint(info.ModTime().UnixNano(), info.Size(), ";")
		}
	}
	return version
}
