package ipmi

import (
	"context"
	"errors"
	"math"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/node"
)

func (s *session) Locator(ctx context.Context) (node.LocatorState, error) {
	var status chassis.GetChassisStatusResponse
	err := s.client.Exchange(ctx, &chassis.GetChassisStatusRequest{}, &status)
	switch {
	case err != nil:
		return "", s.explain("read the locator light", err)
	case !status.ChassisIdentifySupported: // This says only that the state is not told.
		return node.LocatorUnknown, nil
	case status.ChassisIdentifyState == chassis.ChassisIdentifyStateOff:
		return node.LocatorOff, nil
	default:
		return node.LocatorOn, nil
	}
}

// timedIdentify is Chassis Identify without its optional second byte, which keeps the light on for good.
type timedIdentify struct{ seconds uint8 }

func (r timedIdentify) Pack() []byte         { return []byte{r.seconds} }
func (timedIdentify) Command() types.Command { return types.CommandChassisIdentify }

func (s *session) SetLocator(ctx context.Context, on bool) error {
	endFence := s.socket.fenceWith(ctx)
	defer endFence()
	err := s.client.Exchange(ctx, &chassis.ChassisIdentifyRequest{ForceIdentifyOn: on}, &chassis.ChassisIdentifyResponse{})
	reply, refused := errors.AsType[*types.ResponseError](err)
	if refused && (reply.CompletionCode() == invalidLength || reply.CompletionCode() == invalidField) {
		timed := timedIdentify{}
		if on {
			timed.seconds = math.MaxUint8
		}
		err = s.client.Exchange(ctx, timed, &chassis.ChassisIdentifyResponse{})
	}
	return s.explain("switch the locator light", err)
}
