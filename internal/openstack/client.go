// Package openstack logs in to OpenStack services, and gives their failures a kind.
package openstack

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"muster/internal/config"
)

// Service names an OpenStack service to call.
type Service struct {
	Section string // the section that the settings are from, if any
	URL     string // with or without Version at its end; empty means the Keystone of the login
	Version string // the first part of each path: v1, v2.0 or v3
}

// NewClient returns a client that gophercloud's packages accept. It connects to nothing:
// a Keystone login happens at the first call, and again when the token is about to expire.
func NewClient(service Service, settings config.OpenStack) (*gophercloud.ServiceClient, error) {
	credentials, err := readLogin(settings)
	if err != nil {
		if service.Section == "" {
			return nil, err
		}
		return nil, fmt.Errorf("settings %s.*: %w", service.Section, err)
	}
	url := cmp.Or(service.URL, credentials.IdentityEndpoint)
	if url == "" {
		return nil, fmt.Errorf("settings %s.*: the login has no auth_url", service.Section)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = credentials.tls
	transport.MaxIdleConnsPerHost = 32
	provider := &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: transport, Timeout: settings.RequestTimeout}}
	provider.UserAgent.Prepend("muster")
	provider.UseTokenLock()
	client := &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: versioned(url, service.Version)}
	switch {
	case credentials.IdentityEndpoint != "":
		logInOnDemand(provider, credentials.AuthOptions)
	case credentials.Username != "":
		encoded := base64.StdEncoding.EncodeToString([]byte(credentials.Username + ":" + credentials.Password))
		client.MoreHeaders = map[string]string{"Authorization": "Basic " + encoded}
	}
	return client, nil
}

// versioned returns url ending in /version/, whether or not it had the version already.
func versioned(url, version string) string {
	root := strings.TrimSuffix(strings.TrimRight(url, "/"), "/"+version)
	return root + "/" + version + "/"
}

// logInOnDemand leaves the provider without a token. The service's first 401 makes it fetch one.
func logInOnDemand(provider *gophercloud.ProviderClient, options gophercloud.AuthOptions) {
	provider.ReauthBeforeTokenExpiration = time.Minute
	provider.ReauthFunc = func(ctx context.Context) error {
		// Other calls wait for this login, so it must outlive the caller that set it off.
		ctx = context.WithoutCancel(ctx)
		fresh, err := openstack.NewClient(versioned(options.IdentityEndpoint, "v3"))
		if err != nil {
			return err
		}
		fresh.HTTPClient = provider.HTTPClient
		if err := openstack.AuthenticateV3(ctx, fresh, &options, gophercloud.EndpointOpts{}); err != nil {
			return err
		}
		if fresh.Token() == "" {
			return errors.New("its reply holds no token")
		}
		provider.CopyTokenFrom(fresh)
		return nil
	}
}
