package api

import (
	"context"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"muster/internal/platform/fault"
)

const (
	smallReport  = 256 << 10       // read straight into memory
	memoryBudget = MaxReport + 1   // of large reports being handled at once
	diskBudget   = 400 * MaxReport // of large reports waiting

	handlingBound = 10 * time.Minute // for a body that has arrived, whose sender may have left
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
// A body that has arrived is used even if its sender hangs up: ironic-python-agent does after 30 s, and does not try again.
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
		defer outliveSender(c)()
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

	defer outliveSender(c)()
	if err := s.memory.Acquire(c.Request.Context(), spooled.size); err != nil {
		return fault.Unavailable.Errorf("too many large reports are waiting; try again shortly")
	}
	defer s.memory.Release(spooled.size)
	whole := make([]byte, spooled.size)
	if _, err := file.ReadAt(whole, 0); err != nil {
		return fault.Unavailable.Wrap(err)
	}
	return use(whole)
}

// outliveSender frees the request's context from its connection, until restore is called.
func outliveSender(c *gin.Context) (restore func()) {
	original := c.Request
	ctx, cancel := context.WithTimeout(context.WithoutCancel(original.Context()), handlingBound)
	c.Request = original.WithContext(ctx)
	return func() { cancel(); c.Request = original }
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
