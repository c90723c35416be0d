//go:build linux

package lab

import (
	"net"
	"sync/atomic"
	"time"
)

// Uplink lets a host reach servers on the loopback of the test's namespace, at the same addresses.
type Uplink struct{ cut atomic.Bool }

// Uplink forwards TCP connections to the given addresses.
func (h *Host) Uplink(addresses ...string) *Uplink {
	u := &Uplink{}
	for _, address := range addresses {
		var listener net.Listener
		h.Within(func() (err error) {
			listener, err = net.Listen("tcp", address)
			return err
		})
		h.t.Cleanup(func() {
			listener.Close()
			u.Cut(false)
		})
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return // The test has ended, and the listener is closed.
				}
				server, err := net.Dial("tcp", address)
				if err != nil {
					client.Close()
					continue
				}
				go u.forward(client, server)
				go u.forward(server, client)
			}
		}()
	}
	return u
}

// Cut holds up all data without closing anything, as a failed switch would.
func (u *Uplink) Cut(cut bool) { u.cut.Store(cut) }

func (u *Uplink) forward(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		for u.cut.Load() {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		if readErr != nil {
			return
		}
	}
}
