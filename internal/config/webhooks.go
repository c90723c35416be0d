package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"muster/internal/run"
)

// Webhooks says who is told of what.
type Webhooks struct {
	URLs        []string      `key:"urls" help:"Where to post each event as signed JSON."`
	SecretFile  string        `key:"secret_file" help:"A file with the secret that signs them. Required with webhooks.urls."`
	Events      []string      `key:"events" default:"run.finished,run.failed,verdict.changed,batch.paused,batch.ended" help:"The events that go to webhooks.urls."`
	SlackURLs   []string      `key:"slack_urls" help:"Where to post each event as a line of text, as Slack's incoming webhooks take it."`
	SlackEvents []string      `key:"slack_events" default:"run.failed,batch.paused,batch.ended" help:"The events that go to webhooks.slack_urls."`
	GiveUpAfter time.Duration `key:"give_up_after" default:"72h" help:"How long an event is tried before it is dropped."`
}

func (w Webhooks) check(*Config) error {
	for i, text := range slices.Concat(w.URLs, w.SlackURLs) {
		// The error leaves the URL out, since its path may be a secret.
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fmt.Errorf("settings webhooks.urls and webhooks.slack_urls: number %d is not an http or https URL", i+1)
		}
	}
	for _, name := range slices.Concat(w.Events, w.SlackEvents) {
		if !slices.Contains(run.NoticeTypes, run.NoticeType(name)) {
			return fmt.Errorf("settings webhooks.events and webhooks.slack_events: %q is not one of %v", name, run.NoticeTypes)
		}
	}
	if len(w.URLs) > 0 && w.SecretFile == "" {
		return errors.New(`setting webhooks.secret_file is missing; make the file with: echo "whsec_$(openssl rand -base64 32)" > FILE`)
	}
	return atLeast("webhooks.give_up_after", w.GiveUpAfter, time.Second)
}
