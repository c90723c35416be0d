package sim

import (
	"bytes"
	"context"
	"net/http"
	"time"
)

const (
	// patience outlasts a restart of the service.
	patience     = 15 * time.Minute
	firstRetry   = 200 * time.Millisecond
	slowestRetry = 2 * time.Second
)

// runRamdisk is one network boot. Its context ends at power-off.
func (s *Server) runRamdisk(ctx context.Context) {
	const steps = 7
	options := s.fleet.options
	pause := options.BootTime + options.BootSpread*time.Duration(s.number*3%steps)/(steps-1)
	retry := firstRetry
	ctx, cancel := context.WithTimeout(ctx, pause+patience)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		status, err := s.Post(ctx)
		if err == nil && status != http.StatusConflict && status < http.StatusInternalServerError {
			return
		}
		pause, retry = retry, min(2*retry, slowestRetry)
	}
}

// Post sends the report once, whatever the power state, and returns the reply's status.
func (s *Server) Post(ctx context.Context) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.fleet.options.CallbackURL, bytes.NewReader(s.Report()))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.fleet.client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	s.locked(func() { s.replies = append(s.replies, resp.StatusCode) })
	return resp.StatusCode, nil
}
