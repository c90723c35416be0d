package redfish

import (
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

const systemsPath = "/redfish/v1/Systems"

var Properties = map[string]string{
	"redfish_address":   "The URL of the BMC, such as https://192.0.2.10. Without a scheme, https is used. Required.",
	"redfish_system_id": "The path of the system, such as /redfish/v1/Systems/1. Required if the BMC manages several systems.",
	"redfish_username":  "A BMC account that may change the power and the boot device.",
	"redfish_password":  "That account's password.",
	"redfish_verify_ca": "true (the default) to trust the host's certificate authorities, false to skip the check, or the absolute path of a PEM file or a directory of them.",
	"redfish_auth_type": "session, basic, or auto (the default): a session if the BMC offers one.",
}

type redfishEndpoint struct {
	root               url.URL // scheme and host only
	system             string
	username, password string
	authType           string
	skipVerify         bool
	caPath             string
}

func Locate(n node.Node) (protocol.Endpoint, error) {
	in := protocol.NewDriverInfo(n)
	e := redfishEndpoint{
		system:   in.Text("redfish_system_id"),
		username: in.Text("redfish_username"),
		password: in.Text("redfish_password"),
		authType: in.OneOf("redfish_auth_type", "auto", "session", "basic"),
	}
	// The address is not quoted in errors: it may hold a password.
	switch address, ok := parseRedfishAddress(in.Required("redfish_address")); {
	case !ok:
		in.Fail("redfish_address", "is not a host or an http(s) URL; write it like https://192.0.2.10")
	case address.User != nil:
		in.Fail("redfish_address", "holds credentials; put them in redfish_username and redfish_password")
	default:
		e.root = url.URL{Scheme: address.Scheme, Host: address.Host}
		if path := strings.TrimRight(address.Path, "/"); e.system == "" && strings.HasPrefix(path, systemsPath+"/") {
			e.system = path
		}
	}
	if e.system != "" && !strings.Contains(e.system, "/") {
		e.system = systemsPath + "/" + e.system
	} else if e.system != "" {
		e.system = "/" + strings.TrimLeft(e.system, "/")
	}

	switch ca := in.Text("redfish_verify_ca"); {
	case ca == "" || filepath.IsAbs(ca):
		e.caPath = ca
	default:
		verify, ok := jsondoc.ParseBool(ca)
		if !ok {
			in.Fail("redfish_verify_ca", "is %q; it must be true, false or an absolute path", ca)
		}
		e.skipVerify = !verify
	}
	return e, in.Err()
}

func parseRedfishAddress(text string) (*url.URL, bool) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	return address, err == nil && address.Hostname() != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func (e redfishEndpoint) tlsConfig() (*tls.Config, error) {
	if e.caPath == "" {
		return &tls.Config{InsecureSkipVerify: e.skipVerify}, nil
	}
	files := []string{e.caPath}
	if entries, err := os.ReadDir(e.caPath); err == nil {
		for _, entry := range entries {
			files = append(files, filepath.Join(e.caPath, entry.Name()))
		}
	}
	pool, found := x509.NewCertPool(), false
	for _, file := range files {
		if stat, err := os.Stat(file); err != nil || !stat.Mode().IsRegular() {
			continue
		}
		if pem, err := os.ReadFile(file); err == nil && pool.AppendCertsFromPEM(pem) {
			found = true
		}
	}
	if !found {
		return nil, fault.Invalid.Errorf("driver_info.redfish_verify_ca: no PEM certificate can be read from %s on this host", e.caPath)
	}
	return &tls.Config{RootCAs: pool}, nil
}
