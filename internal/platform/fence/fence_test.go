package fence_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/platform/fence"
)

var errInService = errors.New("in service")

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }

func TestS01ABodyIsNotSentAfterAStallWhileConnecting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var state error
		var sent []byte
		stalling := roundTripper(func(req *http.Request) (_ *http.Response, err error) {
			time.Sleep(time.Minute)
			state = errInService
			sent, err = io.ReadAll(req.Body)
			return &http.Response{Body: http.NoBody}, err
		})
		err := fence.Guard(t.Context(), func(context.Context) error { return state }, func(ctx context.Context) error {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://bmc.example", strings.NewReader("ForceOff"))
			reply, err := fence.Send(stalling, req)
			if err != nil {
				return errors.New("a driver's own words")
			}
			return reply.Body.Close()
		})
		if !errors.Is(err, errInService) || len(sent) > 0 {
			t.Errorf("sent %q, and got %v", sent, err)
		}
	})
}

func TestS01AReadingThatComesBackLateIsMadeAgain(t *testing.T) {
	for _, c := range []struct {
		name   string
		takes  []time.Duration
		second error
		want   error
	}{
		{name: "quick", takes: []time.Duration{0}},
		{name: "a stall, and the node has changed", takes: []time.Duration{time.Minute, 0}, second: errInService, want: errInService},
		{name: "a stall, and nothing has changed", takes: []time.Duration{time.Minute, 0}},
		{name: "a slow peer", takes: []time.Duration{5 * time.Second, 5 * time.Second}},
		{name: "too slow a peer", takes: []time.Duration{time.Minute, time.Minute}, want: fence.ErrStale},
	} {
		synctest.Test(t, func(t *testing.T) {
			readings := 0
			read := func(context.Context) error {
				time.Sleep(c.takes[readings])
				readings++
				return []error{nil, c.second}[readings-1]
			}
			wrote := false
			err := fence.Guard(t.Context(), read, func(context.Context) error {
				wrote = true
				return nil
			})
			if !errors.Is(err, c.want) || wrote != (c.want == nil) || readings != len(c.takes) {
				t.Errorf("%s: %v after %d readings; wrote: %t", c.name, err, readings, wrote)
			}
		})
	}
}

func TestCheckAlwaysReadsAndRecheckOnlyOnceTheReadingIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		readings := 0
		read := func(context.Context) error {
			readings++
			return nil
		}
		var counts []int
		err := fence.Guard(t.Context(), read, func(ctx context.Context) error {
			for _, step := range []func(context.Context) error{fence.Check, fence.Recheck, wait, fence.Recheck} {
				if err := step(ctx); err != nil {
					return err
				}
				counts = append(counts, readings)
			}
			return nil
		})
		if got := fmt.Sprint(counts); err != nil || got != "[2 2 2 3]" {
			t.Errorf("readings after each step: %s (%v)", got, err)
		}
	})
}

func wait(context.Context) error {
	time.Sleep(fence.Fresh)
	return nil
}
