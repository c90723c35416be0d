package redfish

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"

	"github.com/stmcginnis/gofish/common"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// statusOf returns the HTTP status behind an error of gofish, or 0.
func statusOf(err error) int {
	if reply, ok := errors.AsType[*common.Error](err); ok {
		return reply.HTTPReturnedStatusCode
	}
	return 0
}

// explain gives an error of gofish its kind, and words that an operator can act on. Nil stays nil.
func (s *session) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[*common.Error](err); ok {
		return s.explainErrorReply(action, reply)
	}
	host := s.root.Host
	requestErr, requestFailed := errors.AsType[*url.Error](err)
	// The error of a URL that cannot be parsed is the BMC's doing too: it gave a bad link.
	if !requestFailed || requestErr.Op == "parse" {
		cause := protocol.QuoteError(err, s.transport.secrets...)
		return protocol.Nonsense("could not %s: the reply of %s is not Redfish (%w); check driver_info.redfish_address", action, host, cause)
	}
	cause := protocol.QuoteError(requestErr.Err, s.transport.secrets...)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, fault.Invalid), errors.Is(err, fault.ErrOurs): // Our transport has said what is wrong.
		return requestErr.Err
	case untrusted:
		return fault.Invalid.Errorf("the certificate of the BMC at %s is not trusted (%w); set driver_info.redfish_verify_ca to the path of its CA, or to false", host, cause)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Invalid.Errorf("the BMC at %s speaks plain HTTP; begin driver_info.redfish_address with http://", host)
	case errors.Is(err, context.DeadlineExceeded) && s.transport.ctx.Err() == nil:
		return fault.Unavailable.Errorf("the BMC at %s did not answer within %s (bmc.timeout)", host, s.transport.timeout)
	default:
		return fault.Unavailable.Errorf("the BMC at %s did not answer: %w", host, cause)
	}
}

func (s *session) explainErrorReply(action string, reply *common.Error) error {
	status := reply.HTTPReturnedStatusCode
	kind := fault.Invalid
	switch {
	case status == http.StatusUnauthorized && s.sessionPath != "":
		return fault.Unavailable.Errorf("the BMC at %s dropped the session", s.root.Host)
	case status == http.StatusUnauthorized:
		return protocol.LoginRefused(s.root.Host, "redfish")
	case status == http.StatusForbidden:
		return fault.Unauthorized.Errorf("the BMC at %s does not let this account %s; check the role of driver_info.redfish_username", s.root.Host, action)
	case status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		kind = fault.Unavailable
	}
	reason := http.StatusText(status)
	// The reply to a login is never quoted: it could echo the password in an escaped form that we would not mask.
	if action != "log in" {
		reason = cmp.Or(s.messageOf(reply), reason)
	}
	return kind.Errorf("the BMC at %s refused to %s: HTTP %d: %s", s.root.Host, action, status, reason)
}

// messageOf returns the BMC's own words.
func (s *session) messageOf(reply *common.Error) string {
	message := reply.Message
	if len(reply.ExtendedInfos) > 0 {
		message = cmp.Or(reply.ExtendedInfos[0].Message, message)
	}
	return s.transport.quote(message)
}
