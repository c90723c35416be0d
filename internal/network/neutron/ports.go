package neutron

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// The statuses of a port. Deleted appears only in events.
const (
	Active  = "ACTIVE"
	Down    = "DOWN"
	Error   = "ERROR"
	Deleted = "DELETED"
)

// Port is a port in Neutron, also called a VIF.
type Port struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	MAC      string         `json:"mac_address"` // in lower case
	Status   string         `json:"status"`
	Host     string         `json:"binding:host_id"`
	VIFType  string         `json:"binding:vif_type"`
	Profile  jsondoc.Object `json:"binding:profile"`
	Revision *int           `json:"revision_number"`
}

// markKey is the key of a port's mark in its binding profile. The mark is the ID of
// the attachment that bound the port, and tells Muster's bindings from those of others.
const markKey = "muster_attachment"

// Mark returns the ID of the attachment that bound the port, if one did.
func (p Port) Mark() string {
	mark, _ := p.Profile[markKey].(string)
	return mark
}

// Refused reports whether no driver took the port. Neutron sends no event for that.
func (p Port) Refused() bool { return p.VIFType == "binding_failed" }

// Binding ties a Neutron port to one network interface of a node.
type Binding struct {
	NIC  node.Port
	Mark string
}

func (b Binding) fields() jsondoc.Object {
	profile := jsondoc.Object{markKey: b.Mark, "local_link_information": []any{}}
	if len(b.NIC.LocalLinkConnection) > 0 {
		profile["local_link_information"] = []any{b.NIC.LocalLinkConnection}
	}
	if b.NIC.PhysicalNetwork != "" {
		profile["physical_network"] = b.NIC.PhysicalNetwork
	}
	return jsondoc.Object{
		"mac_address":       b.NIC.Address,
		"binding:host_id":   b.NIC.NodeUUID,
		"binding:vnic_type": "baremetal",
		"binding:profile":   profile,
	}
}

// Named returns the ports that have this name.
func (c *Client) Named(ctx context.Context, name string) ([]Port, error) {
	return c.list(ctx, query{"name": {name}}, func(p Port) bool { return p.Name == name })
}

// WithIDs returns those of these ports that exist.
func (c *Client) WithIDs(ctx context.Context, ids []string) ([]Port, error) {
	return c.list(ctx, query{"id": ids}, func(p Port) bool { return slices.Contains(ids, p.ID) })
}

// list returns the ports that match. It does not rely on Neutron to apply
// the filter, because callers delete the ports that it returns.
func (c *Client) list(ctx context.Context, filter query, matches func(Port) bool) (found []Port, err error) {
	err = c.call(ctx, func(ctx context.Context) error {
		pages, err := ports.List(c.service, filter).AllPages(ctx)
		if err != nil {
			return err
		}
		return ports.ExtractPortsInto(pages, &found)
	})
	for i := range found {
		found[i].MAC = strings.ToLower(found[i].MAC)
	}
	return slices.DeleteFunc(found, func(p Port) bool { return !matches(p) }), err
}

// Create makes a bound port. Neutron refuses a second one with the same MAC on a network.
// Each DHCP option is NAME=VALUE.
func (c *Client) Create(ctx context.Context, networkID, name string, binding Binding, dhcpOptions []string) error {
	port := binding.fields()
	port["network_id"] = networkID
	port["name"] = name
	port["device_id"] = binding.NIC.NodeUUID
	port["device_owner"] = "baremetal:none"
	var options []jsondoc.Object
	for _, option := range dhcpOptions {
		name, value, _ := strings.Cut(option, "=")
		options = append(options, jsondoc.Object{"opt_name": name, "opt_value": value})
	}
	if options != nil {
		port["extra_dhcp_opts"] = options
	}
	return c.send(ctx, http.MethodPost, c.service.ServiceURL("ports"), port, nil)
}

// Delete removes a port, if it is there.
func (c *Client) Delete(ctx context.Context, p Port) error {
	err := c.call(ctx, func(ctx context.Context) error {
		return ports.Delete(ctx, c.service, p.ID).ExtractErr()
	})
	return ignoreNotFound(err)
}

// Bind ties an unbound port to a node.
func (c *Client) Bind(ctx context.Context, p Port, binding Binding) error {
	return c.update(ctx, p, binding.fields())
}

// Unbind takes a port off its node. The port keeps its mark until Reset.
func (c *Client) Unbind(ctx context.Context, p Port) error {
	return ignoreNotFound(c.update(ctx, p, jsondoc.Object{"binding:host_id": ""}))
}

// Reset takes the mark and the node's MAC from an unbound port, so that the node's next
// port on that network can have the MAC.
func (c *Client) Reset(ctx context.Context, p Port) error {
	return ignoreNotFound(c.update(ctx, p, jsondoc.Object{"mac_address": nil, "binding:profile": jsondoc.Object{}}))
}

// update changes a port only if nobody has changed it since it was read.
func (c *Client) update(ctx context.Context, p Port, fields jsondoc.Object) error {
	headers := map[string]string{}
	if p.Revision != nil {
		headers["If-Match"] = fmt.Sprintf("revision_number=%d", *p.Revision)
	}
	return c.send(ctx, http.MethodPut, c.service.ServiceURL("ports", p.ID), fields, headers)
}

func (c *Client) send(ctx context.Context, method, url string, port jsondoc.Object, headers map[string]string) error {
	return c.call(ctx, func(ctx context.Context) error {
		reply, err := c.service.Request(ctx, method, url, &gophercloud.RequestOpts{
			JSONBody:    jsondoc.Object{"port": port},
			MoreHeaders: headers,
			OkCodes:     []int{http.StatusOK, http.StatusCreated},
		})
		if err != nil {
			return err
		}
		return reply.Body.Close()
	})
}

func ignoreNotFound(err error) error {
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}
