package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"muster/internal/hardware/health"
	"muster/internal/platform/fault"
)

const (
	requestTimeout = time.Minute
	maxReplyBytes  = 1 << 20
)

// retryIntervals gives pauses of 0.25 to 0.5 s at first, which double up to 7.5 to 15 s.
// They are random because a whole rack may be retrying.
func retryIntervals() backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     375 * time.Millisecond,
		MaxInterval:         11250 * time.Millisecond,
		Multiplier:          2,
		RandomizationFactor: 1.0 / 3,
	}
}

// Callback is where a report goes.
type Callback struct {
	URLs     []string     // complete, and tried in turn
	Insecure bool         // skip the check of the service's certificate
	Log      *slog.Logger // nil is the default logger
}

// Check refuses URLs that no number of retries would make work.
func (c Callback) Check() error {
	if len(c.URLs) == 0 {
		return fault.Invalid.Errorf("there is no callback URL")
	}
	for _, text := range c.URLs {
		if !isHTTPURL(text) {
			return fault.Invalid.Errorf("%q is not a callback URL; write it like http://HOST:5050/v1/continue", text)
		}
	}
	return nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Deliver posts the report until the service accepts or refuses it, or ctx ends, and
// returns the node's UUID. Each try sends the same bytes, so the service can tell a repeat.
func (c Callback) Deliver(ctx context.Context, report Report) (uuid string, err error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	answer, err := c.newSender().deliver(ctx, report)
	return answer.uuid, err
}

// answer is what the service says to a request that it accepts.
type answer struct {
	uuid  string
	order *health.Order
}

// sender posts to one URL of a callback until that fails, and then to the next.
type sender struct {
	client   *http.Client
	urls     []string
	failures int
	log      *slog.Logger
}

func (c Callback) newSender() *sender {
	return &sender{urls: c.URLs, log: cmp.Or(c.Log, slog.Default()), client: &http.Client{
		Timeout: requestTimeout,
		Transport: &http.Transport{
			TLSClientConfig:   &tls.Config{InsecureSkipVerify: c.Insecure},
			DisableKeepAlives: true,
		},
	}}
}

func (s *sender) postOnce(ctx context.Context, body []byte) (answer, error) {
	got, err := post(ctx, s.client, s.urls[s.failures%len(s.urls)], body)
	if err != nil {
		s.failures++
	}
	return got, err
}

func (s *sender) deliver(ctx context.Context, report Report) (answer, error) {
	body, err := json.Marshal(report)
	if err != nil {
		return answer{}, err
	}
	var lastErr error
	try := func() (answer, error) {
		got, err := s.postOnce(ctx, body)
		if err == nil {
			return got, nil
		}
		lastErr = err
		if !fault.KindOf(err).Retryable() {
			return answer{}, backoff.Permanent(err)
		}
		s.log.Warn("the report was not delivered; trying again", "error", err)
		return answer{}, err
	}
	// An elapsed time of 0 means no limit, so only ctx ends the retries.
	got, err := backoff.Retry(ctx, try, backoff.WithBackOff(retryIntervals()), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return got, nil
	case fault.KindOf(lastErr).Retryable(): // ctx has ended, and the last failure says more than that.
		return answer{}, fmt.Errorf("gave up delivering the report: %w", lastErr)
	default:
		return answer{}, lastErr
	}
}

func post(ctx context.Context, client *http.Client, url string, body []byte) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer{}, fault.Invalid.Wrap(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, fault.Unavailable.Wrap(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil {
		return answer{}, fault.Unavailable.Wrap(err)
	}

	var reply struct {
		UUID  string                // from /v1/continue
		Node  struct{ UUID string } // from /v1/continue_inspection
		Tests *health.Order
		Error struct{ Message string }
	}
	isJSON := json.Unmarshal(text, &reply) == nil
	if reply.Error.Message != "" {
		text = []byte(reply.Error.Message)
	}
	kind := fault.Invalid
	switch status := resp.StatusCode; {
	case status < 300 && isJSON:
		return answer{uuid: cmp.Or(reply.UUID, reply.Node.UUID), order: reply.Tests}, nil
	case status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		kind = fault.Unavailable
	}
	oneLine := strings.Join(strings.Fields(string(text)), " ")
	return answer{}, kind.Errorf("%s answered %s: %.300s", req.URL.Redacted(), resp.Status, oneLine)
}
