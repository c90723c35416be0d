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
	stamp   string
	checked time.Time
}

// New reads the value for the first time.
func New[T any](log *slog.Logger, read func() (T, error), paths ...string) (*Value[T], error) {
	v := &Value[T]{paths: paths, read: read, log: log}
	v.stamp = v.currentStamp()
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
	if stamp := v.currentStamp(); stamp != v.stamp {
		v.stamp = stamp
		if value, err := v.read(); err != nil {
			v.log.Error("a changed file is unusable; its last good content stays in force", "error", err)
		} else {
			v.value = value
		}
	}
	return v.value
}

func (v *Value[T]) currentStamp() (stamp string) {
	for _, path := range v.paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(info.ModTime().UnixNano(), info.Size(), ";")
		}
	}
	return stamp
}
