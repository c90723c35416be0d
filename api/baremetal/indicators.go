package baremetal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// locatorName is the one indicator, as Ironic writes such a name: its own, and then its component's.
const locatorName = "locator@chassis"

type indicator struct {
	Name      string              `json:"name"`
	Component string              `json:"component"`
	ReadOnly  bool                `json:"readonly"`
	States    []node.LocatorState `json:"states"`
	Links     []api.Link          `json:"links"`
}

func (h API) indicators(c *gin.Context, n node.Node) error {
	state, err := h.Registry.Locator(c.Request.Context(), n)
	found := []indicator{}
	if state != "" {
		found = append(found, indicator{
			Name:      locatorName,
			Component: "chassis",
			States:    []node.LocatorState{node.LocatorOn, node.LocatorOff},
			Links:     links(c, "/nodes/"+n.UUID+"/management/indicators/"+locatorName),
		})
	}
	return api.Reply(c, http.StatusOK, gin.H{"indicators": found}, err)
}

type indicatorState struct {
	State node.LocatorState `json:"state"`
}

func checkIndicatorName(c *gin.Context) error {
	if name := c.Param("indicator"); name != locatorName {
		return fault.NotFound.Errorf("there is no indicator %.64q; the only one is %s", name, locatorName)
	}
	return nil
}

func (h API) indicator(c *gin.Context, n node.Node) error {
	if err := checkIndicatorName(c); err != nil {
		return err
	}
	state, err := h.Registry.Locator(c.Request.Context(), n)
	if err == nil && state == "" {
		return fault.NotFound.Errorf("node %s has no locator light", n.Label())
	}
	return api.Reply(c, http.StatusOK, indicatorState{State: state}, err)
}

func (h API) setIndicator(c *gin.Context, n node.Node) error {
	if err := checkIndicatorName(c); err != nil {
		return err
	}
	var req indicatorState
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	return api.Reply(c, http.StatusNoContent, nil, h.Registry.SetLocator(c.Request.Context(), n, req.State))
}
