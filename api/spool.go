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

	handlingTimeout = 10 * time.Minute // for handling a body, which goes on if its sender disconnects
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
// A body that has arrived is used even if its sender disconnects: ironic-python-agent does after 30 s, and does not try again.
func (s *Spool) WithBody(c *gin.Context, use func(body []byte) error) error {
	body, err := limitBody(c, MaxReport)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(body, smallReport))
	if err != nil {
		return err
	}
	if len(head) < smallReport {
		restore := ignoreDisconnect(c)
		defer restore()
		return use(head)
	}
	file, err := os.CreateTemp(s.dir, "report")
	if err != nil {
		return fault.Unavailable.Errorf("cannot spool a large report: %w; check api.spool_dir", err)
	}
	defer file.Close()
	os.Remove(file.Name()) // The open file stays usable, and not even kill -9 leaves it behind.
	spooled := &spoolFile{spool: s, file: file}
	defer func() { s.onDisk.Add(-spooled.size) }()
	if _, err := spooled.Write(head); err != nil {
		return err
	}
	if _, err := io.Copy(spooled, body); err != nil {
		return err
	}

	restore := ignoreDisconnect(c)
	defer restore()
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

// ReadJSON is api.ReadJSON for a body of up to MaxReport bytes.
func (s *Spool) ReadJSON(c *gin.Context, into any) error {
	return s.WithBody(c, func(body []byte) error {
		return DecodeJSON(body, into)
	})
}

// ignoreDisconnect keeps the request's context alive if the connection closes, until restore is called.
func ignoreDisconnect(c *gin.Context) (restore func()) {
	original := c.Request
	ctx, cancel := context.WithTimeout(context.WithoutCancel(original.Context()), handlingTimeout)
	c.Request = original.WithContext(ctx)
	return func() {
		cancel()
		c.Request = original
	}
}

// spoolFile counts what is written to a file against the spool's disk budget.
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
