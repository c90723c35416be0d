package redfish

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

var tlsVersions = map[string]uint16{
	"1.0": tls.VersionTLS10,
	"1.1": tls.VersionTLS11,
	"1.2": tls.VersionTLS12,
	"1.3": tls.VersionTLS13,
}

// tlsChoices is what driver_info says about TLS.
type tlsChoices struct {
	skipVerify bool
	caPath     string // a PEM file or a directory of them; empty for the host's authorities
	minVersion uint16
	suites     []uint16 // nil for Go's own choice
}

func readTLSChoices(info *protocol.DriverInfo) tlsChoices {
	choices := tlsChoices{
		minVersion: tlsVersions[info.OneOf("redfish_tls_minimum_version", "1.2", "1.0", "1.1", "1.3")],
		suites:     readCipherSuites(info),
	}
	verifyCA := info.Text("redfish_verify_ca")
	if filepath.IsAbs(verifyCA) {
		choices.caPath = verifyCA
		return choices
	}
	verify, ok := jsondoc.ParseBool(cmp.Or(verifyCA, "true"))
	if !ok {
		info.Fail("redfish_verify_ca", "is %.64q; it must be true, false or an absolute path", verifyCA)
	}
	choices.skipVerify = !verify
	return choices
}

// readCipherSuites reads a list of names, as OpenSSL separates them.
func readCipherSuites(info *protocol.DriverInfo) []uint16 {
	const key = "redfish_tls_ciphers"
	var ids []uint16
	for _, name := range strings.FieldsFunc(info.Text(key), func(r rune) bool { return strings.ContainsRune(":, ", r) }) {
		suites := cipherSuitesNamed(strings.ToUpper(name))
		if len(suites) == 0 {
			info.Fail(key, "has %.64q, which Muster does not know; write ALL, DEFAULT, or names such as AES256-GCM-SHA384", name)
		}
		for _, suite := range suites {
			if !slices.Contains(ids, suite.ID) {
				ids = append(ids, suite.ID)
			}
		}
	}
	return ids
}

// cipherSuitesNamed takes ALL, DEFAULT, or the name of one suite by IANA or by OpenSSL.
func cipherSuitesNamed(name string) []*tls.CipherSuite {
	all := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	return slices.DeleteFunc(all, func(suite *tls.CipherSuite) bool {
		switch name {
		case "ALL":
			return strings.Contains(suite.Name, "RC4") // It is broken, and no BMC with Redfish needs it.
		case "DEFAULT":
			return suite.Insecure
		default:
			return name != suite.Name && name != openSSLName(suite.Name)
		}
	})
}

// openSSLName turns TLS_RSA_WITH_AES_128_CBC_SHA into AES128-SHA.
func openSSLName(ianaName string) string {
	return strings.NewReplacer(
		"TLS_RSA_WITH_", "",
		"TLS_", "",
		"WITH_", "",
		"3DES_EDE_CBC", "DES-CBC3",
		"POLY1305_SHA256", "POLY1305",
		"AES_", "AES",
		"CBC_", "",
		"_", "-",
	).Replace(ianaName)
}

func (c tlsChoices) config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.skipVerify, MinVersion: c.minVersion, CipherSuites: c.suites}
	if c.caPath == "" {
		return config, nil
	}
	files := []string{c.caPath}
	if entries, err := os.ReadDir(c.caPath); err == nil {
		for _, entry := range entries {
			files = append(files, filepath.Join(c.caPath, entry.Name()))
		}
	}
	config.RootCAs = x509.NewCertPool()
	found := false
	for _, file := range files {
		if addCertificates(config.RootCAs, file) {
			found = true
		}
	}
	if !found {
		return nil, protocol.Settings.Mark(fault.Invalid.Errorf(
			"driver_info.redfish_verify_ca: no PEM certificate can be read from %s on this host", c.caPath))
	}
	return config, nil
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
