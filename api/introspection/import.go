package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/importers/nodefile"
	"muster/internal/registry/builtin"
)

// Import enrols the nodes of a file.
type Import struct {
	BuiltIn *builtin.Registry // nil when nodes live in Ironic
	Spool   *api.Spool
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
func (h Import) Routes() []api.Route {
	return []api.Route{api.Post("/v1/fleet/import", auth.Admin, h.post)}
}

func (h Import) post(c *gin.Context) error {
	if h.BuiltIn == nil {
		return ErrNodesInIronic
	}
	var file NodeFile
	if err := h.Spool.WithBody(c, func(body []byte) error { return api.DecodeJSON(body, &file) }); err != nil {
		return err
	}
	entries, err := nodefile.Read(file.Name, file.Content)
	if err != nil {
		return err
	}
	nodes, err := h.BuiltIn.Import(c.Request.Context(), entries, file.ImportOptions)
	return api.Reply(c, http.StatusOK, ImportResult{nodes}, err)
}
