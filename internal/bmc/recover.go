package bmc

import (
	"context"
	"runtime"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
)

// recoveringSession turns a panic into an error. The drivers' libraries trust
// a BMC's replies, and one that they did not expect must fail only its own node.
type recoveringSession struct{ next protocol.Session }

func connectRecovering(ctx context.Context, endpoint protocol.Endpoint, settings config.BMC) (_ recoveringSession, err error) {
	defer recoverInto(&err)
	session, err := endpoint.Connect(ctx, settings)
	if err != nil {
		return recoveringSession{}, err
	}
	return recoveringSession{next: session}, nil
}

func (s recoveringSession) Power(ctx context.Context) (_ protocol.PowerReading, err error) {
	defer recoverInto(&err)
	return s.next.Power(ctx)
}

func (s recoveringSession) RequestPower(ctx context.Context, target node.PowerState) (err error) {
	defer recoverInto(&err)
	return s.next.RequestPower(ctx, target)
}

func (s recoveringSession) BootDevice(ctx context.Context) (device string, persistent bool, err error) {
	defer recoverInto(&err)
	return s.next.BootDevice(ctx)
}

func (s recoveringSession) SetBootDevice(ctx context.Context, device string, persistent bool) (err error) {
	defer recoverInto(&err)
	return s.next.SetBootDevice(ctx, device, persistent)
}

func (s recoveringSession) Check(ctx context.Context) (model string, problems []protocol.Problem) {
	check := func() (err error) {
		defer recoverInto(&err)
		model, problems = s.next.Check(ctx)
		return nil
	}
	if err := check(); err != nil {
		return "", []protocol.Problem{protocol.ProblemOf(err)}
	}
	return model, problems
}

func (s recoveringSession) Logout(ctx context.Context) {
	var ignored error // The session expires by itself.
	defer recoverInto(&ignored)
	s.next.Logout(ctx)
}

func recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = protocol.Nonsense("the BMC sent a reply that its driver cannot read: %w", cause)
	default: // Any other value may hold what the BMC sent, so it is not shown.
		*err = protocol.Nonsense("the BMC sent a reply that its driver cannot read")
	}
}
