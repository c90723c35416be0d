package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api/client"
	"muster/internal/inspection"
)

// ReplyToRamdisk answers a callback as ironic-inspector does. An order for tests is not 202, as the report was not kept.
func ReplyToRamdisk(c *gin.Context, receipt inspection.Receipt, err error) error {
	status := http.StatusAccepted
	if receipt.Tests != nil {
		status = http.StatusOK
	}
	return Reply(c, status, client.ReportReply{UUID: receipt.NodeUUID, Tests: receipt.Tests}, err)
}
