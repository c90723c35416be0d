package redfish

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// maxMessagesShown is how many of a refusal's messages an error repeats.
const maxMessagesShown = 2

// explain gives a refusal its kind, and words that an operator can act on.
// Any other error has both already, and nil stays nil.
func (c *client) explain(action string, err error) error {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		return err
	}
	host := c.root.Host
	status := refused.status
	reason := c.reasonOf(refused)
	plain := fmt.Errorf("the BMC at %s refused to %s: %s", host, action, reason)
	switch {
	case refused.isBusy():
		return protocol.Busy(plain)
	case refused.says("PasswordChangeRequired"):
		return protocol.Password.Mark(fault.Unauthorized.Errorf(
			"%w; change the password on the BMC, and then in driver_info.redfish_password", plain))
	case refused.wantsLicence():
		return protocol.Licence.Mark(fault.Denied.Errorf("%w; install the licence on the BMC, or use the ipmi driver", plain))
	case refused.says("SessionLimitExceeded"):
		return fault.Unavailable.Wrap(plain)
	case status == http.StatusUnauthorized && c.hasSession:
		return fault.Unavailable.Errorf("the BMC at %s dropped the session (%s)", host, reason)
	case status == http.StatusUnauthorized, status == http.StatusForbidden && action == logIn:
		return fmt.Errorf("%w (%s)", protocol.LoginRefused(host, "redfish"), reason)
	case status == http.StatusForbidden:
		return protocol.Privilege.Mark(fault.Unauthorized.Errorf(
			"the BMC at %s does not let this account %s (%s); check the role of driver_info.redfish_username", host, action, reason))
	case status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return fault.Unavailable.Wrap(plain)
	case refused.isAboutETag(): // The resource may have changed since it was read.
		return fault.Unavailable.Wrap(plain)
	default:
		return fault.Invalid.Wrap(plain)
	}
}

// reasonOf returns the status and the BMC's own words.
func (c *client) reasonOf(refused *refusal) string {
	list := refused.messages
	if complaints := slices.DeleteFunc(slices.Clone(list), message.isGoodNews); len(complaints) > 0 {
		list = complaints
	}
	var shown []string
	for _, m := range list[:min(len(list), maxMessagesShown)] {
		id := fmt.Sprintf("%.80s", c.quote(m.ID))
		text := c.quote(m.Text)
		if id != "" && text != "" {
			id += ": "
		}
		shown = append(shown, id+text)
	}
	words := cmp.Or(strings.Join(shown, "; "), c.quote(refused.page), http.StatusText(refused.status))
	return fmt.Sprintf("HTTP %d: %s", refused.status, words)
}

func (c *client) notRedfish(cause error) error {
	return protocol.Settings.Mark(protocol.Nonsense("the reply of %s is not Redfish (%w); check driver_info.redfish_address",
		c.root.Host, protocol.QuoteError(cause, c.secrets...)))
}

// explainSilence is for a request that got no reply, or none that could be read.
func (c *client) explainSilence(err error) error {
	host := c.root.Host
	cause := protocol.QuoteError(err, c.secrets...)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	record, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, fault.Invalid), errors.Is(err, fault.ErrOurs): // One of our limits has said what is wrong.
		return err
	case untrusted:
		return protocol.Certificate.Mark(fault.Invalid.Errorf(
			"the certificate of the BMC at %s is not trusted (%w); set driver_info.redfish_verify_ca to the path of its CA, or to false", host, cause))
	case isNotTLS && string(record.RecordHeader[:]) == "HTTP/":
		return protocol.Settings.Mark(fault.Invalid.Errorf("the BMC at %s speaks plain HTTP; begin driver_info.redfish_address with http://", host))
	case mentions(err, "tls: protocol version not supported", "tls: server selected unsupported protocol version"):
		return protocol.Certificate.Mark(fault.Invalid.Errorf(
			"the BMC at %s offers only an older TLS version (%w); update its firmware, or lower driver_info.redfish_tls_minimum_version", host, cause))
	case mentions(err, "tls: handshake failure", "tls: insufficient security level", "tls: server chose an unconfigured cipher suite"):
		return protocol.Certificate.Mark(fault.Invalid.Errorf(
			"the BMC at %s takes none of the cipher suites offered (%w); update its firmware, or set driver_info.redfish_tls_ciphers to ALL", host, cause))
	case mentions(err, "server response headers exceeded"):
		return fault.Invalid.Errorf("the headers of the BMC at %s are larger than the limit of %d KiB", host, maxHeaderBytes>>10)
	default:
		return protocol.NoRoute.Mark(fault.Unavailable.Errorf("the BMC at %s did not answer: %w", host, cause))
	}
}

// isHangUp reports whether the other end closed or reset the connection.
func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		mentions(err, "server closed idle connection", "use of closed network connection")
}

// mentions searches an error's text. It is for the errors to which net/http and crypto/tls give no value.
func mentions(err error, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
}
