package netboot

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// receiveBuffer holds some thousands of requests that arrive in the same instant.
const receiveBuffer = 4 << 20

// onlyOn binds a socket to an interface, so that it neither hears nor answers any other network.
// The port is not shared, so a second server on the interface is an error.
func onlyOn(name string) func(network, address string, conn syscall.RawConn) error {
	return func(_, _ string, conn syscall.RawConn) error {
		var bindErr error
		err := conn.Control(func(fd uintptr) {
			bindErr = unix.BindToDevice(int(fd), name)
			// Without CAP_NET_ADMIN the buffer is at most net.core.rmem_max. Machines repeat what is lost.
			if unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, receiveBuffer) != nil {
				_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer)
			}
		})
		return errors.Join(err, bindErr)
	}
}
