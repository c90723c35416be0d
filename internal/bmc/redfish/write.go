package redfish

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

// outcome is what a BMC says of a write, beside any refusal.
type outcome struct {
	// accepted is true after a 2xx status, even if the body or a task then told of an error.
	accepted bool
	// pending is true if the change waits for something, such as the next boot.
	pending bool
	// taskIsLate is true if the BMC's task was still running at bmc.power_timeout.
	taskIsLate bool
}

// write sends a request that changes the machine, and follows the task that the BMC may start for it.
// etag is that of the resource, or "". If hasEffect is not nil and returns true, the task is not waited out.
func (s *session) write(ctx context.Context, req request, etag string, hasEffect func() bool) (outcome, error) {
	req.changesMachine = true
	r, err := s.sendMatching(ctx, req, etag)
	if err != nil {
		return outcome{}, err
	}
	if refused := r.errorInSuccess(); refused != nil {
		return outcome{accepted: true}, refused
	}
	if r.status == http.StatusAccepted {
		return s.followTask(ctx, r, hasEffect)
	}
	list, _ := messagesIn(r.body)
	return outcome{accepted: true, pending: slices.ContainsFunc(list, message.awaitsReset)}, nil
}

// sendMatching tries each form of If-Match until the BMC no longer minds that header.
func (s *session) sendMatching(ctx context.Context, req request, etag string) (r reply, err error) {
	for _, req.ifMatch = range ifMatchForms(etag) {
		r, err = s.client.send(ctx, req)
		if refused, ok := errors.AsType[*refusal](err); !ok || !refused.isAboutETag() {
			break
		}
	}
	return r, err
}

// ifMatchForms lists the values of If-Match that one BMC or another wants. "" stands for no header.
func ifMatchForms(etag string) []string {
	if etag == "" || strings.ContainsFunc(etag, unicode.IsControl) {
		return []string{"", "*"}
	}
	return slices.Compact([]string{etag, strings.TrimPrefix(etag, "W/"), "*", ""})
}

// task is what we read of a Task, or of a Job, which some BMCs give in its place.
type task struct {
	Path        string `json:"@odata.id"`
	TaskMonitor string
	TaskState   string
	TaskStatus  string
	JobState    string
	Messages    messages
	Message     string // of a Dell job
	MessageID   string // likewise
}

// followTask polls the task of a 202 reply, for up to bmc.power_timeout. A task that fails is a refusal.
func (s *session) followTask(ctx context.Context, accepted reply, hasEffect func() bool) (outcome, error) {
	started := fieldsOf[task](accepted.body)
	monitor := cmp.Or(accepted.location(), started.TaskMonitor, started.Path)
	if monitor == "" {
		return outcome{accepted: true, pending: true}, nil
	}
	pauses := retry.Policy{FirstPause: 100 * time.Millisecond, LongestPause: 2 * time.Second, Limit: s.settings.PowerTimeout}
	ended, err := pauses.Poll(ctx, func() (bool, error) {
		ended, err := s.readTask(ctx, monitor)
		if ended || err != nil {
			return ended, err
		}
		return hasEffect != nil && hasEffect(), nil
	})
	if ctx.Err() != nil {
		err = fault.Unavailable.Errorf("stopped waiting for a task of the BMC at %s: %w", s.root.Host, ctx.Err())
	}
	return outcome{accepted: true, pending: !ended, taskIsLate: !ended && err == nil}, err
}

// readTask reads a task or its monitor. A monitor answers 202 until it has the reply to the write itself.
func (s *session) readTask(ctx context.Context, monitor string) (ended bool, err error) {
	r, err := s.client.send(ctx, request{method: http.MethodGet, link: monitor})
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusGone {
		return true, nil // A BMC may forget a task as soon as it ends.
	}
	if err != nil {
		return false, err
	}
	t := fieldsOf[task](r.body)
	switch cmp.Or(t.TaskState, t.JobState) {
	case "":
		if refused := r.errorInSuccess(); refused != nil {
			return true, refused
		}
		return r.status != http.StatusAccepted, nil
	case "Completed":
		if t.TaskStatus == "Critical" {
			return true, t.refusal()
		}
		return true, nil
	case "Exception", "Killed", "Cancelled", "Failed", "CompletedWithErrors":
		return true, t.refusal()
	default:
		return false, nil
	}
}

func (t task) refusal() *refusal {
	list := t.Messages
	if t.Message != "" || t.MessageID != "" {
		list = append(list, message{ID: t.MessageID, Text: t.Message})
	}
	return &refusal{status: http.StatusAccepted, messages: list, page: "its task ended as " + cmp.Or(t.TaskState, t.JobState)}
}
