package api

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"muster/internal/platform/fault"
)

func request(body io.Reader) *gin.Context {
	return &gin.Context{Request: httptest.NewRequest(http.MethodPost, "/", body)}
}

// stall sends size bytes and then nothing, until finish is called.
func stall(t *testing.T, s *Spool, size int) (finish func() error) {
	t.Helper()
	body, sender := io.Pipe()
	result := make(chan error, 1)
	go func() { result <- s.WithBody(request(body), func([]byte) error { return nil }) }()
	for _, piece := range []string{strings.Repeat(" ", size), ""} { // the second is read once the first is stored
		if _, err := io.WriteString(sender, piece); err != nil {
			t.Fatal(err)
		}
	}
	return func() error {
		sender.Close()
		return <-result
	}
}

func TestS24StalledSendersHoldNothingThatOthersNeed(t *testing.T) {
	const size = 256 << 10
	s := NewSpool(t.TempDir())
	s.diskLimit = 4 * size
	const inMemory = arrivalMemory / size
	var stalled []func() error
	for range inMemory + 4 {
		stalled = append(stalled, stall(t, s, size))
	}
	if s.onDisk != s.diskLimit {
		t.Errorf("%d bytes are on disk, want all that memory has no room for", s.onDisk)
	}

	honest := strings.Repeat("0123456789", 10_000)
	err := s.WithBody(request(strings.NewReader(honest)), func(body []byte) error {
		if string(body) != honest {
			t.Error("the body was changed")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}

	for i, finish := range stalled {
		err := finish()
		oldestOnDisk := i == inMemory
		if errors.Is(err, fault.Unavailable) != oldestOnDisk {
			t.Errorf("sender %d: got %v", i, err)
		}
	}
	if s.onDisk != 0 || len(s.arriving) != 0 || !s.inMemory.TryAcquire(arrivalMemory) {
		t.Errorf("not all was freed: %d bytes on disk, %d arriving", s.onDisk, len(s.arriving))
	}
}
