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
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				far, err := net.Dial("tcp", address)
				if err != nil {
					near.Close()
					continue
				}
				go u.carry(near, far)
				go u.carry(far, near)
			}
		}()
	}
	return u
}

// Cut holds up all data without closing anything, as a failed switch would.
func (u *Uplink) Cut(cut bool) { u.cut.Store(cut) }

func (u *Uplink) carry(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		for u.cut.Load() {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
