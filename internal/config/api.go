package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"muster/internal/platform/secret"
)

// API says where and how the two APIs listen.
type API struct {
	IntrospectionListen string        `key:"introspection_listen" default:"127.0.0.1:5050" help:"Address of the introspection API."`
	BaremetalListen     string        `key:"baremetal_listen" default:"127.0.0.1:6385" help:"Address of the Bare Metal API."`
	HealthListen        string        `key:"health_listen" help:"Where muster worker, muster netboot and muster pxe-filter serve /healthz, /readyz and /metrics. Unset, they serve nothing."`
	AllowedHosts        []string      `key:"allowed_hosts" help:"Host names that requests may use where there is no authentication, besides localhost and IP addresses. Other names are refused on a loopback address, and on any address once this is set."`
	CertFile            string        `key:"cert_file" help:"A certificate chain in PEM. With it both APIs speak only TLS. The file is read again when it changes."`
	KeyFile             string        `key:"key_file" help:"The certificate's private key."`
	SpoolDir            string        `key:"spool_dir" help:"Where large reports wait while they arrive. Unset, the system's temporary directory, or the data directory of muster dev."`
	DrainDelay          time.Duration `key:"drain_delay" default:"0s" help:"After SIGTERM, how long to go on serving while /readyz fails, so that a load balancer can notice."`
}

func (a API) check(*Config) error {
	problems := []error{
		hostPort("api.introspection_listen", a.IntrospectionListen),
		hostPort("api.baremetal_listen", a.BaremetalListen),
		together("api.cert_file", a.CertFile, "api.key_file", a.KeyFile),
	}
	if a.HealthListen != "" {
		problems = append(problems, hostPort("api.health_listen", a.HealthListen))
	}
	return errors.Join(problems...)
}

// ChecksHost reports whether a listener that has no authentication refuses unknown host names.
func (a API) ChecksHost(address string) bool { return IsLoopback(address) || len(a.AllowedHosts) > 0 }

func hostPort(key, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("setting %s: %q is not an address; write HOST:PORT, such as 127.0.0.1:5050", key, secret.MaskAddress(address))
	}
	return nil
}

func together(key, value, otherKey, otherValue string) error {
	if (value == "") != (otherValue == "") {
		return fmt.Errorf("settings %s and %s go together; set both or neither", key, otherKey)
	}
	return nil
}

// IsLoopback reports whether only this machine can reach a HOST:PORT.
func IsLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}
