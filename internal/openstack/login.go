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

// login holds Muster's credentials for a service. With an IdentityEndpoint they go
// to Keystone. Without one, the user and password are sent by HTTP basic authentication.
type login struct {
	gophercloud.AuthOptions

	tls *tls.Config
}

func readLogin(settings config.OpenStack) (login, error) {
	if settings.Cloud != "" {
		return readCloud(settings.Cloud, settings.CloudsFile)
	}
	tlsConfig, err := readCertificates(settings)
	if err != nil {
		return login{}, err
	}
	l := login{tls: tlsConfig}
	l.IdentityEndpoint = settings.AuthURL
	if settings.ApplicationCredentialID != "" {
		l.ApplicationCredentialID = settings.ApplicationCredentialID
		l.ApplicationCredentialSecret = settings.ApplicationCredentialSecret
		return l, nil
	}
	l.Username = settings.Username
	l.Password = settings.Password
	l.DomainName = settings.UserDomainName
	l.Scope = &gophercloud.AuthScope{System: true}
	if settings.ProjectName != "" {
		l.Scope = &gophercloud.AuthScope{ProjectName: settings.ProjectName, DomainName: settings.ProjectDomainName}
	}
	return l, nil
}

func readCertificates(settings config.OpenStack) (*tls.Config, error) {
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12}
	if settings.CAFile != "" {
		pem, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM", settings.CAFile)
		}
	}
	if settings.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		tlsConfig.Certificates = []tls.Certificate{pair}
	}
	return tlsConfig, nil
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
	options, _, tlsConfig, err := clouds.Parse(clouds.WithCloudName(name), clouds.WithCloudsYAML(bytes.NewReader(entry)), withSecureYAML(path))
	if err != nil {
		return login{}, fmt.Errorf("%s: %w", path, err)
	}
	return login{AuthOptions: options, tls: tlsConfig}, nil
}

// findClouds returns the path of clouds.yaml. It looks where the OpenStack clients do.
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

// withSecureYAML reads the secure.yaml next to a clouds.yaml, if there is one.
func withSecureYAML(path string) clouds.ParseOption {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "secure.yaml"))
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	return clouds.WithSecureYAML(bytes.NewReader(text))
}
