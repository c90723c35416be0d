package netboot

import (
	"log/slog"
	"sync"
	"time"
)

const warningPeriod = time.Minute

// warnings logs each message at most once in a warningPeriod, since any packet can cause one.
type warnings struct {
	logger *slog.Logger

	mu       sync.Mutex
	loggedAt map[string]time.Time
}

func newWarnings(logger *slog.Logger) *warnings {
	return &warnings{logger: logger, loggedAt: map[string]time.Time{}}
}

// log takes one of a few fixed messages. What varies goes in the attributes.
func (w *warnings) log(message string, attributes ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.loggedAt[message]) < warningPeriod {
		return
	}
	w.loggedAt[message] = time.Now()
	w.logger.Warn(message, attributes...)
}
