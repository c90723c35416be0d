package lanplus

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"
)

// handshake is a login with one cipher suite: Open Session, and then the four messages
// of RAKP, in which each side proves that it knows the password.
type handshake struct {
	session *Session
	options Options

	authentication types.AuthAlg
	integrity      types.IntegrityAlg
	encryption     types.CryptAlg

	ourID uint32 // of the session
	bmcID uint32 // likewise
}

func newHandshake(s *Session, options Options, suite types.CipherSuiteID) *handshake {
	h := &handshake{session: s, options: options}
	h.authentication, h.integrity, h.encryption, _ = types.GetCipherSuiteAlgorithms(suite)
	h.ourID = binary.LittleEndian.Uint32(crypto.RandomBytes(4)) | 1 // Zero means no session.
	return h
}

// open agrees on the cipher suite.
func (h *handshake) open(ctx context.Context, timeout time.Duration) error {
	request := &rmcpplus.OpenSessionRequest{RemoteConsoleSessionID: h.ourID}
	request.AuthenticationPayload, request.IntegrityPayload, request.ConfidentialityPayload =
		rmcpplus.NewAlgorithmPayloads(h.authentication, h.integrity, h.encryption)
	var opened rmcpplus.OpenSessionResponse
	if err := h.step(ctx, timeout, types.PayloadTypeRmcpOpenSessionRequest, request, &opened); err != nil {
		return err
	}
	if opened.AuthAlg != request.AuthAlg || opened.IntegrityAlg != request.IntegrityAlg || opened.CryptAlg != request.CryptAlg {
		return fmt.Errorf("%w: the BMC chose other algorithms", ErrSuite)
	}
	h.bmcID = opened.ManagedSystemSessionID
	return nil
}

// exchangeKeys runs RAKP, and gives the session its keys.
func (h *handshake) exchangeKeys(ctx context.Context) error {
	user := h.options.Username
	password := crypto.PadPassword20([]byte(h.options.Password))
	ourRandom := crypto.RandomBytes(16)
	first := &rmcpplus.RAKPMessage1{
		ManagedSystemSessionID:         h.bmcID,
		RemoteConsoleRandomNumber:      [16]byte(ourRandom),
		NameOnlyLookup:                 true,
		RequestedMaximumPrivilegeLevel: h.options.Privilege,
		UsernameLength:                 uint8(len(user)),
		Username:                       []byte(user),
	}
	second := &rmcpplus.RAKPMessage2{AuthAlg: h.authentication}
	if err := h.step(ctx, h.session.timeout, types.PayloadTypeRAKPMessage1, first, second); err != nil {
		return err
	}
	bmcRandom := second.ManagedSystemRandomNumber[:]
	guid := second.ManagedSystemGUID[:]
	bmcProof, err := crypto.RAKP2AuthCode(h.authentication, h.ourID, h.bmcID, ourRandom, bmcRandom, guid, first.Role(), user, password)
	if err != nil {
		return err
	}
	if !crypto.Equal(bmcProof, second.KeyExchangeAuthenticationCode) {
		h.abandon()
		return ErrPassword
	}

	ourProof, err := crypto.RAKP3AuthCode(h.authentication, bmcRandom, h.ourID, first.Role(), user, password)
	if err != nil {
		return err
	}
	third := &rmcpplus.RAKPMessage3{ManagedSystemSessionID: h.bmcID, KeyExchangeAuthenticationCode: ourProof}
	fourth := &rmcpplus.RAKPMessage4{AuthAlg: h.authentication}
	// With this message the session begins, and one that was cancelled halfway could not be closed.
	if err := h.step(context.WithoutCancel(ctx), h.session.timeout, types.PayloadTypeRAKPMessage3, third, fourth); err != nil {
		return err
	}

	key := h.options.Key
	if key == nil {
		key = password
	}
	sessionKey, k1, k2, err := crypto.DeriveSessionKeys(h.authentication, ourRandom, bmcRandom, first.Role(), user, key)
	if err != nil {
		return err
	}
	keyProof, err := crypto.RAKP4ICV(h.authentication, ourRandom, h.bmcID, guid, sessionKey)
	if err != nil {
		return err
	}
	if !crypto.Equal(keyProof, fourth.IntegrityCheckValue) {
		return ErrKey // The password has been proved, and nothing else goes into the session's key.
	}
	h.session.id = h.bmcID
	standard := protection{integrity: h.integrity, encryption: h.encryption, integrityKey: k1, cipherKey: k2, password: string(password)}
	h.session.protections = []protection{standard}
	if h.authentication != types.AuthAlg_HMAC_MD5 {
		return nil
	}
	variant, err := openIPMIVariant(standard, sessionKey)
	h.session.protections = append(h.session.protections, variant)
	return err
}

// openIPMIVariant returns the keys that OpenIPMI's BMC uses in the suites with MD5. It signs
// with the password in place of K1, and derives K2 from 16 bytes in place of 20.
func openIPMIVariant(p protection, sessionKey []byte) (_ protection, err error) {
	p.integrityKey = []byte(p.password)[:md5.Size]
	p.cipherKey, err = crypto.AuthHMAC(types.AuthAlg_HMAC_MD5, bytes.Repeat([]byte{2}, md5.Size), sessionKey)
	return p, err
}

// abandon tells the BMC that the login has failed, so that it frees the session's slot at once.
func (h *handshake) abandon() {
	failure := &rmcpplus.RAKPMessage3{ManagedSystemSessionID: h.bmcID, RmcpStatusCode: types.RmcpStatusCodeInvalidIntegrityCheckValue}
	if datagram, err := (protection{}).seal(types.PayloadTypeRAKPMessage3, 0, 0, failure.Pack()); err == nil {
		_, _ = h.session.conn.Write(datagram) // The slot expires by itself otherwise.
	}
}

// step sends one message of the handshake. Its reply has the next payload type, and
// begins with a tag, a status, two other bytes and our session ID. A refusal may stop after the status.
func (h *handshake) step(ctx context.Context, timeout time.Duration, kind types.PayloadType, request types.Request, response types.Response) error {
	seal := func() ([]byte, error) { return protection{}.seal(kind, 0, 0, request.Pack()) }
	var payload []byte
	isReply := func(datagram []byte) bool {
		payload, _ = protection{}.unseal(kind+1, datagram)
		if len(payload) < 8 {
			return len(payload) >= 2 && payload[1] != 0
		}
		id := binary.LittleEndian.Uint32(payload[4:])
		return id == h.ourID || id == 0 && payload[1] != 0
	}
	if err := h.session.sendUntil(ctx, timeout, seal, isReply); err != nil {
		return err
	}
	if status := types.RmcpStatusCode(payload[1]); status != types.RmcpStatusCodeNoErrors {
		return refusalOf(status, kind)
	}
	return response.Unpack(payload)
}

// refusalOf gives the status with which a BMC ends a handshake its reason.
func refusalOf(status types.RmcpStatusCode, after types.PayloadType) error {
	err := types.NewRmcpStatusError(status)
	switch status {
	case types.RmcpStatusCodeNoResToCreateSess, types.RmcpStatusCodeNoResToCreateSessAtRole:
		return err
	case types.RmcpStatusCodeUnauthorizedName, types.RmcpStatusCodeInvalidNameLength, types.RmcpStatusCodeInvalidIntegrityCheckValue:
		return fmt.Errorf("%w: %w", ErrPassword, err)
	case types.RmcpStatusCodeInvalidRole, types.RmcpStatusCodeUnauthorizedRoleOfPriLevel:
		return fmt.Errorf("%w: %w", ErrPrivilege, err)
	}
	if after == types.PayloadTypeRmcpOpenSessionRequest || status == types.RmcpStatusCodeNoCipherSuiteMatch {
		return fmt.Errorf("%w: %w", ErrSuite, err)
	}
	return err
}
