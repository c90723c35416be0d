package lanplus

import (
	"fmt"
	"slices"

	"github.com/bougou/go-ipmi/pkg/types"
)

// trackRequest, in a Send Message command, asks the controller to pass the reply back.
const trackRequest = 0x40

// Hop is a controller behind another one, such as a blade behind its chassis.
type Hop struct {
	Channel uint8 // of the controller before it
	Address uint8
}

// Route leads from the BMC to the controller that a command is for. The zero value is the BMC itself.
type Route struct {
	Hops []Hop
	// LocalAddress is the BMC's own address on its bus.
	LocalAddress uint8
}

// BridgeError means that a controller on the route did not pass a command on.
type BridgeError struct{ Code uint8 }

func (e BridgeError) Error() string {
	return fmt.Sprintf("%s (%#02x)", types.StrCC(types.CommandSendMessage, e.Code), e.Code)
}

// pack makes the message for a command, inside one Send Message command for each hop.
func (r Route) pack(request types.Request, sequence uint8) []byte {
	command := request.Command()
	data := request.Pack()
	from := r.LocalAddress // As with ipmitool, only the command itself bears this address.
	for _, hop := range slices.Backward(r.Hops) {
		inner := packMessage(hop.Address, from, sequence, command, data)
		from = types.RemoteConsole_SWID
		command = types.CommandSendMessage
		data = append([]byte{trackRequest | hop.Channel}, inner...)
	}
	return packMessage(types.BMC_SA, types.RemoteConsole_SWID, sequence, command, data)
}

func packMessage(to, from, sequence uint8, command types.Command, data []byte) []byte {
	message := types.IPMIRequest{
		ResponderAddr:     to,
		NetFn:             command.NetFn,
		RequesterAddr:     from,
		RequesterSequence: sequence,
		Command:           command.ID,
		CommandData:       data,
	}
	message.ComputeChecksum()
	return message.Pack()
}

// replyIn returns the reply to a command, if the message holds it. A bridge first acknowledges a command,
// with an empty reply to Send Message. It then passes the reply on, either as it is or inside another such reply.
func replyIn(message []byte, command types.Command, sequence uint8) (reply types.IPMIResponse, found bool) {
	if reply.Unpack(message) != nil || reply.RequesterSequence != sequence {
		return reply, false
	}
	for answers(reply, types.CommandSendMessage) {
		if reply.CompletionCode != 0 {
			return reply, true
		}
		var inner types.IPMIResponse
		if inner.Unpack(reply.Data) != nil {
			return reply, false
		}
		reply = inner
	}
	return reply, answers(reply, command)
}

// answers reports whether a reply is to this command. Its network function is the odd one after the request's.
func answers(reply types.IPMIResponse, command types.Command) bool {
	return reply.Command == command.ID && reply.NetFn|1 == command.NetFn|1
}

// unpackReply fills response, or returns the refusal as go-ipmi's own client would.
func unpackReply(reply types.IPMIResponse, command types.Command, response types.Response) error {
	code := reply.CompletionCode
	switch {
	case answers(reply, types.CommandSendMessage):
		return BridgeError{Code: code}
	case code != 0:
		return types.NewResponseError(types.CompletionCode(code), fmt.Sprintf("%s (%#02x)", types.StrCC(command, code), code))
	}
	if err := response.Unpack(reply.Data); err != nil {
		return types.NewResponseError(0, fmt.Sprintf("its reply cannot be read: %v", err))
	}
	return nil
}
