// Package webhook posts notices to their receivers. Package outbox decides when.
package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"muster/internal/config"
	"muster/internal/run"
	"muster/internal/store"
)

// Timeout is how long a receiver may take to answer.
const Timeout = 10 * time.Second

// Receiver is one URL.
type Receiver struct {
	// ID stands for the URL in the database, and Host in the log. The rest of it may be a secret.
	ID   string
	Host string

	url    string
	slack  bool
	signer *standard.Webhook // nil if there is no secret
}

// Receivers returns those that the settings name, and which of them want each type of notice.
func Receivers(settings config.Webhooks) (receivers []Receiver, subscribers store.Subscribers, err error) {
	signer, err := readSecret(settings.SecretFile)
	if err != nil {
		return nil, nil, fmt.Errorf("setting webhooks.secret_file: %w", err)
	}
	subscribers = store.Subscribers{}
	add := func(urls, events []string, slack bool) {
		for _, address := range unique(urls) {
			digest := sha256.Sum256(fmt.Append(nil, slack, address))
			parsed, _ := url.Parse(address) // The settings have been checked.
			r := Receiver{ID: hex.EncodeToString(digest[:8]), Host: parsed.Host, url: address, slack: slack, signer: signer}
			receivers = append(receivers, r)
			for _, event := range unique(events) {
				subscribers[run.NoticeType(event)] = append(subscribers[run.NoticeType(event)], r.ID)
			}
		}
	}
	add(settings.URLs, settings.Events, false)
	add(settings.SlackURLs, settings.SlackEvents, true)
	return receivers, subscribers, nil
}

func unique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// readSecret takes whsec_ and base64, as Standard Webhooks writes a secret, or else any text as it is.
func readSecret(path string) (*standard.Webhook, error) {
	if path == "" {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	const shortest = 16
	secret := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if len(secret) < shortest {
		return nil, fmt.Errorf("%s must hold at least %d characters", path, shortest)
	}
	if strings.HasPrefix(secret, "whsec_") {
		return standard.NewWebhook(secret)
	}
	return standard.NewWebhookRaw([]byte(secret))
}

// A redirect is a failure, so that an event goes only where the operator said.
var client = &http.Client{Timeout: Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post makes one attempt. Only a 2xx is a success.
func (r Receiver) Post(ctx context.Context, d run.Delivery) error {
	req, err := r.request(ctx, d)
	if err != nil {
		return err
	}
	reply, err := client.Do(req)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 64<<10) // so that the connection is used again
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", reply.StatusCode)
	}
	return nil
}

func (r Receiver) request(ctx context.Context, d run.Delivery) (req *http.Request, err error) {
	body := []byte(d.Notice)
	if r.slack {
		body, err = slackForm(body)
		if err != nil {
			return nil, err
		}
	}
	req, err = http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standard.HeaderWebhookID, d.NoticeID)
	req.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if r.signer == nil {
		return req, nil
	}
	signature, err := r.signer.Sign(d.NoticeID, now, body)
	req.Header.Set(standard.HeaderWebhookSignature, signature)
	return req, err
}
