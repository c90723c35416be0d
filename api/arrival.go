package api

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// readBuffer is all the memory that a stalled sender is sure to hold.
const readBuffer = 8 << 10

var errEvicted = unreadBody{error: fault.Unavailable.Errorf("too many large bodies are arriving, and this one has taken the longest; try again shortly")}

// arrival is a body that is arriving or waiting to be used. It is in memory while the spool has
// room there, and otherwise in a file. Nothing about it ever waits for another sender.
type arrival struct {
	spool    *Spool
	size     int64
	cost     int64 // of decoding it
	inMemory []byte
	onDisk   int64 // guarded by spool.mu

	mu      sync.Mutex
	file    *os.File
	evicted bool
}

// receive reads the body to its end.
func (a *arrival) receive(body io.Reader) error {
	_, err := io.CopyBuffer(a, body, make([]byte, readBuffer))
	a.spool.markArrived(a)
	return err
}

func (a *arrival) Write(p []byte) (int, error) {
	a.size += int64(len(p))
	a.cost += jsondoc.Cost(p)
	if a.file == nil {
		if a.size <= MaxBody && a.spool.inMemory.TryAcquire(int64(len(p))) {
			a.inMemory = append(a.inMemory, p...)
			return len(p), nil
		}
		if err := a.moveToDisk(); err != nil {
			return 0, err
		}
	}
	return len(p), a.writeToDisk(p)
}

func (a *arrival) moveToDisk() error {
	file, err := os.CreateTemp(a.spool.dir, "body")
	if err != nil {
		return unreadBody{error: fault.Unavailable.Errorf("cannot spool the body: %w; check api.spool_dir", err)}
	}
	os.Remove(file.Name()) // The open file stays usable, and not even kill -9 leaves it behind.
	a.file = file
	a.spool.markArriving(a)
	defer a.freeMemory()
	return a.writeToDisk(a.inMemory)
}

func (a *arrival) writeToDisk(p []byte) error {
	if err := a.spool.claimDisk(a, int64(len(p))); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.evicted {
		return errEvicted
	}
	_, err := a.file.Write(p)
	return fault.Unavailable.Wrap(err)
}

// evict frees the body's disk space. Its sender learns of that when it next sends something.
func (a *arrival) evict() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.evicted = true
	a.file.Close()
}

// bytes returns the whole body, once it has been received.
func (a *arrival) bytes() ([]byte, error) {
	if a.file == nil {
		return a.inMemory, nil
	}
	whole := make([]byte, a.size)
	_, err := a.file.ReadAt(whole, 0)
	if errors.Is(err, os.ErrClosed) {
		return nil, errEvicted
	}
	return whole, fault.Unavailable.Wrap(err)
}

func (a *arrival) freeMemory() {
	a.spool.inMemory.Release(int64(len(a.inMemory)))
	a.inMemory = nil
}

func (a *arrival) close() {
	a.freeMemory()
	if a.file != nil {
		a.file.Close()
		a.spool.releaseDisk(a)
	}
}

func (s *Spool) markArriving(a *arrival) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arriving = append(s.arriving, a)
}

func (s *Spool) markArrived(a *arrival) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.arriving, a); i >= 0 {
		s.arriving = slices.Delete(s.arriving, i, i+1)
	}
}

// claimDisk finds room for more of a body. If the spool is full, it evicts
// the bodies that have been arriving the longest, so stalled senders cannot keep it full.
func (s *Spool) claimDisk(a *arrival, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.onDisk+size > s.diskLimit {
		if !slices.Contains(s.arriving, a) {
			return errEvicted
		}
		oldest := s.arriving[0]
		s.arriving = slices.Delete(s.arriving, 0, 1)
		oldest.evict()
		s.onDisk -= oldest.onDisk
		oldest.onDisk = 0
	}
	s.onDisk += size
	a.onDisk += size
	return nil
}

func (s *Spool) releaseDisk(a *arrival) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onDisk -= a.onDisk
}
