package agent

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"muster/internal/platform/fault"
)

const (
	requestTimeout = time.Minute
	firstRetry     = 500 * time.Millisecond
	slowestRetry   = 15 * time.Second
)

// Callback is where a report goes.
type Callback struct {
	URLs     []string // complete, and tried in turn
	Insecure bool     // skip the check of the service's certificate
}

// Check refuses URLs that no number of retries would make work.
func (c Callback) Check() error {
	if len(c.URLs) == 0 {
		return fault.Invalid.Errorf("there is no callback URL")
	}
	for _, text := range c.URLs {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fault.Invalid.Errorf("%q is not a callback URL; write it like http://HOST:5050/v1/continue", text)
		}
	}
	return nil
}

// Deliver posts the report until the service accepts or refuses it, or ctx ends, and
// returns the node's UUID. Each try sends the same bytes, so the service can tell a repeat.
func (c Callback) Deliver(ctx context.Context, report Report) (uuid string, err error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	body, err := json.Marshal(report)
	if err != nil {
		return "", err
	}
	client := &http.Client{Timeout: requestTimeout, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: c.Insecure}, DisableKeepAlives: true,
	}}
	for try, pause := 0, firstRetry; ; try, pause = try+1, min(2*pause, slowestRetry) {
		uuid, err = post(ctx, client, c.URLs[try%len(c.URLs)], body)
		if err == nil || !fault.KindOf(err).Retryable() {
			return uuid, err
		}
		slog.Warn("the report was not delivered; trying again", "error", err)
		select {
		case <-ctx.Done():
			return "", fmt.Errorf("gave up delivering the report: %w", err)
		case <-time.After(pause/2 + rand.N(pause/2)): // A whole rack may be retrying.
		}
	}
}

func post(ctx context.Context, client *http.Client, url string, body []byte) (uuid string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return "", fault.Invalid.Wrap(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return "", fault.Unavailable.Wrap(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return "", fault.Unavailable.Wrap(err)
	}

	var reply struct {
		UUID  string
		Node  struct{ UUID string }
		Error struct{ Message string }
	}
	isJSON := json.Unmarshal(text, &reply) == nil
	if reply.Error.Message != "" {
		text = []byte(reply.Error.Message)
	}
	kind := fault.Invalid
	switch status := resp.StatusCode; {
	case status < 300 && isJSON:
		return reply.UUID + reply.Node.UUID, nil // Each of the two callbacks uses one of them.
	case status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		kind = fault.Unavailable
	}
	return "", kind.Errorf("%s answered %s: %.300s", req.URL.Redacted(), resp.Status, strings.Join(strings.Fields(string(text)), " "))
}
