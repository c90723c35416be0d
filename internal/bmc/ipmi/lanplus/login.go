package lanplus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"
)

// Suites lists the cipher suites that a login can use. It lacks 0, which
// checks no password, and those that encrypt with xRC4.
var Suites = []types.CipherSuiteID{1, 2, 3, 6, 7, 8, 11, 12, 15, 16, 17}

// suiteTimeout is how long a BMC may stay silent about one cipher suite before the next is tried.
const suiteTimeout = 5 * time.Second

// The reasons for which a login is refused.
var (
	ErrSuite     = errors.New("the cipher suite was refused")
	ErrPassword  = errors.New("the user name or password was refused")
	ErrKey       = errors.New("the Kg key is not the BMC's")
	ErrPrivilege = errors.New("the privilege level was refused")
	ErrVersion   = errors.New("only IPMI 1.5 is offered")
)

// Options say how to log in.
type Options struct {
	Username  string
	Password  string
	Key       []byte // Kg, which the BMC shares between all its users; nil if it has none
	Privilege types.PrivilegeLevel
	Suites    []types.CipherSuiteID // tried in this order
	Route     Route
	Timeout   time.Duration // of one request, with its repeats
}

// Login opens a session over a UDP connection.
func Login(ctx context.Context, conn net.Conn, options Options) (*Session, error) {
	s := &Session{conn: conn, timeout: options.Timeout, route: options.Route}
	offersVersion20, err := s.greet(ctx, options.Privilege)
	if err != nil {
		return nil, err
	}
	err = s.authenticate(ctx, options)
	if errors.Is(err, ErrSilent) && !offersVersion20 {
		return nil, ErrVersion
	}
	if err != nil {
		return nil, err
	}
	if err := s.raisePrivilege(ctx, options.Privilege); err != nil {
		closeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), suiteTimeout)
		defer cancel()
		_ = s.Close(closeCtx) // The session expires by itself otherwise.
		return nil, err
	}
	return s, nil
}

// greet asks what the BMC offers. Any answer shows that it is there, so that a later silence means something else.
func (s *Session) greet(ctx context.Context, privilege types.PrivilegeLevel) (offersVersion20 bool, err error) {
	request := &app.GetChannelAuthenticationCapabilitiesRequest{
		IPMIv20Extended:       true,
		ChannelNumber:         types.ChannelNumberSelf,
		MaximumPrivilegeLevel: privilege,
	}
	greeting := func() ([]byte, error) { return sealOld(Route{}.pack(request, 0)), nil }
	var reply types.IPMIResponse
	isReply := func(datagram []byte) (found bool) {
		payload, ok := unsealOld(datagram)
		if !ok {
			payload, _ = protection{}.unseal(types.PayloadTypeIPMI, datagram)
		}
		reply, found = replyIn(payload, request.Command(), 0)
		return found
	}
	if err := s.sendUntil(ctx, s.timeout, greeting, isReply); err != nil {
		return false, err
	}
	var offer app.GetChannelAuthenticationCapabilitiesResponse
	isReadable := unpackReply(reply, request.Command(), &offer) == nil
	return isReadable && offer.SupportIPMIv20, nil
}

// authenticate tries the next cipher suite only while no password has been tried, as wrong ones lock accounts.
func (s *Session) authenticate(ctx context.Context, options Options) error {
	var err, privilegeErr error
	for i, suite := range options.Suites {
		h := newHandshake(s, options, suite)
		timeout := s.timeout
		if i < len(options.Suites)-1 {
			timeout = min(timeout, suiteTimeout)
		}
		err = h.open(ctx, timeout)
		if errors.Is(err, ErrSuite) || errors.Is(err, ErrSilent) {
			continue
		}
		if err == nil {
			err = h.exchangeKeys(ctx)
		}
		switch {
		case errors.Is(err, ErrPrivilege): // A BMC has a highest privilege level for each suite.
			privilegeErr = err
		case !errors.Is(err, ErrSuite):
			return err
		}
	}
	return cmp.Or(privilegeErr, err)
}

// raisePrivilege is needed because a session begins at the level USER.
func (s *Session) raisePrivilege(ctx context.Context, privilege types.PrivilegeLevel) error {
	if privilege <= types.PrivilegeLevelUser {
		return nil
	}
	err := s.exchange(ctx, Route{}, &app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: privilege}, &app.SetSessionPrivilegeLevelResponse{})
	if refusal, ok := errors.AsType[*types.ResponseError](err); ok {
		const notForThisUser, aboveLimit = 0x80, 0x81
		if code := refusal.CompletionCode(); code == notForThisUser || code == aboveLimit {
			return fmt.Errorf("%w: %w", ErrPrivilege, err)
		}
	}
	return err
}
