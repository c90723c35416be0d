package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/store"
)

// Enrolment adds nodes to the built-in registry, and deletes them.
type Enrolment struct {
	Registry *builtin.Registry
	Store    *store.Store
	Spool    *api.Spool
}

// NodeFile asks for a file of nodes to be imported.
type NodeFile struct {
	Name    string `json:"name"`    // its extension tells the format
	Content []byte `json:"content"` // base64, as a spreadsheet may have saved it in any encoding
	builtin.ImportOptions
}

// ImportResult says what became of each node of a file.
type ImportResult struct {
	Nodes []builtin.Imported `json:"nodes"`
}

// Routes returns the routes.
func (h Enrolment) Routes() []api.Route {
	return []api.Route{
		api.Post("/v1/fleet/nodes", auth.Admin, h.add),
		api.Delete("/v1/fleet/nodes/:node", auth.Admin, h.delete),
		api.Post("/v1/fleet/import", auth.Admin, h.importFile),
	}
}

func (h Enrolment) importFile(c *gin.Context) error {
	var file NodeFile
	if err := h.Spool.WithBody(c, func(body []byte) error { return api.DecodeJSON(body, &file) }); err != nil {
		return err
	}
	entries, err := nodefile.Read(file.Name, file.Content)
	if err != nil {
		return err
	}
	nodes, err := h.Registry.Import(c.Request.Context(), entries, file.ImportOptions)
	return api.Reply(c, http.StatusOK, ImportResult{nodes}, err)
}

func (h Enrolment) add(c *gin.Context) error {
	var req NewNode
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	ports := make([]node.Port, len(req.MACs))
	for i, text := range req.MACs {
		mac, ok := node.ParseMAC(text)
		if !ok {
			return fault.Invalid.Errorf("%.64q is not a MAC; write six hex pairs, such as 52:54:00:12:34:56", text)
		}
		ports[i] = node.Port{Address: mac, PXEEnabled: true}
	}
	n := node.Node{Name: req.Name, Driver: req.Driver, DriverInfo: req.DriverInfo}
	if err := h.Registry.CheckPower(c.Request.Context(), n); err != nil {
		return err
	}
	n, err := h.Registry.CreateMachine(c.Request.Context(), n, ports)
	if err != nil {
		return err
	}
	summaries, err := summarise(c, h.Store, n)
	return api.Reply(c, http.StatusCreated, summaries[0], err)
}

func (h Enrolment) delete(c *gin.Context) error {
	return api.Reply(c, http.StatusNoContent, nil, h.Registry.DeleteNode(c.Request.Context(), c.Param("node")))
}
