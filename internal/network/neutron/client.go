// Package neutron makes the few calls to Neutron that put a bare-metal node on a network.
package neutron

import (
	"context"
	"net/http"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
)

// Client calls one Neutron. It does not retry, as its callers do.
type Client struct {
	service *gophercloud.ServiceClient
	calls   *semaphore.Weighted
}

// New returns a client. It connects to nothing.
func New(settings config.Neutron) (*Client, error) {
	service, err := openstack.NewClient(openstack.Service{Section: "neutron", URL: settings.URL, Version: "v2.0"}, settings.OpenStack)
	if err != nil {
		return nil, err
	}
	return &Client{service: service, calls: semaphore.NewWeighted(int64(settings.MaxCalls))}, nil
}

// call makes a request, once fewer than neutron.max_calls are in progress. A request that has been sent
// is not cancelled with ctx. Otherwise it could take effect after the clean-up that follows a cancellation.
func (c *Client) call(ctx context.Context, request func(context.Context) error) error {
	if err := c.calls.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.calls.Release(1)
	err := request(context.WithoutCancel(ctx))
	if gophercloud.ResponseCodeIs(err, http.StatusPreconditionFailed) {
		return fault.Locked.Errorf("Neutron: the port changed while Muster was changing it")
	}
	return openstack.Explain("Neutron", err)
}

// NetworkID resolves a network's name. A UUID is taken as it is.
func (c *Client) NetworkID(ctx context.Context, ident string) (string, error) {
	if id, ok := node.ParseUUID(ident); ok {
		return id, nil
	}
	var found []networks.Network
	err := c.call(ctx, func(ctx context.Context) error {
		pages, err := networks.List(c.service, networks.ListOpts{Name: ident}).AllPages(ctx)
		if err != nil {
			return err
		}
		found, err = networks.ExtractNetworks(pages)
		return err
	})
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fault.Invalid.Errorf("Neutron has no network named %q", ident)
	case len(found) > 1:
		return "", fault.Invalid.Errorf("Neutron has %d networks named %q; give the UUID of one", len(found), ident)
	}
	return found[0].ID, nil
}

// query is a filter for gophercloud's list of ports.
type query url.Values

func (q query) ToPortListQuery() (string, error) { return "?" + url.Values(q).Encode(), nil }
