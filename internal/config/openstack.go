package config

import (
	"errors"
	"fmt"
	"net/url"
	"time"
)

// OpenStack says how Muster logs in to an OpenStack service. Each section that needs a login embeds it.
// With auth_url it is Keystone's, with a username alone it is HTTP basic, and with neither there is none.
type OpenStack struct {
	Cloud                       string        `key:"cloud" help:"An entry of clouds.yaml to take the login from, instead of the settings from auth_url to key_file."`
	CloudsFile                  string        `key:"clouds_file" help:"Where clouds.yaml is, if it is in none of the usual places."`
	AuthURL                     string        `key:"auth_url" help:"Keystone's URL, to log in there."`
	Username                    string        `key:"username" help:"The user to log in as: at Keystone, or by HTTP basic if there is no auth_url."`
	Password                    string        `key:"password" help:"The user's password."`
	UserDomainName              string        `key:"user_domain_name" default:"Default" help:"The user's domain in Keystone."`
	ProjectName                 string        `key:"project_name" help:"The project to scope the token to. Unset, its scope is the system."`
	ProjectDomainName           string        `key:"project_domain_name" default:"Default" help:"The project's domain."`
	ApplicationCredentialID     string        `key:"application_credential_id" help:"A Keystone application credential, instead of a user and project."`
	ApplicationCredentialSecret string        `key:"application_credential_secret" help:"The application credential's secret."`
	CAFile                      string        `key:"ca_file" help:"The CA that signed the service's certificate, if the system does not know it."`
	CertFile                    string        `key:"cert_file" help:"Our client certificate, for mutual TLS."`
	KeyFile                     string        `key:"key_file" help:"The key of our client certificate."`
	RequestTimeout              time.Duration `key:"request_timeout" default:"30s" help:"How long one request to the service may take."`
}

// hasLogin reports whether any kind of login is configured.
func (o OpenStack) hasLogin() bool { return o.Cloud != "" || o.AuthURL != "" || o.Username != "" }

// checkLogin is called by the check of the section that embeds o.
func (o OpenStack) checkLogin(section string) error {
	key := func(name string) string { return section + "." + name }
	hasCredentials := o.Username != "" || o.ApplicationCredentialID != ""
	switch {
	case o.Cloud != "" && (hasCredentials || o.AuthURL != "" || o.CAFile != "" || o.CertFile != ""):
		return fmt.Errorf("setting %s takes the whole login from clouds.yaml; unset it, or the section's own credentials and certificates", key("cloud"))
	case o.Cloud == "" && o.CloudsFile != "":
		return fmt.Errorf("setting %s needs %s, the name of an entry in that file", key("clouds_file"), key("cloud"))
	case o.AuthURL != "" && !hasCredentials:
		return fmt.Errorf("setting %s needs %s or %s", key("auth_url"), key("username"), key("application_credential_id"))
	case o.AuthURL == "" && (o.ApplicationCredentialID != "" || o.ProjectName != ""):
		return fmt.Errorf("setting %s is missing; a project or an application credential needs Keystone's URL", key("auth_url"))
	}
	return errors.Join(
		serviceURL(key("auth_url"), o.AuthURL),
		together(key("username"), o.Username, key("password"), o.Password),
		together(key("application_credential_id"), o.ApplicationCredentialID, key("application_credential_secret"), o.ApplicationCredentialSecret),
		together(key("cert_file"), o.CertFile, key("key_file"), o.KeyFile),
		atLeast(key("request_timeout"), o.RequestTimeout, 100*time.Millisecond))
}

// serviceURL checks a URL that may be unset. It never repeats the URL, which may hold a password.
func serviceURL(key, text string) error {
	if text == "" {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("setting %s is not a URL; write it like https://HOST:PORT", key)
	}
	if u.User != nil {
		return fmt.Errorf("setting %s holds credentials; give them as the section's username and password", key)
	}
	return nil
}
