package config

import (
	"errors"
	"fmt"
	"net"
	"strconv"
)

// API says where the two APIs listen.
type API struct {
	IntrospectionListen string `key:"introspection_listen" default:"127.0.0.1:5050" help:"Address of the introspection API."`
	BaremetalListen     string `key:"baremetal_listen" default:"127.0.0.1:6385" help:"Address of the Bare Metal API."`
}

func (a API) check(*Config) error {
	return errors.Join(
		hostPort("api.introspection_listen", a.IntrospectionListen),
		hostPort("api.baremetal_listen", a.BaremetalListen))
}

func hostPort(key, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("setting %s: %q is not an address; write HOST:PORT, such as 127.0.0.1:5050", key, address)
	}
	return nil
}
