package baremetal

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// This file has the two ways in which nodes are grouped: in shards, and under a parent.

// shardsAskedFor reads ?shard=a,b. The whole text counts too, as a shard's name may have a comma.
func shardsAskedFor(c *gin.Context) (names []string) {
	for _, text := range c.QueryArray("shard") {
		names = append(names, text)
		for name := range strings.SplitSeq(text, ",") {
			if name != "" && name != text {
				names = append(names, name)
			}
		}
	}
	return names
}

func (h API) shards(c *gin.Context) error {
	shards, err := h.Store.Shards(c.Request.Context())
	return api.Reply(c, http.StatusOK, gin.H{"shards": shards}, err)
}

// childrenOf also finds the children of a parent that has been deleted.
func (h API) childrenOf(ctx context.Context, ident string) ([]string, error) {
	parent, err := h.Registry.Node(ctx, ident)
	if errors.Is(err, fault.NotFound) {
		return h.Store.ChildrenOf(ctx, node.Node{UUID: ident})
	}
	if err != nil {
		return nil, err
	}
	return h.Store.ChildrenOf(ctx, parent)
}

func (h API) children(c *gin.Context, n node.Node) error {
	children, err := h.Store.ChildrenOf(c.Request.Context(), n)
	return api.Reply(c, http.StatusOK, gin.H{"children": children, "links": links(c, "/nodes?parent_node="+n.UUID)}, err)
}
