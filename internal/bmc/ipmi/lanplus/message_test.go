package lanplus

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"
)

const sequence = 5

// replyTo makes a reply. Its checksums are zero, as a session's signature covers the message.
func replyTo(command types.Command, sequence, code uint8, data ...byte) []byte {
	return slices.Concat([]byte{0x81, byte(command.NetFn|1) << 2, 0, 0x20, sequence << 2, command.ID, code}, data, []byte{0})
}

func TestEachFormOfABridgedReply(t *testing.T) {
	command := types.CommandGetChassisStatus
	isOn := replyTo(command, sequence, 0, 1, 0, 0)
	inside := func(message []byte) []byte { return replyTo(types.CommandSendMessage, sequence, 0, message...) }
	const nobodyThere = 0x83
	for name, c := range map[string]struct {
		message []byte
		found   bool
		err     error
	}{
		"as it is":                       {message: isOn, found: true},
		"inside one reply":               {message: inside(isOn), found: true},
		"inside two":                     {message: inside(inside(isOn)), found: true},
		"the first bridge acknowledges":  {message: inside(nil)},
		"the second bridge acknowledges": {message: inside(inside(nil))},
		"to an earlier request":          {message: replyTo(command, sequence-1, 0, 1, 0, 0)},
		"to another command":             {message: replyTo(types.CommandGetDeviceID, sequence, 0, 1, 0, 0)},
		"the second bridge fails": {
			message: inside(replyTo(types.CommandSendMessage, sequence, nobodyThere)), found: true, err: BridgeError{Code: nobodyThere},
		},
	} {
		reply, found := replyIn(c.message, command, sequence)
		if found != c.found {
			t.Errorf("%s: found is %t", name, found)
		}
		if !found {
			continue
		}
		var status chassis.GetChassisStatusResponse
		err := unpackReply(reply, command, &status)
		if !errors.Is(err, c.err) || status.PowerIsOn != (c.err == nil) {
			t.Errorf("%s: on is %t, with the error %v", name, status.PowerIsOn, err)
		}
	}
}

func FuzzDatagrams(f *testing.F) {
	key := bytes.Repeat([]byte{7}, 20)
	signed := protection{integrity: types.IntegrityAlg_HMAC_SHA1_96, encryption: types.CryptAlg_AES_CBC_128, integrityKey: key, cipherKey: key}
	// Without a signature, the fuzzer's datagrams reach the cipher.
	unsigned := protection{encryption: types.CryptAlg_AES_CBC_128, cipherKey: key}
	message := replyTo(types.CommandGetChassisStatus, sequence, 0, 1, 0, 0)
	for _, p := range []protection{{}, signed, unsigned} {
		datagram, err := p.seal(types.PayloadTypeIPMI, 1, 1, message)
		if err != nil {
			f.Fatal(err)
		}
		for size := range len(datagram) + 1 {
			f.Add(datagram[:size])
		}
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		unsealOld(datagram)
		payload, _ := unsigned.unseal(types.PayloadTypeIPMI, datagram)
		if reply, found := replyIn(payload, types.CommandGetChassisStatus, sequence); found {
			_ = unpackReply(reply, types.CommandGetChassisStatus, &chassis.GetChassisStatusResponse{})
		}
		if payload, ok := signed.unseal(types.PayloadTypeIPMI, datagram); ok && !bytes.Equal(payload, message) {
			t.Errorf("a forged payload passed: % x", payload)
		}
	})
}
