package api

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"muster/internal/fault"
)

const (
	smallReport  = 256 << 10       // read straight into memory
	memoryBudget = MaxReport + 1   // of large reports being handled at once
	diskBudget   = 400 * MaxReport // of large reports waiting
)

// Spool takes in large bodies with bounded memory. Each goes to disk while it arrives,
// so a slow sender holds no memory that others wait for.
type Spool struct {
	dir    string
	memory *semaphore.Weighted
	onDisk atomic.Int64
}

// NewSpool returns a spool in dir; "" is the system's temporary directory.
func NewSpool(dir string) *Spool {
	return &Spool{dir: dir, memory: semaphore.NewWeighted(memoryBudget)}
}

// WithBody calls use with a body of up to MaxReport bytes, once there is memory for it.
func (s *Spool) WithBody(c *gin.Context, use func(body []byte) error) error {
	body, err := guard(c, MaxReport)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(body, smallReport))
	if err != nil {
		return err
	}
	if len(head) < smallReport {
		return use(head)
	}
	file, err := os.CreateTemp(s.dir, "report")
	if err != nil {
		return fault.Unavailable.Errorf("cannot spool a large report: %w; check api.spool_dir", err)
	}
	defer file.Close()
	os.Remove(file.Name()) // nothing is left behind, even by kill -9
	spooled := &spoolFile{spool: s, file: file}
	defer func() { s.onDisk.Add(-spooled.size) }()
	if _, err := spooled.Write(head); err != nil {
		return err
	}
	if _, err := io.Copy(spooled, body); err != nil {
		return err
	}

	if err := s.memory.Acquire(c.Request.Context(), spooled.size); err != nil {
		return err
	}
	defer s.memory.Release(spooled.size)
	whole := make([]byte, spooled.size)
	if _, err := file.ReadAt(whole, 0); err != nil {
		return fault.Unavailable.Wrap(err)
	}
	return use(whole)
}

type spoolFile struct {
	spool *Spool
	file  *os.File
	size  int64
}

func (f *spoolFile) Write(p []byte) (int, error) {
	f.size += int64(len(p))
	if f.spool.onDisk.Add(int64(len(p))) > diskBudget {
		return 0, fault.Unavailable.Errorf("too many large reports are arriving; try again shortly")
	}
	n, err := f.file.Write(p)
	return n, fault.Unavailable.Wrap(err)
}
