//go:build linux

package lab

import (
	"net"
	"slices"
	"sync"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/dhcpv4/server4"
)

// Offer is one answer to a request for a lease.
type Offer struct {
	Asked   time.Time
	Server  string
	Address net.IP
}

var everyServer = &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ServerPort}

func (c Client) listen() (conn *net.UDPConn) {
	c.Within(func() (err error) {
		conn, err = server4.NewIPv4UDPConn(Interface, &net.UDPAddr{Port: dhcpv4.ClientPort})
		return err
	})
	return conn
}

// Offered returns the address that a MAC is offered. It does not go on to take the lease.
func (c Client) Offered(mac string) string {
	address, err := net.ParseMAC(mac)
	must(c.t, err)
	discover, err := dhcpv4.NewDiscovery(address, dhcpv4.WithBroadcast(true))
	must(c.t, err)
	conn := c.listen()
	defer conn.Close()
	must(c.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = conn.WriteTo(discover.ToBytes(), everyServer)
	must(c.t, err)
	buffer := make([]byte, 1500)
	n, err := conn.Read(buffer)
	must(c.t, err)
	offer, err := dhcpv4.FromBytes(buffer[:n])
	must(c.t, err)
	return offer.YourIPAddr.String()
}

// WatchOffers makes the client ask for a lease every 50 ms, and hear every server that
// answers. The function that it returns lists the offers so far, in the order of asking.
func (c Client) WatchOffers(mac string) func() []Offer {
	c.SetMAC(mac)
	address, err := net.ParseMAC(mac)
	must(c.t, err)
	conn := c.listen()
	var (
		mu     sync.Mutex
		asked  = map[dhcpv4.TransactionID]time.Time{}
		offers []Offer
	)
	go func() {
		defer conn.Close()
		ctx := c.t.Context()
		for ctx.Err() == nil {
			if discover, err := dhcpv4.NewDiscovery(address, dhcpv4.WithBroadcast(true)); err == nil {
				mu.Lock()
				asked[discover.TransactionID] = time.Now()
				mu.Unlock()
				_, _ = conn.WriteTo(discover.ToBytes(), everyServer)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	go func() {
		buffer := make([]byte, 1500)
		for {
			n, err := conn.Read(buffer)
			if err != nil {
				return // The test has ended, and the socket is closed.
			}
			if reply, err := dhcpv4.FromBytes(slices.Clone(buffer[:n])); err == nil {
				mu.Lock()
				offers = append(offers, Offer{
					Asked:   asked[reply.TransactionID],
					Server:  reply.ServerIdentifier().String(),
					Address: reply.YourIPAddr,
				})
				mu.Unlock()
			}
		}
	}()
	return func() []Offer {
		mu.Lock()
		defer mu.Unlock()
		return slices.SortedFunc(slices.Values(offers), func(a, b Offer) int { return a.Asked.Compare(b.Asked) })
	}
}
