package ipmi

import (
	"errors"
	"strings"

	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/ipmi/lanplus"
	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// A completion code is the status in a BMC's reply to a command.
const (
	invalidUserName       types.CompletionCode = 0x81 // only in reply to IPMI 1.5's session challenge
	privilegeAboveLimit   types.CompletionCode = 0x86 // only in reply to its activation of a session
	invalidCommand        types.CompletionCode = 0xc1
	invalidLength         types.CompletionCode = 0xc7
	invalidField          types.CompletionCode = 0xcc
	insufficientPrivilege types.CompletionCode = 0xd4
)

// explainLogin is explain for a failed login.
func (e endpoint) explainLogin(err error) error {
	reply, hasReply := errors.AsType[*types.ResponseError](err)
	status, hasStatus := errors.AsType[*types.RmcpStatusError](err)
	switch {
	case errors.Is(err, lanplus.ErrPassword), hasReply && e.version15 && reply.CompletionCode() == invalidUserName:
		return protocol.LoginRefused(e.address, "ipmi")
	case errors.Is(err, lanplus.ErrKey):
		return protocol.Password.Mark(fault.Unauthorized.Errorf(
			"the BMC at %s took the password, but has another Kg key or none; check driver_info.ipmi_hex_kg_key", e.address))
	case errors.Is(err, lanplus.ErrPrivilege), hasReply && e.version15 && reply.CompletionCode() == privilegeAboveLimit:
		return protocol.Privilege.Mark(fault.Unauthorized.Errorf(
			"the BMC at %s refused the privilege level; check ipmi_priv_level and ipmi_username in driver_info", e.address))
	case errors.Is(err, lanplus.ErrSuite):
		return protocol.Settings.Mark(fault.Invalid.Errorf(
			"the BMC at %s refused the cipher suite (tried: %s); enable suite 17 or 3 on it, or check driver_info.ipmi_cipher_suite",
			e.address, strings.Join(suiteNames(e.cipherSuites), ", ")))
	case errors.Is(err, lanplus.ErrVersion):
		return protocol.Settings.Mark(fault.Invalid.Errorf(
			"the BMC at %s does not offer IPMI 2.0; set driver_info.ipmi_protocol_version to 1.5", e.address))
	case hasStatus:
		return fault.Unavailable.Errorf("the BMC at %s refused to log in: %w", e.address, status)
	}
	return e.explain("log in", err)
}

// explain gives an error of go-ipmi its kind, and words that an operator can act on. Nil stays nil.
func (e endpoint) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if bridge, ok := errors.AsType[lanplus.BridgeError](err); ok {
		// A bus that is busy and a controller that is not there can give the same code.
		return protocol.Settings.Mark(fault.Unavailable.Errorf(
			"the BMC at %s could not pass on the request to %s: %w; check the channels and addresses that go with driver_info.ipmi_bridging",
			e.address, action, bridge))
	}
	reply, hasReply := errors.AsType[*types.ResponseError](err)
	if !hasReply {
		return protocol.NoRoute.Mark(fault.Unavailable.Errorf(
			"the BMC at %s did not answer the request to %s: %w", e.address, action, protocol.QuoteError(rootCause(err), e.password)))
	}
	kind := fault.Unavailable
	switch reply.CompletionCode() {
	case insufficientPrivilege:
		return protocol.Privilege.Mark(fault.Unauthorized.Errorf(
			"the BMC at %s does not let this account %s; check ipmi_priv_level and ipmi_username in driver_info", e.address, action))
	case invalidCommand, invalidField:
		kind = fault.Invalid
	}
	return kind.Errorf("the BMC at %s refused to %s: %w", e.address, action, protocol.QuoteError(reply, e.password))
}

// rootCause drops the many layers of "failed, err:" that go-ipmi adds.
func rootCause(err error) error {
	const separator = "err: "
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	text := err.Error()
	if index := strings.LastIndex(text, separator); index >= 0 {
		return errors.New(text[index+len(separator):])
	}
	return err
}
