package roles

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
)

// This file has a request for each route that is not a GET. Every secret in them has the word hunter2.

// routeCase is a request that succeeds. Its texts may use $NAME, $UUID, $MAC, $PORT and $ID of a subject.
type routeCase struct {
	prepare     func(*testing.T, *walk, *subject)
	body        string
	contentType string
	// says is part of the entry.
	says string
	// nodes is how many the entry has, if not just the subject. It is -1 for none.
	nodes int
	// onlyWith names the registry that serves the route, if the other refuses it.
	onlyWith registryKind
	// unrecorded is the reason why the request leaves no entry.
	unrecorded string
}

const (
	aReport = `{"inventory": {"cpu": {"architecture": "x86_64", "count": 2}, "memory": {"physical_mb": 1024},
		"interfaces": [{"name": "eth0", "mac_address": "$MAC", "ipv4_address": "192.0.2.9"}], "boot": {"kernel_cmdline": "rootpwd=hunter2"}}}`
	anEndedStatus = `{"uuid": "$UUID", "state": "finished", "started_at": "2024-01-01T00:00:00", "finished_at": "2024-01-01T00:05:00"}`
	aRule         = `{"uuid": "$UUID", "description": "hunter2", "actions": [{"action": "set-attribute", "path": "/driver_info/ipmi_password", "value": "hunter2"}]}`
	aLogin        = `{"ipmi_address": "192.0.2.7", "ipmi_username": "root", "ipmi_password": "hunter2"}`
	aReason       = `see https://me:hunter2@tickets.example/7?key=hunter2 with password=hunter2`
	anUpload      = "--B\r\nContent-Disposition: form-data; name=step\r\n\r\nimport\r\n--B\r\nContent-Disposition: form-data; name=update\r\n\r\non\r\n" +
		"--B\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\nname,driver,rack\n$NAME,fake-hardware,R9\r\n--B--\r\n"
	noNodes = -1
)

var routeCases = map[string]routeCase{
	"POST /v1/continue":                             {prepare: inspecting, body: aReport, says: "report accepted"},
	"POST /v1/continue_inspection":                  {prepare: inspecting, body: aReport, says: "report accepted"},
	"POST /v1/introspection/:node":                  {says: "inspection started"},
	"POST /v1/introspection/:node/abort":            {prepare: inspecting, says: "inspection aborted"},
	"POST /v1/introspection/:node/data/unprocessed": {prepare: inspected, body: aReport, says: "reapply started"},
	"POST /v1/introspection/:node/tests":            {body: `{"tests": ["cpu"]}`, says: "inspection started"},
	"POST /v1/introspection/:node/out-of-band":      {prepare: withRedfish, says: "inspection of the BMC started"},
	"POST /v1/introspection/:node/accept":           {prepare: timedOut, body: `{"reason": "` + aReason + `"}`, says: "no_report of the server"},
	"POST /v1/introspection/:node/withdraw":         {prepare: then(timedOut, "POST /v1/introspection/$NAME/accept", `{"reason": "known"}`), body: `{}`, says: "acceptance withdrawn"},
	"POST /v1/import/ironic-inspector":              {body: `{"status": ` + anEndedStatus + `, "data": ` + aReport + `}`, says: "inspection imported"},

	"POST /ui/act":                  {prepare: previewed, body: "do=maintenance-on&node=$NAME&digest=$ID", says: "maintenance: false -> true"},
	"POST /ui/batches/:batch/:verb": {prepare: inBatch, says: "batch $ID: running -> paused"},
	"POST /ui/import":               {body: anUpload, contentType: "multipart/form-data; boundary=B", onlyWith: builtIn, says: "extra.rack"},
	"POST /ui/login":                {body: "token=hunter2", onlyWith: inIronic, unrecorded: "it only sets a cookie"},
	"POST /ui/logout":               {unrecorded: "it only removes a cookie"},

	"POST /v1/rules":         {body: aRule, says: "rule $UUID added", nodes: noNodes},
	"PUT /v1/rules/:rule":    {prepare: withRule, body: strings.Replace(aRule, "ipmi", "redfish", 1), says: "rule $UUID replaced", nodes: noNodes},
	"DELETE /v1/rules/:rule": {prepare: withRule, says: "rule $UUID deleted", nodes: noNodes},
	"DELETE /v1/rules":       {prepare: withRule, says: "all rules deleted", nodes: noNodes},

	"POST /v1/inspection_rules":         {body: anInspectionRule, says: "inspection rule $UUID added", nodes: noNodes, onlyWith: builtIn},
	"PATCH /v1/inspection_rules/:rule":  {prepare: withInspectionRule, body: `[{"op": "add", "path": "/description", "value": "hunter2"}]`, says: "inspection rule $UUID changed", nodes: noNodes, onlyWith: builtIn},
	"DELETE /v1/inspection_rules/:rule": {prepare: withInspectionRule, says: "inspection rule $UUID deleted", nodes: noNodes, onlyWith: builtIn},

	"POST /v1/batches":               {prepare: withTwin, body: `{"nodes": ["$NAME", "$NAME-twin"]}`, says: "started, by the ramdisk method", nodes: 2},
	"POST /v1/batches/:batch/pause":  {prepare: inBatch, says: "batch $ID: running -> paused"},
	"POST /v1/batches/:batch/resume": {prepare: then(inBatch, "POST /v1/batches/$ID/pause", ""), says: "batch $ID: paused -> running"},
	"POST /v1/batches/:batch/abort":  {prepare: inBatch, says: "batch $ID: running -> aborted"},
	"POST /v1/batches/:batch/retry":  {prepare: failedInBatch, body: `{}`, says: "the failed nodes of batch $ID"},

	"POST /v1/schedules":                  {body: aSchedule, says: "schedule $NAME added (0 2 * * *)", nodes: noNodes},
	"POST /v1/schedules/:schedule/pause":  {prepare: scheduled, says: "schedule $NAME paused", nodes: noNodes},
	"POST /v1/schedules/:schedule/resume": {prepare: then(scheduled, "POST /v1/schedules/$NAME/pause", ""), says: "schedule $NAME resumed", nodes: noNodes},
	"DELETE /v1/schedules/:schedule":      {prepare: scheduled, says: "schedule $NAME deleted", nodes: noNodes},

	"PATCH /v1/fleet/nodes/:node": {
		body: `{"name": "$NAME-new", "set_extra": {"rack": "R2", "pin": "hunter2"}, "bmc": {"protocol": "ipmi", "password": "hunter2"}}`,
		says: "driver_info.ipmi_password set; extra.pin set; extra.rack: (none) -> R2; name: $NAME -> $NAME-new",
	},
	"PUT /v1/fleet/nodes/:node/maintenance": {body: `{"maintenance": true, "reason": "` + aReason + `"}`, says: "maintenance: false -> true"},
	"PUT /v1/fleet/nodes/:node/power":       {body: `{"target": "rebooting"}`, says: "rebooting requested"},
	"PUT /v1/fleet/nodes/:node/provision":   {body: `{"target": "provide"}`, says: "provision"},

	"PUT /v1/fleet/nodes/:node/locator":                    {body: `{"state": "on"}`, says: "sent to the BMC: locator light on", onlyWith: builtIn},
	"PUT /v1/nodes/:node/management/indicators/:indicator": {body: `{"state": "on"}`, says: "sent to the BMC: locator light on"},

	"POST /v1/fleet/nodes": {
		prepare: unenrolled, body: `{"name": "$NAME", "driver": "ipmi", "driver_info": ` + aLogin + `, "macs": ["$MAC"]}`,
		says: "node added; port $MAC added", onlyWith: builtIn,
	},
	"POST /v1/fleet/import":        {prepare: inSheet, body: `{"name": "nodes.csv", "content": "$ID"}`, says: "node added; port $MAC added", nodes: 2, onlyWith: builtIn},
	"DELETE /v1/fleet/nodes/:node": {prepare: inspected, says: "node deleted", onlyWith: builtIn},
	"POST /v1/fleet/nodes/:node/network": {
		prepare: onNeutron, body: `{"action": "add_cleaning_network"}`, says: "add_cleaning_network requested", onlyWith: builtIn,
	},
	"DELETE /v1/fleet/missing/:node": {prepare: goneFromIronic, says: "inspections and reports removed", onlyWith: inIronic},

	"POST /v1/nodes": {
		prepare: unenrolled, body: `{"name": "$NAME", "driver": "ipmi", "driver_info": ` + aLogin + `, "instance_info": {"configdrive": "hunter2"}}`, says: "node added",
	},
	"PATCH /v1/nodes/:node": {
		prepare: withRedfish,
		body: `[{"op": "replace", "path": "/driver_info/redfish_password", "value": "hunter2-new"},
			{"op": "replace", "path": "/driver_info/redfish_address", "value": "https://root:hunter2@192.0.2.8/?key=hunter2"},
			{"op": "add", "path": "/instance_info/image_source", "value": "https://images.example/hunter2"},
			{"op": "add", "path": "/description", "value": "hunter2"}]`,
		says: "BMC: 192.0.2.7 -> 192.0.2.8; description changed; driver_info.redfish_address changed; driver_info.redfish_password changed; instance_info.image_source set",
	},
	"DELETE /v1/nodes/:node":                     {says: "node deleted"},
	"PUT /v1/nodes/:node/states/provision":       {body: `{"target": "inspect", "configdrive": "hunter2"}`, says: "provision_state: manageable -> inspecting"},
	"PUT /v1/nodes/:node/states/power":           {body: `{"target": "power on"}`, says: "power on requested"},
	"PUT /v1/nodes/:node/maintenance":            {body: `{"reason": "` + aReason + `"}`, says: "maintenance_reason: (none) -> see https://******@tickets.example/7?"},
	"DELETE /v1/nodes/:node/maintenance":         {prepare: then(nil, "PUT /v1/nodes/$NAME/maintenance", ""), says: "maintenance: true -> false"},
	"PUT /v1/nodes/:node/management/boot_device": {body: `{"boot_device": "pxe"}`, says: "sent to the BMC: boot device pxe"},
	"PUT /v1/nodes/:node/traits":                 {body: `{"traits": ["CUSTOM_A", "CUSTOM_B"]}`, says: "traits: [] -> [CUSTOM_A CUSTOM_B]"},
	"DELETE /v1/nodes/:node/traits":              {prepare: withTrait, says: "traits: [CUSTOM_A] -> []"},
	"PUT /v1/nodes/:node/traits/:trait":          {says: "traits: [] -> [CUSTOM_A]"},
	"DELETE /v1/nodes/:node/traits/:trait":       {prepare: withTrait, says: "traits: [CUSTOM_A] -> []"},
	"POST /v1/ports":                             {prepare: then(nil, "DELETE /v1/ports/$PORT", ""), body: `{"node_uuid": "$UUID", "address": "$MAC"}`, says: "port $MAC added"},
	"PATCH /v1/ports/:port":                      {prepare: withTwin, body: `[{"op": "replace", "path": "/node_uuid", "value": "$ID"}]`, says: "port $MAC changed (node_uuid: $UUID -> $ID)", nodes: 2},
	"DELETE /v1/ports/:port":                     {says: "port $MAC deleted"},
	"POST /v1/events":                            {prepare: awaitingNeutron, body: anEvent, says: "internal_info.network_status: (none) -> ACTIVE", onlyWith: builtIn},

	"POST /v1/heartbeat/:node": {
		prepare: withAgent, body: `{"callback_url": "http://192.0.2.9:9999", "agent_version": "1", "agent_token": "$ID"}`,
		unrecorded: "it only notes that the agent is alive, and would flood the trail",
	},
	"POST /v1/fleet/select":            {body: `{"nodes": ["$NAME"]}`, unrecorded: "it reads, and is a POST only for the size of its body"},
	"POST /v1/fleet/export":            {body: `{"nodes": ["$NAME"]}`, unrecorded: "it reads, and is a POST only for the size of its body"},
	"POST /v1/fleet/report":            {body: `{"nodes": ["$NAME"]}`, unrecorded: "it reads, and is a POST only for the size of its body"},
	"POST /v1/fleet/tables/:table":     {body: `{"nodes": ["$NAME"]}`, unrecorded: "it reads, and is a POST only for the size of its body"},
	"POST /v1/fleet/find":              {body: `{"expression": "true", "nodes": ["$NAME"]}`, unrecorded: "it runs a query"},
	"POST /v1/policies/plan":           {body: `{"files": {}, "nodes": ["$NAME"]}`, unrecorded: "it is a dry run"},
	"POST /v1/fleet/nodes/:node/check": {unrecorded: "it only reads the BMC"},
}

const (
	aSchedule = `{"name": "$NAME", "cron": "0 2 * * *", "batch": {"nodes": ["$NAME"]}}`
	anEvent   = `{"events": [{"event": "network.bind_port", "port_id": "$UUID", "mac_address": "$MAC", "status": "ACTIVE"}]}`
)

type preparation = func(*testing.T, *walk, *subject)

// then adds a request to a preparation, which may be nil.
func then(first preparation, request, body string) preparation {
	return func(t *testing.T, w *walk, n *subject) {
		if first != nil {
			first(t, w, n)
		}
		method, path, _ := strings.Cut(n.fill(request), " ")
		w.succeed(t, method, path, n.fill(body))
	}
}

var (
	inspecting = then(nil, "POST /v1/introspection/$NAME", "")
	timedOut   = then(nil, "POST /v1/import/ironic-inspector", `{"status": `+strings.Replace(anEndedStatus, `"finished",`, `"error", "error": "Introspection timeout",`, 1)+`}`)
	inspected  = then(nil, "POST /v1/import/ironic-inspector", `{"status": `+anEndedStatus+`}`)
	withRule   = then(nil, "POST /v1/rules", aRule)
	withTrait  = then(nil, "PUT /v1/nodes/$NAME/traits/CUSTOM_A", "")
	scheduled  = then(nil, "POST /v1/schedules", aSchedule)
	onNeutron  = edited(func(n *node.Node) { n.NetworkInterface = node.NeutronInterface })

	withRedfish = edited(func(n *node.Node) {
		n.DriverInfo["redfish_address"] = "https://192.0.2.7"
		n.DriverInfo["redfish_password"] = "hunter2"
	})
)

func edited(edit func(*node.Node)) preparation {
	return func(t *testing.T, w *walk, n *subject) {
		_, err := w.nodes.UpdateNode(t.Context(), n.uuid, func(n *node.Node) error {
			edit(n)
			return nil
		})
		noError(t, err)
	}
}

// unenrolled leaves a name and a MAC that are free.
func unenrolled(t *testing.T, w *walk, n *subject) {
	noError(t, w.nodes.DeleteNode(t.Context(), n.uuid))
	n.uuid = ""
}

func inSheet(t *testing.T, w *walk, n *subject) {
	unenrolled(t, w, n)
	sheet := "name,driver,mac,ipmi_address,ipmi_password\n$NAME-twin,ipmi,,192.0.2.6,hunter2\n$NAME,ipmi,$MAC,192.0.2.7,hunter2\n"
	n.id = base64.StdEncoding.EncodeToString([]byte(n.fill(sheet)))
}

func withTwin(t *testing.T, w *walk, n *subject) { n.id = w.addNode(t, n.name+"-twin") }

func inBatch(t *testing.T, w *walk, n *subject) {
	n.id = decode[struct{ ID string }](t, w.succeed(t, http.MethodPost, "/v1/batches", n.fill(`{"nodes": ["$NAME"]}`))).ID
}

func failedInBatch(t *testing.T, w *walk, n *subject) {
	inBatch(t, w, n)
	noError(t, w.Store.MoveMember(t.Context(), run.Member{BatchID: n.id, Position: 1, State: run.MemberFailed}, run.MemberPending))
}

func goneFromIronic(t *testing.T, w *walk, n *subject) {
	inspected(t, w, n)
	noError(t, w.nodes.DeleteNode(t.Context(), n.uuid))
	noError(t, w.Store.MarkMissing(t.Context(), n.uuid, run.Now()))
}

func withAgent(t *testing.T, w *walk, n *subject) {
	inspecting(t, w, n)
	var reply struct {
		Config struct {
			Token string `json:"agent_token"`
		}
	}
	noError(t, json.Unmarshal([]byte(w.succeed(t, http.MethodGet, "/v1/lookup?node_uuid="+n.uuid, "")), &reply))
	n.id = reply.Config.Token
}

// awaitingNeutron gives the subject a port in Neutron, whose ID is the node's UUID.
func awaitingNeutron(t *testing.T, w *walk, n *subject) {
	ctx := t.Context()
	noError(t, w.nodes.AddAttachment(ctx, store.Attachment{ID: n.uuid, NodeUUID: n.uuid, Network: "cleaning"}))
	port, err := w.nodes.Port(ctx, n.port)
	noError(t, err)
	port.InternalInfo["cleaning_vif_port_id"] = n.uuid
	_, err = w.nodes.SavePort(ctx, port)
	noError(t, err)
}

const anInspectionRule = `{"uuid": "$UUID", "actions": [{"op": "set-attribute", "args": ["/driver_info/ipmi_password", "hunter2"]}]}`

var withInspectionRule = then(nil, "POST /v1/inspection_rules", anInspectionRule)

// previewed reads the digest from the page that shows an action.
func previewed(t *testing.T, w *walk, n *subject) {
	page := w.send(newRequest("admin", http.MethodGet, n.fill("/ui/act?do=maintenance-on&node=$NAME"), "")).Body.String()
	_, rest, found := strings.Cut(page, `name="digest" value="`)
	if !found {
		t.Fatalf("the page is %s", page)
	}
	n.id, _, _ = strings.Cut(rest, `"`)
}
