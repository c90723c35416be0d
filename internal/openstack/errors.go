package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"muster/internal/platform/fault"
)

// Explain turns an error of gophercloud's into one with a kind and the peer's own words.
// A refusal of our login is not the fault of whoever called us. A 401 is Unavailable, as a new
// token may mend it. A 403 is Denied, as only a change of the peer's policy or of our role can.
func Explain(peer string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if failed, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return fault.Unavailable.Errorf("cannot log in for %s: %v", peer, Explain("Keystone", failed.ErrReauth))
	}
	reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return fault.Unavailable.Errorf("%s does not answer: %w", peer, err)
	}
	message := cmp.Or(Message(reply.Body), http.StatusText(reply.Actual))
	status := reply.Actual
	switch {
	case status == http.StatusForbidden:
		return fault.Denied.Errorf("%s refuses Muster's login (%d): %s", peer, status, message)
	case status == http.StatusUnauthorized:
		return fault.Unavailable.Errorf("%s refuses Muster's login (%d): %s", peer, status, message)
	case status == http.StatusNotFound:
		return fault.NotFound.Errorf("%s: %s", peer, message)
	case status == http.StatusConflict:
		return fault.Conflict.Errorf("%s: %s", peer, message)
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return fault.Invalid.Errorf("%s: %s", peer, message)
	default:
		return fault.Unavailable.Errorf("%s answered %d: %s", peer, status, message)
	}
}

const longestMessage = 500

// Message returns the first line of the text in a service's error reply, or "" if
// the reply is not one, as a proxy's page is not.
func Message(body []byte) string {
	var reply struct {
		Ironic   json.RawMessage          `json:"error_message"`
		Neutron  struct{ Message string } `json:"NeutronError"`
		Keystone struct{ Message string } `json:"error"`
	}
	_ = json.Unmarshal(body, &reply) // A reply in another form leaves the fields empty.
	message := cmp.Or(ironicMessage(reply.Ironic), reply.Neutron.Message, reply.Keystone.Message)
	text, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if len(text) > longestMessage {
		text = strings.ToValidUTF8(text[:longestMessage], "") + "..."
	}
	return text
}

// ironicMessage reads Ironic's fault, which is JSON inside a string.
func ironicMessage(raw json.RawMessage) string {
	var inner string
	if json.Unmarshal(raw, &inner) == nil {
		raw = json.RawMessage(inner)
	}
	var detail struct{ Faultstring string }
	if json.Unmarshal(raw, &detail) != nil {
		return inner
	}
	return detail.Faultstring
}
