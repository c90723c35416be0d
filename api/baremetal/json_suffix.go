package baremetal

import (
	"errors"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/platform/fault"
)

// withJSONSuffix lets older versions add .json to the node or the port that ends a path. One whose name ends so comes first.
func (h API) withJSONSuffix(handle api.Handler) api.Handler {
	return func(c *gin.Context) error {
		last := &c.Params[len(c.Params)-1]
		stem, hasSuffix := strings.CutSuffix(last.Value, ".json")
		if !hasSuffix || api.Minor(c) >= plainNamesSince {
			return handle(c)
		}
		var err error
		if last.Key == "port" {
			_, err = h.Store.Port(c.Request.Context(), last.Value)
		} else {
			_, err = h.Registry.Node(c.Request.Context(), last.Value)
		}
		if errors.Is(err, fault.NotFound) {
			last.Value = stem
		} else if err != nil {
			return err
		}
		return handle(c)
	}
}
