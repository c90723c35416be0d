//go:build !linux

package netboot

import (
	"errors"
	"syscall"
)

func onlyOn(string) func(network, address string, conn syscall.RawConn) error {
	return func(string, string, syscall.RawConn) error {
		return errors.New("machines can be booted only from Linux")
	}
}
