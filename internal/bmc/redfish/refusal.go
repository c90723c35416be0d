package redfish

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// message is a Redfish message. Either the ID or the text may be missing.
type message struct {
	ID                string   `json:"MessageId"` // such as Base.1.8.PropertyNotWritable
	Text              string   `json:"Message"`
	Args              []string `json:"MessageArgs"`
	RelatedProperties []string
	MessageSeverity   string
	Severity          string // the older name of MessageSeverity
}

// is reports whether the ID ends in one of the names. The registry and its version come before the name.
func (m message) is(names ...string) bool {
	return slices.Contains(names, m.ID[strings.LastIndexByte(m.ID, '.')+1:])
}

func (m message) severity() string { return cmp.Or(m.MessageSeverity, m.Severity) }

// isGoodNews reports whether the message says that a request was taken.
func (m message) isGoodNews() bool {
	return m.severity() == "OK" || m.is("Success", "Created", "NoOperation", "ResetInProgress") || m.awaitsReset()
}

// awaitsReset reports whether the message says that a change shows only after the next boot.
func (m message) awaitsReset() bool { return m.is("ResetRequired", "SystemResetRequired") }

// messages is a list of messages. iDRAC may send a single one in its place.
type messages []message

func (list *messages) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*list = messages{fieldsOf[message](data)}
	} else {
		*list = fieldsOf[[]message](data)
	}
	*list = slices.DeleteFunc(*list, func(m message) bool { return m.ID == "" && m.Text == "" })
	return nil
}

// messagesIn returns the messages of a body, and whether they came as an error.
func messagesIn(body []byte) (list messages, isError bool) {
	type envelope struct {
		Extended messages `json:"@Message.ExtendedInfo"`
		Error    struct {
			Code     string
			Message  string
			Extended messages `json:"@Message.ExtendedInfo"`
		}
	}
	fields := fieldsOf[envelope](body)
	switch e := fields.Error; {
	case len(e.Extended) > 0:
		return e.Extended, true
	case e.Code != "" || e.Message != "":
		return append(fields.Extended, message{ID: e.Code, Text: e.Message}), true
	default:
		return fields.Extended, false
	}
}

// refusal is a BMC's no. client.explain turns it into an error for the operator.
type refusal struct {
	status   int
	messages messages
	page     string // the body, if it has no messages
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d", r.status) }

func (r reply) refusal() *refusal {
	list, _ := messagesIn(r.body)
	if len(list) == 0 {
		return &refusal{status: r.status, page: string(r.body)}
	}
	return &refusal{status: r.status, messages: list}
}

// errorInSuccess returns the refusal in the body of a 2xx reply, or nil.
// The word "error" does not settle it: iLO wraps even Base.Success in one.
func (r reply) errorInSuccess() *refusal {
	list, isError := messagesIn(r.body)
	hasSeverity := func(severity string) bool {
		return slices.ContainsFunc(list, func(m message) bool { return m.severity() == severity })
	}
	complains := isError || hasSeverity("Warning")
	if hasSeverity("Critical") || complains && !slices.ContainsFunc(list, message.isGoodNews) {
		return &refusal{status: r.status, messages: list}
	}
	return nil
}

// says reports whether any message has one of these names.
func (r *refusal) says(names ...string) bool {
	return slices.ContainsFunc(r.messages, func(m message) bool { return m.is(names...) })
}

// names reports whether the refusal mentions a parameter anywhere.
func (r *refusal) names(parameter string) bool {
	texts := []string{r.page}
	for _, m := range r.messages {
		texts = slices.Concat(texts, []string{m.Text}, m.Args, m.RelatedProperties)
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, parameter) })
}

// isBusy reports whether the BMC will take the same request later. The status does not tell: iLO uses 400.
func (r *refusal) isBusy() bool {
	return r.says(
		"UnableToModifyDuringSystemPOST", // iLO
		"InvalidOperationForSystemState", // iLO, just after a change
		"SYS518",                         // iDRAC, likewise
		"ResourceInUse",
		"ServiceTemporarilyUnavailable",
	)
}

// isAboutETag reports whether the BMC minds the If-Match header, or the lack of one.
func (r *refusal) isAboutETag() bool {
	return r.status == http.StatusPreconditionFailed || r.status == http.StatusPreconditionRequired ||
		r.says("PreconditionFailed", "PreconditionRequired")
}

// wantsLicence goes by a part of the ID, as each vendor has its own: OemLicenseNotPassed, LicenseKeyRequired.
func (r *refusal) wantsLicence() bool {
	return slices.ContainsFunc(r.messages, func(m message) bool { return strings.Contains(m.ID, "License") })
}

// statusOf returns the HTTP status of a refusal, or 0 for any other error.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	return 0
}
