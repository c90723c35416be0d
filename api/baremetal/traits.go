package baremetal

import (
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

type traitList struct {
	Traits []string `json:"traits"`
}

func traits(c *gin.Context, n node.Node) error {
	list := traitList{Traits: append([]string{}, n.Traits...)} // [] in JSON, never null
	return api.Reply(c, http.StatusOK, list, nil)
}

func (h API) editTraits(c *gin.Context, edit func([]string) ([]string, error)) error {
	err := h.Registry.EditTraits(c.Request.Context(), c.Param("node"), edit)
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func (h API) setTraits(c *gin.Context) error {
	var req traitList
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	if req.Traits == nil {
		return fault.Invalid.Errorf("the body needs a list named traits")
	}
	return h.editTraits(c, func([]string) ([]string, error) { return req.Traits, nil })
}

func (h API) clearTraits(c *gin.Context) error {
	return h.editTraits(c, func([]string) ([]string, error) { return nil, nil })
}

func (h API) addTrait(c *gin.Context) error {
	return h.editTraits(c, func(traits []string) ([]string, error) { return append(traits, c.Param("trait")), nil })
}

func (h API) removeTrait(c *gin.Context) error {
	return h.editTraits(c, func(traits []string) ([]string, error) {
		i := slices.Index(traits, c.Param("trait"))
		if i < 0 {
			return nil, fault.NotFound.Errorf("the node has no trait %.255s", c.Param("trait"))
		}
		return slices.Delete(traits, i, i+1), nil
	})
}
