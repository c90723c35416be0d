// Package lanplus is a session of IPMI 2.0 over LAN, which the standard calls RMCP+.
//
// It is built from go-ipmi's messages and cryptography. That library's own client
// has no Kg key and no bridging, and does not check the signatures of replies.
package lanplus

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	maxDatagramBytes = 1024
	// firstResend is how long the first datagram waits for its reply. Each later one waits twice as long.
	firstResend = 2 * time.Second
)

// ErrSilent means that no reply came in time.
var ErrSilent = errors.New("no reply came")

// Session is a login to a BMC, for one goroutine at a time.
type Session struct {
	conn    net.Conn
	timeout time.Duration // of one command, with its repeats
	route   Route

	// protections has one element, or two until a reply shows which of them the BMC uses.
	protections     []protection
	id              uint32 // by which the BMC knows the session
	packetSequence  uint32
	commandSequence uint8
}

// Exchange sends a command along the session's route, and reads its reply into response.
// A refusal is a *types.ResponseError or a BridgeError.
func (s *Session) Exchange(ctx context.Context, request types.Request, response types.Response) error {
	return s.exchange(ctx, s.route, request, response)
}

// Close logs out. It leaves the connection open.
func (s *Session) Close(ctx context.Context) error {
	return s.exchange(ctx, Route{}, &app.CloseSessionRequest{SessionID: s.id}, &app.CloseSessionResponse{})
}

func (s *Session) exchange(ctx context.Context, route Route, request types.Request, response types.Response) error {
	s.commandSequence = s.commandSequence%types.IPMIRequesterSequenceMax + 1
	message := route.pack(request, s.commandSequence)
	// A repeat needs a new packet number, or the BMC drops it as a replay.
	seal := func() ([]byte, error) {
		s.packetSequence++
		inTurn := s.protections[int(s.packetSequence-1)%len(s.protections)]
		return inTurn.seal(types.PayloadTypeIPMI, s.id, s.packetSequence, message)
	}
	var reply types.IPMIResponse
	isReply := func(datagram []byte) (found bool) {
		for _, p := range s.protections {
			payload, _ := p.unseal(types.PayloadTypeIPMI, datagram)
			reply, found = replyIn(payload, request.Command(), s.commandSequence)
			if found {
				s.protections = []protection{p}
				return true
			}
		}
		return false
	}
	if err := s.sendUntil(ctx, s.timeout, seal, isReply); err != nil {
		return err
	}
	return unpackReply(reply, request.Command(), response)
}

// sendUntil sends datagrams, with growing pauses, until one comes that isReply accepts.
func (s *Session) sendUntil(ctx context.Context, timeout time.Duration, next func() ([]byte, error), isReply func([]byte) bool) error {
	stop := context.AfterFunc(ctx, func() { _ = s.conn.SetReadDeadline(time.Now()) }) // It fails only if the socket is closed.
	defer stop()
	giveUp := time.Now().Add(timeout)
	for pause := min(firstResend, timeout/5); time.Now().Before(giveUp); pause *= 2 {
		if err := s.conn.SetReadDeadline(time.Now().Add(min(pause, time.Until(giveUp)))); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		datagram, err := next()
		if err != nil {
			return err
		}
		if _, err := s.conn.Write(datagram); err != nil {
			return err
		}
		if err := s.receive(isReply); !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return ErrSilent
}

// receive reads datagrams until isReply accepts one, or the read deadline passes.
func (s *Session) receive(isReply func([]byte) bool) error {
	buffer := make([]byte, maxDatagramBytes)
	for {
		size, err := s.conn.Read(buffer)
		if err != nil {
			return err
		}
		if isReply(buffer[:size]) {
			return nil
		}
	}
}
