package ipmi

import (
	"context"
	"net"
	"time"

	goipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/ipmi/lanplus"
	"muster/internal/bmc/protocol"
	"muster/internal/config"
)

// sendsPerTimeout is how many times an unanswered datagram of IPMI 1.5 is sent within bmc.timeout.
const sendsPerTimeout = 5

// client is a session of either version of IPMI.
type client interface {
	Exchange(ctx context.Context, request types.Request, response types.Response) error
	Close(ctx context.Context) error
}

func (e endpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	dialer := net.Dialer{Timeout: settings.Timeout}
	conn, err := dialer.DialContext(ctx, "udp", e.address)
	if err != nil {
		return nil, e.explain("log in", err)
	}
	s := &session{endpoint: e, socket: &fencedSocket{Conn: conn}}
	if e.version15 {
		s.client, err = e.login15(ctx, s.socket, settings.Timeout)
	} else {
		s.client, err = e.login20(ctx, s.socket, settings.Timeout)
	}
	if err != nil {
		conn.Close()
		return nil, e.explainLogin(err)
	}
	return s, nil
}

func (e endpoint) login20(ctx context.Context, socket net.Conn, timeout time.Duration) (client, error) {
	return lanplus.Login(ctx, socket, lanplus.Options{
		Username:  e.username,
		Password:  e.password,
		Key:       e.key,
		Privilege: e.privilege,
		Suites:    e.cipherSuites,
		Route:     e.route,
		Timeout:   timeout,
	})
}

func (e endpoint) login15(ctx context.Context, socket net.Conn, timeout time.Duration) (client, error) {
	client, err := goipmi.NewClient("", 0, e.username, e.password)
	if err != nil {
		return nil, err
	}
	client.WithInterface(goipmi.InterfaceLan)
	client.WithUDPProxy(openSocket{conn: socket})
	client.WithMaxPrivilegeLevel(e.privilege)
	client.WithTimeout(timeout / sendsPerTimeout)
	client.WithRetry(sendsPerTimeout - 1)
	return client, client.Connect(ctx)
}

// openSocket is a dialer that gives go-ipmi a socket which we have already opened. go-ipmi's own
// dialing supports neither contexts nor IPv6, and leaves the socket open after a failed login.
type openSocket struct{ conn net.Conn }

func (o openSocket) Dial(string, string) (net.Conn, error) { return o.conn, nil }
