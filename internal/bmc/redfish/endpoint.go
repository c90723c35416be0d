// Package redfish is the BMC driver for Redfish, the DMTF's HTTP API for servers.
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

// Properties describes the keys of driver_info that this driver reads.
var Properties = map[string]string{
	"redfish_address":   "The URL of the BMC, such as https://192.0.2.10. Without a scheme, https is used. Required.",
	"redfish_system_id": "The path of the system, such as /redfish/v1/Systems/1. Required if the BMC manages several systems.",
	"redfish_username":  "A BMC account that may change the power and the boot device.",
	"redfish_password":  "That account's password.",
	"redfish_verify_ca": "true (the default) to trust the host's certificate authorities, false to skip the check, or the absolute path of a PEM file or a directory of them.",
	"redfish_auth_type": "session, basic, or auto (the default): a session if the BMC offers one.",
}

// endpoint implements protocol.Endpoint.
type endpoint struct {
	root       url.URL // scheme and host only
	systemPath string  // empty if the BMC is to be asked for its only system
	username   string
	password   string
	authType   string // auto, session or basic
	skipVerify bool
	caPath     string // a PEM file or a directory of them; empty for the host's authorities
}

// Locate reads the BMC's address and credentials from driver_info. It contacts nothing.
func Locate(n node.Node) (protocol.Endpoint, error) {
	info := protocol.NewDriverInfo(n)
	systemID := info.Text("redfish_system_id")
	e := endpoint{
		username: info.Text("redfish_username"),
		password: info.Text("redfish_password"),
		authType: info.OneOf("redfish_auth_type", "auto", "session", "basic"),
	}

	// The address is not quoted in errors: it may hold a password.
	written := info.Required("redfish_address")
	address, ok := parseAddress(written)
	switch {
	case strings.Contains(written, "@"): // With a slash in the password, the parser would take it for a port and a path.
		info.Fail("redfish_address", "holds credentials; put them in redfish_username and redfish_password")
	case !ok:
		info.Fail("redfish_address", "is not a host or an http(s) URL; write it like https://192.0.2.10")
	default:
		e.root = url.URL{Scheme: address.Scheme, Host: address.Host}
		e.systemPath = systemPath(systemID, address)
	}

	verifyCA := info.Text("redfish_verify_ca")
	if filepath.IsAbs(verifyCA) {
		e.caPath = verifyCA
	} else if verifyCA != "" {
		verify, ok := jsondoc.ParseBool(verifyCA)
		if !ok {
			info.Fail("redfish_verify_ca", "is %.64q; it must be true, false or an absolute path", verifyCA)
		}
		e.skipVerify = !verify
	}
	return e, info.Err()
}

// systemPath returns the path of the system that redfish_system_id names, either by its path
// or by its bare ID. Without that key, the address may name it. If neither does, the path is "".
func systemPath(systemID string, address *url.URL) string {
	addressPath := strings.TrimRight(address.Path, "/")
	switch {
	case strings.Contains(systemID, "/"):
		return "/" + strings.TrimLeft(systemID, "/")
	case systemID != "":
		return systemsPath + "/" + systemID
	case strings.HasPrefix(addressPath, systemsPath+"/"):
		return addressPath
	default:
		return ""
	}
}

// parseAddress reads an http or https URL, or a bare host, for which it assumes https.
func parseAddress(text string) (*url.URL, bool) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	return address, isHTTP && address.Hostname() != ""
}

func (e endpoint) tlsConfig() (*tls.Config, error) {
	if e.caPath == "" {
		return &tls.Config{InsecureSkipVerify: e.skipVerify}, nil
	}
	files := []string{e.caPath}
	if entries, err := os.ReadDir(e.caPath); err == nil {
		for _, entry := range entries {
			files = append(files, filepath.Join(e.caPath, entry.Name()))
		}
	}
	pool := x509.NewCertPool()
	found := false
	for _, file := range files {
		if addCertificates(pool, file) {
			found = true
		}
	}
	if !found {
		return nil, fault.Invalid.Errorf("driver_info.redfish_verify_ca: no PEM certificate can be read from %s on this host", e.caPath)
	}
	return &tls.Config{RootCAs: pool}, nil
}

// addCertificates adds the certificates of a PEM file to the pool, and reports whether there were any.
func addCertificates(pool *x509.CertPool, path string) bool {
	stat, err := os.Stat(path)
	if err != nil {
		return false
	}
	if !stat.Mode().IsRegular() {
		return false // Reading a pipe or a device might never end.
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	return pool.AppendCertsFromPEM(pem)
}
