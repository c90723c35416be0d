//go:build linux

package lab

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"
	"golang.org/x/sys/unix"
)

// Crowd is machines that ask for a lease at the same moment, as x86-64 UEFI firmware does.
type Crowd struct {
	// MACs ask until each has a lease.
	MACs []string
	// Others ask just before them, and are not waited for. A server that takes requests in order has by then decided on these.
	Others []string
	// Resend is the pause before those without a lease ask again.
	Resend time.Duration
	// MayFail lets Ask return when some have no lease after two minutes. Otherwise that fails the test.
	MayFail bool
}

// Lease is what a machine was given.
type Lease struct{ Address, Server, BootFile string }

// Outcome is what a crowd got.
type Outcome struct {
	Leases map[string]Lease // by MAC
	NAKs   int
	// Rounds is how often the unluckiest machine had to ask.
	Rounds int
	Took   time.Duration
}

// Ask takes leases for a crowd. A machine that is refused starts again at the next round.
func (c Client) Ask(crowd Crowd) Outcome {
	c.t.Helper()
	conn := c.listen()
	defer conn.Close()
	raw, err := conn.SyscallConn()
	must(c.t, err)
	// One socket stands for all the machines, and must not be the one to lose a packet.
	must(c.t, raw.Control(func(fd uintptr) { must(c.t, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 16<<20)) }))

	began := time.Now()
	a := asking{Client: c, conn: conn, asked: map[dhcpv4.TransactionID]bool{}, outcome: Outcome{Leases: map[string]Lease{}}}
	for len(a.lacking(crowd.MACs)) > 0 {
		if time.Since(began) > 2*time.Minute {
			if crowd.MayFail {
				break
			}
			c.t.Fatalf("%d machines got no lease, such as %s", len(a.lacking(crowd.MACs)), a.lacking(crowd.MACs)[0])
		}
		a.outcome.Rounds++
		a.discover(a.lacking(crowd.Others))
		a.discover(a.lacking(crowd.MACs))
		a.hearReplies(crowd)
	}
	a.outcome.Took = time.Since(began)
	return a.outcome
}

type asking struct {
	Client
	conn    *net.UDPConn
	asked   map[dhcpv4.TransactionID]bool
	outcome Outcome
}

func (a *asking) lacking(macs []string) (lacking []string) {
	for _, mac := range macs {
		if _, has := a.outcome.Leases[mac]; !has {
			lacking = append(lacking, mac)
		}
	}
	return lacking
}

func (a *asking) discover(macs []string) {
	for _, mac := range macs {
		address, err := net.ParseMAC(mac)
		must(a.t, err)
		discover, err := dhcpv4.NewDiscovery(address)
		must(a.t, err)
		a.asked[discover.TransactionID] = true
		a.send(discover)
	}
}

func (a *asking) send(message *dhcpv4.DHCPv4) {
	message.SetBroadcast()
	message.UpdateOption(dhcpv4.OptClassIdentifier("PXEClient:Arch:00007:UNDI:003001"))
	message.UpdateOption(dhcpv4.OptClientArch(iana.EFI_X86_64))
	_, err := a.conn.WriteTo(message.ToBytes(), everyServer)
	must(a.t, err)
}

// hearReplies returns when it is time to ask again, or all have their leases.
func (a *asking) hearReplies(crowd Crowd) {
	must(a.t, a.conn.SetReadDeadline(time.Now().Add(crowd.Resend)))
	buffer := make([]byte, 1500)
	for len(a.outcome.Leases) < len(crowd.MACs) || len(a.lacking(crowd.MACs)) > 0 {
		n, err := a.conn.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		must(a.t, err)
		reply, err := dhcpv4.FromBytes(buffer[:n])
		must(a.t, err)
		if a.asked[reply.TransactionID] {
			a.handle(reply)
		}
	}
}

func (a *asking) handle(reply *dhcpv4.DHCPv4) {
	switch reply.MessageType() {
	case dhcpv4.MessageTypeOffer:
		request, err := dhcpv4.NewRequestFromOffer(reply)
		must(a.t, err)
		a.send(request)
	case dhcpv4.MessageTypeAck:
		lease := Lease{Address: reply.YourIPAddr.String(), Server: reply.ServerIdentifier().String(), BootFile: reply.BootFileName}
		a.outcome.Leases[reply.ClientHWAddr.String()] = lease
	case dhcpv4.MessageTypeNak:
		a.outcome.NAKs++
	}
}
