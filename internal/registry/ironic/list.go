package ironic

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

var errNotIronic = fault.Unavailable.Errorf("ironic.url does not answer as Ironic's API does; check the setting")

// listing asks for a collection.
type listing struct {
	path   string // begins with the collection's name
	query  url.Values
	marker string
	limit  int // 0 is all
	bulk   bool
}

type page struct {
	Nodes, Ports []jsondoc.Object
	Next         string
}

// list reads every page, or returns nothing.
func (c *client) list(ctx context.Context, which listing) (all []jsondoc.Object, err error) {
	query := url.Values{}
	seen := map[string]bool{} // markers
	maps.Copy(query, which.query)
	for marker := which.marker; !seen[marker]; {
		seen[marker] = true
		if marker != "" {
			query.Set("marker", marker)
		}
		if which.limit > 0 {
			query.Set("limit", strconv.Itoa(which.limit-len(all)))
		}
		var reply page
		if err := c.read(ctx, request{path: which.path + "?" + query.Encode(), into: &reply, bulk: which.bulk}); err != nil {
			return nil, err
		}
		items := reply.Ports
		if strings.HasPrefix(which.path, "nodes") {
			items = reply.Nodes
		}
		if items == nil {
			return nil, errNotIronic
		}
		all = append(all, items...)
		hasEnough := which.limit > 0 && len(all) >= which.limit
		if reply.Next == "" || hasEnough {
			return all, nil
		}
		// Only the link's marker is used: behind a proxy its host may be one that we cannot reach.
		next, err := url.Parse(reply.Next)
		if err != nil {
			break
		}
		marker = next.Query().Get("marker")
	}
	return nil, fault.Unavailable.Errorf("Ironic's link to the next page of %s leads nowhere new", which.path)
}
