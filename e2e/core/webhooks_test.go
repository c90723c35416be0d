package core_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/run"
	"muster/internal/sim"
)

const webhookKey = "0123456789abcdef0123456789abcdef"

// receiver keeps the bodies that it takes, by their event's ID. It checks each signature as the manual says to.
type receiver struct {
	*httptest.Server
	down    atomic.Bool
	refused atomic.Int32
	mu      sync.Mutex
	bodies  map[string]string
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{bodies: map[string]string{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // The service was killed.
		}
		mac := hmac.New(sha256.New, []byte(webhookKey))
		fmt.Fprintf(mac, "%s.%s.%s", req.Header.Get("Webhook-Id"), req.Header.Get("Webhook-Timestamp"), body)
		want(t, "the signature", req.Header.Get("Webhook-Signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		if r.down.Load() {
			r.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.bodies[req.Header.Get("Webhook-Id")] = string(body)
	}))
	t.Cleanup(r.Close)
	return r
}

// await returns a line for each event, in order, once there are so many.
func (r *receiver) await(t *testing.T, count int, line func(id, body string) string) (lines []string) {
	Eventually(t, fmt.Sprint(count, " events"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		lines = nil
		for id, body := range r.bodies {
			lines = append(lines, line(id, body))
		}
		return len(lines) >= count
	})
	slices.Sort(lines)
	return lines
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	plain, slack := startReceiver(t), startReceiver(t)
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		<-req.Context().Done()
	}))
	t.Cleanup(hung.Close)
	plain.down.Store(true)
	d := StartDev(t, "webhooks.urls="+hung.URL+"/hidden-path,http://"+FreeAddress(t)+"/hidden-path,"+plain.URL, "webhooks.slack_urls="+slack.URL,
		"webhooks.secret_file="+WriteFile(t, "secret", "whsec_"+base64.StdEncoding.EncodeToString([]byte(webhookKey))+"\r\n"))
	servers := d.Simulate(sim.Options{Count: 2})
	servers[0].SetRamdiskError("<!channel> & @all")
	for _, server := range servers {
		d.EnrolServer(server)
	}
	id := d.StartBatch("--all", "--at-once", "1", "--max-failures", "1")
	Contains(t, d.CLI("batch", "watch", id).Stderr, "paused")
	d.CLI("batch", "resume", id).OK(t)
	Contains(t, d.CLI("batch", "watch", id).Stderr, "1 of 2 failed")
	d.CLI("reapply", "sim-002", "--wait").OK(t)

	texts := slack.await(t, 3, func(_, body string) string { return Decode[struct{ Text string }](t, body).Text })
	want(t, "messages", len(texts), 3)
	Contains(t, strings.Join(texts, "\n"), "is finished: 1 finished, 1 failed", "it pauses at 1 failures", "sim-001 failed", "&lt;!channel&gt; &amp; @\u200ball")
	Eventually(t, "attempts", func() bool { return plain.refused.Load() > 0 })
	if log := d.Output(); strings.Contains(log, "hidden-path") || !strings.Contains(log, "was not delivered") {
		t.Errorf("the log must name the failures, and no URL's path:\n%s", log)
	}

	plain.down.Store(false)
	d.Restart()
	events := plain.await(t, 7, func(id, body string) string {
		notice := Decode[run.Notice](t, body)
		want(t, "the event's ID", notice.ID, id)
		switch data := notice.Data; {
		case data.Batch != nil:
			return fmt.Sprint(notice.Type, " ", data.Batch.State, " ", data.Batch.Finished)
		case data.Verdict != nil:
			return fmt.Sprint(notice.Type, " ", data.Node.Name, " ", data.Verdict.From, " ", data.Verdict.To)
		default:
			return fmt.Sprint(notice.Type, " ", data.Node.Name, " ", data.Run.Kind)
		}
	})
	want(t, "events", events, []string{
		"batch.ended finished 1", "batch.paused paused 0", "run.failed sim-001 inspection", "run.finished sim-002 inspection", "run.finished sim-002 reapply",
		"verdict.changed sim-001 unknown fail", "verdict.changed sim-002 unknown pass",
	})
}
