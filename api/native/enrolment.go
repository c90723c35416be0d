package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
)

// Enrolment adds and deletes nodes.
type Enrolment struct {
	Registry NodeWriter
	Store    RunReader
	Spool    *api.Spool
	Media    MediaGate
}

// NodeWriter is a registry whose nodes Muster may add and delete.
type NodeWriter interface {
	CheckPower(ctx context.Context, n node.Node) error
	CreateMachine(ctx context.Context, n node.Node, ports []node.Port) (node.Node, error)
	Import(ctx context.Context, entries []nodefile.Entry, options builtin.ImportOptions) ([]builtin.Imported, error)
	DeleteNode(ctx context.Context, ident string) error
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
	var file client.NodeFile
	if err := h.Spool.ReadJSON(c, &file); err != nil {
		return err
	}
	entries, err := nodefile.ReadWith(file.Name, file.Content, file.Options)
	if err != nil {
		return err
	}
	nodes, err := h.Registry.Import(c.Request.Context(), entries, file.ImportOptions)
	return api.Reply(c, http.StatusOK, client.ImportResult{Nodes: nodes}, err)
}

func (h Enrolment) add(c *gin.Context) error {
	var req client.NewNode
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
	n := node.Node{Name: req.Name, Driver: req.Driver, DriverInfo: req.DriverInfo}.Clone()
	if err := h.Media.check(c.Request.Context(), req.Boot); err != nil {
		return err
	}
	if err := applyBootEdit(req.Boot, &n); err != nil {
		return err
	}
	if err := h.Registry.CheckPower(c.Request.Context(), n); err != nil {
		return err
	}
	n, err := h.Registry.CreateMachine(c.Request.Context(), n, ports)
	if err != nil {
		return err
	}
	return replyWithNode(c, http.StatusCreated, h.Store, n)
}

func (h Enrolment) delete(c *gin.Context) error {
	err := h.Registry.DeleteNode(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusNoContent, nil, err)
}
