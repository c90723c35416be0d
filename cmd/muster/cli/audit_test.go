package cli

import (
	"testing"
	"time"
)

func TestParsePastTime(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"90m": "2026-03-10T08:30:00Z", "7d": "2026-03-03T10:00:00Z",
		"2026-03-01": "2026-02-28T22:00:00Z", "2026-03-01 08:00": "2026-03-01T06:00:00Z", "2026-03-01T08:00:05": "2026-03-01T06:00:05Z",
		"2026-03-01T08:00:05Z": "2026-03-01T08:00:05Z",
		"-2h":                  "", "d": "", "yesterday": "", "2026-13-01": "", "": "",
	} {
		at, err := parsePastTime(text, now)
		got := at.UTC().Format(time.RFC3339)
		if err != nil {
			got = ""
		}
		if got != want {
			t.Errorf("%q is %q (%v), want %q", text, got, err, want)
		}
	}
}
