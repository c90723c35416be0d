package api

import (
	"context"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"muster/internal/platform/fault"
	"muster/internal/processing/reportmemory"
)

const (
	arrivalMemory = 32 << 20        // of bodies that are arriving or waiting; the rest are on disk
	arrivalDisk   = 400 * MaxReport // likewise

	handlingTimeout = 10 * time.Minute // for handling a body, which goes on if its sender disconnects
)

// Spool takes in bodies with bounded memory. Only a body that has arrived in full waits for the
// memory to be decoded in, so a slow sender holds nothing that others wait for.
type Spool struct {
	dir       string
	inMemory  *semaphore.Weighted
	decoding  *reportmemory.Budget
	diskLimit int64

	mu       sync.Mutex
	onDisk   int64
	arriving []*arrival // on disk and not yet complete, oldest first
}

// NewSpool returns a spool in dir; "" is the system's temporary directory.
func NewSpool(dir string) *Spool {
	return &Spool{
		dir:       dir,
		inMemory:  semaphore.NewWeighted(arrivalMemory),
		decoding:  reportmemory.NewBudget(),
		diskLimit: arrivalDisk,
	}
}

// WithBody calls use with a body of up to MaxReport bytes, once there is memory to decode it.
// A body that has arrived is used even if its sender disconnects: ironic-python-agent does after 30 s, and does not try again.
func (s *Spool) WithBody(c *gin.Context, use func(body []byte) error) error {
	return s.withBody(c, MaxReport, use)
}

func (s *Spool) withBody(c *gin.Context, limit int64, use func(body []byte) error) error {
	body, err := limitBody(c, limit)
	if err != nil {
		return err
	}
	received := &arrival{spool: s}
	defer received.close()
	if err := received.receive(body); err != nil {
		return err
	}

	restore := ignoreDisconnect(c)
	defer restore()
	release, err := s.decoding.Reserve(c.Request.Context(), received.cost)
	if err != nil {
		return fault.Unavailable.Errorf("too many large bodies are waiting; try again shortly")
	}
	defer release()
	whole, err := received.bytes()
	if err != nil {
		return err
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
