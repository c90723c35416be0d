package lanplus

import (
	"bytes"
	"crypto/aes"
	"encoding/binary"
	"slices"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/types"
)

// rmcpHeader begins every datagram: version 1.0, no acknowledgement, class IPMI.
var rmcpHeader = []byte{0x06, 0x00, 0xff, 0x07}

// The session header of IPMI 2.0: format, payload type, session ID, sequence number and payload length.
const (
	headerBytes = 12

	formatRMCPPlus    = 0x06
	flagEncrypted     = 0x80 // in the payload type
	flagAuthenticated = 0x40 // likewise
	nextHeader        = 0x07 // ends the trailer
)

// protection is how a session signs and encrypts its packets. The zero value does neither.
type protection struct {
	integrity    types.IntegrityAlg
	encryption   types.CryptAlg
	integrityKey []byte // K1
	cipherKey    []byte // K2
	password     string // the key of the integrity algorithm MD5-128
}

func (p protection) signs() bool    { return p.integrity != types.IntegrityAlg_None }
func (p protection) encrypts() bool { return p.encryption != types.CryptAlg_None }

// seal makes a datagram of a payload.
func (p protection) seal(kind types.PayloadType, sessionID, sequence uint32, payload []byte) (_ []byte, err error) {
	typeByte := byte(kind)
	if p.signs() {
		typeByte |= flagAuthenticated
	}
	if p.encrypts() {
		typeByte |= flagEncrypted
		payload, err = crypto.EncryptAESPayload(payload, p.cipherKey, crypto.RandomBytes(aes.BlockSize))
		if err != nil {
			return nil, err
		}
	}
	packet := []byte{formatRMCPPlus, typeByte}
	packet = binary.LittleEndian.AppendUint32(packet, sessionID)
	packet = binary.LittleEndian.AppendUint32(packet, sequence)
	packet = binary.LittleEndian.AppendUint16(packet, uint16(len(payload)))
	packet = append(packet, payload...)
	if !p.signs() {
		return slices.Concat(rmcpHeader, packet), nil
	}
	padding := types.IntegrityPadLen(headerBytes, len(payload))
	packet = slices.Concat(packet, bytes.Repeat([]byte{0xff}, padding), []byte{byte(padding), nextHeader})
	signature, err := crypto.SessionIntegrityAuthCode(p.integrity, packet, p.integrityKey, p.password)
	return slices.Concat(rmcpHeader, packet, signature), err
}

// unseal returns the payload of a datagram, if it is of the wanted kind, whole, and rightly signed.
func (p protection) unseal(kind types.PayloadType, datagram []byte) (payload []byte, ok bool) {
	if len(datagram) < len(rmcpHeader)+headerBytes {
		return nil, false
	}
	packet := datagram[len(rmcpHeader):]
	typeByte := packet[1]
	end := headerBytes + int(binary.LittleEndian.Uint16(packet[headerBytes-2:]))
	isKind := packet[0] == formatRMCPPlus && typeByte&^(flagEncrypted|flagAuthenticated) == byte(kind)
	if !isKind || end > len(packet) || !p.isSigned(packet, end) {
		return nil, false
	}
	payload = packet[headerBytes:end]
	if typeByte&flagEncrypted == 0 {
		return payload, true
	}
	if !p.encrypts() || len(payload)%aes.BlockSize != 0 { // A part of a block would make the cipher panic.
		return nil, false
	}
	payload, err := crypto.DecryptAESPayload(payload, p.cipherKey)
	return payload, err == nil
}

// isSigned reports whether a packet, whose payload stops at end, has the signature that the session needs.
func (p protection) isSigned(packet []byte, end int) bool {
	if !p.signs() {
		return true
	}
	size, _ := crypto.IntegrityAuthCodeLen(p.integrity)
	start := len(packet) - size
	if start < end {
		return false
	}
	want, err := crypto.SessionIntegrityAuthCode(p.integrity, packet[:start], p.integrityKey, p.password)
	return err == nil && crypto.Equal(want, packet[start:])
}

// The session header of IPMI 1.5 outside a session is all zeros, and then the payload's length.
const oldHeaderBytes = 10

// sealOld makes a datagram in the format of IPMI 1.5, in which even a 2.0 login begins.
func sealOld(payload []byte) []byte {
	return slices.Concat(rmcpHeader, make([]byte, oldHeaderBytes-1), []byte{byte(len(payload))}, payload)
}

func unsealOld(datagram []byte) (payload []byte, ok bool) {
	start := len(rmcpHeader) + oldHeaderBytes
	if len(datagram) < start || datagram[len(rmcpHeader)] != 0 {
		return nil, false
	}
	return datagram[start:], true
}
