package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/hardware/acceptance"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
)

// Report serves verdicts, and takes decisions on findings.
type Report struct {
	Service report.Service
	Spool   *api.Spool
}

// Routes returns the routes. The report changes nothing: it is also a POST because a selection may be long.
func (h Report) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/report", auth.Viewer, h.ofQuery),
		api.Post("/v1/fleet/report", auth.Viewer, h.ofBody),
		api.Get("/v1/introspection/:node/verdict", auth.Viewer, h.ofNode),
		api.Get("/v1/introspection/:node/expectation", auth.Viewer, h.expectation),
		api.Post("/v1/introspection/:node/accept", auth.Admin, h.accept).AfterUpgrade(),
		api.Post("/v1/introspection/:node/withdraw", auth.Admin, h.withdraw).AfterUpgrade(),
	}
}

func (h Report) ofQuery(c *gin.Context) error {
	forVendor, err := api.QueryBool(c, "rma", false)
	if err != nil {
		return err
	}
	among := selection.Request{Nodes: api.QueryList(c, "node"), Where: c.QueryArray("where")}
	made, err := h.Service.Report(c.Request.Context(), report.Request{Request: among, Cause: c.Query("cause"), ForVendor: forVendor})
	return api.Reply(c, http.StatusOK, made, err)
}

func (h Report) ofBody(c *gin.Context) error {
	var req report.Request
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	made, err := h.Service.Report(c.Request.Context(), req)
	return api.Reply(c, http.StatusOK, made, err)
}

func (h Report) ofNode(c *gin.Context) error {
	n, _, err := h.Service.Node(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, n, err)
}

func (h Report) expectation(c *gin.Context) error {
	n, err := h.Service.Verdicts.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	if n.Hardware.Empty() {
		return fault.NotFound.Errorf("node %s has no inventory; run muster inspect %[1]s", n.Label())
	}
	text, err := acceptance.From(n.Row, n.Hardware.Hardware())
	return api.Reply(c, http.StatusOK, client.Expectation{Text: text, Verdict: n.Verdict}, err)
}

func (h Report) accept(c *gin.Context) error {
	var req verdicts.Accept
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	decided, err := h.Service.Verdicts.Accept(c.Request.Context(), c.Param("node"), req)
	return api.Reply(c, http.StatusOK, decided, err)
}

func (h Report) withdraw(c *gin.Context) error {
	var req client.WithdrawRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	decided, err := h.Service.Verdicts.Withdraw(c.Request.Context(), c.Param("node"), req.Findings)
	return api.Reply(c, http.StatusOK, decided, err)
}
