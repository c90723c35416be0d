package openstack

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"

	"muster/internal/config"
)

// login is who we are to a service. Without an IdentityEndpoint, the user and password are HTTP basic's.
type login struct {
	gophercloud.AuthOptions

	tls *tls.Config
}

func readLogin(settings config.OpenStack) (login, error) {
	if settings.Cloud != "" {
		return readCloud(settings.Cloud, settings.CloudsFile)
	}
	security, err := readCertificates(settings)
	l := login{tls: security}
	l.IdentityEndpoint = settings.AuthURL
	if settings.ApplicationCredentialID != "" {
		l.ApplicationCredentialID, l.ApplicationCredentialSecret = settings.ApplicationCredentialID, settings.ApplicationCredentialSecret
		return l, err
	}
	l.Username, l.Password, l.DomainName = settings.Username, settings.Password, settings.UserDomainName
	l.Scope = &gophercloud.AuthScope{System: true}
	if settings.ProjectName != "" {
		l.Scope = &gophercloud.AuthScope{ProjectName: settings.ProjectName, DomainName: settings.ProjectDomainName}
	}
	return l, err
}

func readCertificates(settings config.OpenStack) (*tls.Config, error) {
	security := &tls.Config{MinVersion: tls.VersionTLS12}
	if settings.CAFile != "" {
		pem, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		if security.RootCAs = x509.NewCertPool(); !security.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM", settings.CAFile)
		}
	}
	if settings.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return security, nil
}

func readCloud(name, path string) (login, error) {
	path, err := findClouds(path)
	if err != nil {
		return login{}, err
	}
	entry, err := cloudEntry(name, path)
	if err != nil {
		return login{}, err
	}
	options, _, security, err := clouds.Parse(clouds.WithCloudName(name), clouds.WithCloudsYAML(bytes.NewReader(entry)), secureBeside(path))
	if err != nil {
		return login{}, fmt.Errorf("%s: %w", path, err)
	}
	return login{AuthOptions: options, tls: security}, nil
}

// findClouds looks where the OpenStack clients do.
func findClouds(given string) (string, error) {
	for _, path := range []string{given, os.Getenv("OS_CLIENT_CONFIG_FILE")} {
		if path != "" {
			return path, nil
		}
	}
	home, _ := os.UserConfigDir() // Without a home there are two places left.
	for _, dir := range []string{".", filepath.Join(home, "openstack"), "/etc/openstack"} {
		path := filepath.Join(dir, "clouds.yaml")
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", errors.New("there is no clouds.yaml here, in ~/.config/openstack or in /etc/openstack; say where it is with clouds_file")
}

// cloudEntry returns a clouds.yaml with the named entry alone. It always has an auth
// section, without which gophercloud panics, and which a cloud with no login lacks.
func cloudEntry(name, path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Clouds map[string]map[string]any `yaml:"clouds"`
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	entry := file.Clouds[name]
	if entry == nil {
		return nil, fmt.Errorf("%s has no cloud %q", path, name)
	}
	if entry["auth"] == nil {
		entry["auth"] = struct{}{}
	}
	file.Clouds = map[string]map[string]any{name: entry}
	return yaml.Marshal(file)
}

// secureBeside reads the secure.yaml next to a clouds.yaml, if there is one.
func secureBeside(path string) clouds.ParseOption {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "secure.yaml"))
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	return clouds.WithSecureYAML(bytes.NewReader(text))
}
