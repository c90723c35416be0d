package baremetal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/bmc"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

func states(c *gin.Context, n node.Node) error {
	doc := keepFields(nodeDocument(c, n), []string{
		"power_state", "target_power_state", "provision_state", "target_provision_state", "provision_updated_at",
		"last_error", "console_enabled", "raid_config", "target_raid_config", "boot_mode", "secure_boot",
	})
	delete(doc, "links")
	return api.Reply(c, http.StatusOK, doc, nil)
}

func stateAccepted(c *gin.Context, n node.Node, err error) error {
	if err != nil {
		return err
	}
	c.Header("Location", api.BaseURL(c)+"/v1/nodes/"+n.UUID+"/states")
	c.Status(http.StatusAccepted)
	return nil
}

// abortWait is how long abort waits for the run to end. As with Ironic, its caller then finds the node failed and the machine off.
const abortWait = 10 * time.Second

func (h API) provision(c *gin.Context, n node.Node) error {
	// Keys other than target are allowed. They belong to verbs that we lack, and the error should name the verb.
	var req jsondoc.Object
	err := api.ReadJSON(c, &req)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	verb, _ := req["target"].(string)
	if req["runbook"] != nil && (verb == "clean" || verb == "service") {
		return fault.NotFound.Errorf("%s", noRunbooks)
	}
	switch verb {
	case "inspect":
		if inspectionIsOff(n) {
			return fault.Invalid.Errorf("node %s does not support inspect: its inspect_interface is no-inspect", n.Label())
		}
		_, err = h.Inspections.Start(ctx, inspection.Start{Node: n.UUID, ManageBoot: true, ByVerb: true})
	case "abort":
		if n.ProvisionState != node.InspectWait && n.ProvisionState != node.Inspecting {
			return fault.Invalid.Errorf("cannot abort node %s while it is %q", n.Label(), n.ProvisionState)
		}
		_, err = h.Inspections.AbortAndSettle(ctx, n.UUID, abortWait)
	default:
		err = h.Registry.Provision(ctx, n.UUID, verb)
	}
	return stateAccepted(c, n, err)
}

func inspectionIsOff(n node.Node) bool { return n.Text("inspect_interface") == "no-inspect" }

func (h API) power(c *gin.Context, n node.Node) error {
	var req struct {
		Target  node.PowerState `json:"target"`
		Timeout *json.Number    `json:"timeout"` // Only checked: the setting bmc.power_timeout is what applies.
	}
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	if req.Timeout != nil {
		seconds, err := req.Timeout.Int64()
		valid := err == nil && seconds >= 1
		if !valid {
			return fault.Invalid.Errorf("timeout must be 1 or more")
		}
	}
	err := h.Registry.ChangePower(c.Request.Context(), n.UUID, req.Target)
	return stateAccepted(c, n, err)
}

func (h API) enterMaintenance(c *gin.Context) error {
	var req struct {
		Reason string `json:"reason"`
	}
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(body)) > 0 { // The body is optional.
		if err := api.DecodeJSON(body, &req); err != nil {
			return err
		}
	}
	err = h.Registry.SetMaintenance(c.Request.Context(), c.Param("node"), true, req.Reason)
	return api.Reply(c, http.StatusAccepted, nil, err)
}

func (h API) leaveMaintenance(c *gin.Context) error {
	err := h.Registry.SetMaintenance(c.Request.Context(), c.Param("node"), false, "")
	return api.Reply(c, http.StatusAccepted, nil, err)
}

type validation struct {
	Result *bool   `json:"result"` // null for an interface that Muster lacks
	Reason *string `json:"reason,omitempty"`
}

func (h API) validate(c *gin.Context, n node.Node) error {
	power := validation{Result: new(true)}
	if err := h.Registry.CheckPower(c.Request.Context(), n); err != nil {
		power = validation{Result: new(false), Reason: new(err.Error())}
	}
	reply := map[string]validation{"power": power, "management": power, "inspect": power, "boot": power, "network": {Result: new(true)}}
	for _, name := range []string{"bios", "console", "deploy", "raid", "rescue", "storage"} {
		reply[name] = validation{Reason: new("not supported")}
	}
	if nodes.checkOffered(c, "firmware_interface") == nil {
		reply["firmware"] = validation{Reason: new("not supported")}
	}
	if inspectionIsOff(n) {
		reply["inspect"] = validation{Reason: new("not supported")}
	}
	return api.Reply(c, http.StatusOK, reply, nil)
}

func (h API) bootDevice(c *gin.Context, n node.Node) error {
	device, persistent, err := h.Registry.BootDevice(c.Request.Context(), n)
	reply := gin.H{"boot_device": nil, "persistent": nil}
	if device != "" {
		reply = gin.H{"boot_device": device, "persistent": persistent}
	}
	return api.Reply(c, http.StatusOK, reply, err)
}

func (h API) setBootDevice(c *gin.Context, n node.Node) error {
	var req struct {
		Device     string `json:"boot_device"`
		Persistent any    `json:"persistent"` // a boolean, or one spelt as text
	}
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	persistent, ok := jsondoc.ParseBool(fmt.Sprint(req.Persistent))
	if !ok && req.Persistent != nil {
		return fault.Invalid.Errorf("persistent must be true or false")
	}
	ctx := c.Request.Context()
	changed := audit.Node{UUID: n.UUID, Name: n.Name, What: fmt.Sprintf("sent to the BMC: boot device %s, persistent %t", audit.Text(req.Device), persistent)}
	err := h.Store.AuditOutside(ctx, changed, func() error { return h.Registry.SetBootDevice(ctx, n, req.Device, persistent) })
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func supportedBootDevices(c *gin.Context, n node.Node) error {
	driver, err := bmc.Lookup(n.Driver)
	return api.Reply(c, http.StatusOK, gin.H{"supported_boot_devices": driver.BootDevices}, err)
}
