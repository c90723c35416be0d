package ipmi

import (
	"errors"
	"slices"
	"strings"

	goipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// A completion code is the status in a BMC's reply to a command.
const (
	invalidUserName       types.CompletionCode = 0x81 // only in reply to IPMI 1.5's session challenge
	invalidCommand        types.CompletionCode = 0xc1
	invalidField          types.CompletionCode = 0xcc
	insufficientPrivilege types.CompletionCode = 0xd4
)

// The statuses with which a BMC ends the login handshake of IPMI 2.0, by their cause.
var (
	credentialStatuses = []types.RmcpStatusCode{
		types.RmcpStatusCodeUnauthorizedName,
		types.RmcpStatusCodeInvalidIntegrityCheckValue,
	}
	privilegeStatuses = []types.RmcpStatusCode{
		types.RmcpStatusCodeInvalidRole,
		types.RmcpStatusCodeUnauthorizedRoleOfPriLevel,
	}
	cipherSuiteStatuses = []types.RmcpStatusCode{
		types.RmcpStatusCodeInvalidAuthAlg,
		types.RmcpStatusCodeInvalidIntegrityAlg,
		types.RmcpStatusCodeInvalidConfidentAlg,
		types.RmcpStatusCodeNoCipherSuiteMatch,
		types.RmcpStatusCodeIllegalParameter,
	}
)

// shortRefusalText is what go-ipmi says when a BMC refuses a cipher suite in a shortened reply.
const shortRefusalText = "unpack session setup response failed"

// explainLogin is explain for a failed login. It has to search the error's
// text, because go-ipmi does not wrap the causes of a failed handshake.
func (e endpoint) explainLogin(err error) error {
	text := err.Error()
	reply, hasReply := errors.AsType[*types.ResponseError](err)
	wrongPassword := strings.Contains(text, goipmi.ErrRAKPAuthentication.Error())
	unknownUser := hasReply && e.version15 && reply.CompletionCode() == invalidUserName
	privilegeTooHigh := hasReply && !e.version15 && reply.CompletionCode() == types.CodeSetSessionPrivilegeLevelExceedsLimit

	switch {
	case wrongPassword, mentionsAny(text, credentialStatuses):
		return protocol.LoginRefused(e.address, "ipmi")
	case privilegeTooHigh, mentionsAny(text, privilegeStatuses):
		return protocol.Privilege.Mark(fault.Unauthorized.Errorf(
			"the BMC at %s refused the privilege level; check ipmi_priv_level and ipmi_username in driver_info", e.address))
	case mentionsAny(text, cipherSuiteStatuses), strings.Contains(text, shortRefusalText):
		return fault.Invalid.Errorf("the BMC at %s refused the cipher suite; enable suite 3 or 17 on it, and check driver_info.ipmi_cipher_suite", e.address)
	case unknownUser:
		return protocol.LoginRefused(e.address, "ipmi")
	}
	return e.explain("log in", err)
}

func mentionsAny(text string, statuses []types.RmcpStatusCode) bool {
	return slices.ContainsFunc(statuses, func(status types.RmcpStatusCode) bool {
		return strings.Contains(text, types.NewRmcpStatusError(status).Error())
	})
}

// explain gives an error of go-ipmi its kind, and words that an operator can act on. Nil stays nil.
func (e endpoint) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	reply, hasReply := errors.AsType[*types.ResponseError](err)
	if !hasReply {
		return protocol.NoRoute.Mark(fault.Unavailable.Errorf(
			"the BMC at %s did not answer the request to %s: %w", e.address, action, protocol.QuoteError(rootCause(err), e.password)))
	}
	kind := fault.Unavailable
	switch reply.CompletionCode() {
	case insufficientPrivilege:
		return fault.Unauthorized.Errorf("the BMC at %s does not let this account %s; check ipmi_priv_level and ipmi_username in driver_info", e.address, action)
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
