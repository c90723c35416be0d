package sim

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"muster/internal/platform/jsondoc"
)

// These follow a system's path.
const (
	resetAction  = "/Actions/ComputerSystem.Reset"
	resetInfo    = "/ResetActionInfo"
	settingsPart = "/Settings"
)

var resetTypes = []string{"On", "ForceOff", "GracefulShutdown", "ForceRestart", "GracefulRestart"}

// routeControls adds the routes that change a server's power, boot device and locator light.
func (f *Fleet) routeControls(mux *http.ServeMux) {
	system := systemsPath + "/{name}"
	mux.HandleFunc("PATCH "+system, f.system(writing((*Server).patchSystem)))
	mux.HandleFunc("PATCH "+system+settingsPart, f.system(writing((*Server).patchSettings)))
	mux.HandleFunc("PATCH "+chassisPath+"/{name}", f.system(writing((*Server).patchChassis)))
	mux.HandleFunc("POST "+system+resetAction, f.system(writing((*Server).reset)))
	mux.HandleFunc("GET "+system+settingsPart, f.system((*Server).showSettings))
	mux.HandleFunc("GET "+system+resetInfo, f.system((*Server).showResetInfo))
	mux.HandleFunc("GET "+taskMonitorsPath+"/{name}", f.system((*Server).showTask))
}

// showControls adds the power and the boot device to a system's resource, and sends it.
func (s *Server) showControls(w http.ResponseWriter, _ *http.Request, system jsondoc.Object) {
	if s.quirks.BusyReads && s.isBusy() {
		s.quirks.Busy.send(w)
		return
	}
	reset := jsondoc.Object{"target": s.path() + resetAction}
	if s.quirks.ResetTypes == nil {
		reset["ResetType@Redfish.AllowableValues"] = resetTypes
	} else {
		reset["@Redfish.ActionInfo"] = s.path() + resetInfo
	}
	system["Actions"] = jsondoc.Object{"#ComputerSystem.Reset": reset}
	system["PowerState"] = s.powerState()
	system["Boot"] = s.bootObject()
	if s.quirks.Settings != NoSettings {
		system["@Redfish.Settings"] = jsondoc.Object{"SettingsObject": link(s.path() + settingsPart)}
	}
	if s.quirks.Vendor != "" {
		system["Oem"] = jsondoc.Object{s.quirks.Vendor: jsondoc.Object{}}
	}
	s.sendTagged(w, s.path(), system)
}

func (s *Server) powerState() any {
	switch {
	case time.Since(s.switchedAt) < s.quirks.UnknownPowerFor:
		return s.quirks.UnknownPower
	case s.change != nil && s.on:
		return "PoweringOff"
	case s.change != nil:
		return "PoweringOn"
	case s.on:
		return "On"
	default:
		return "Off"
	}
}

func (s *Server) resetTypes() []string {
	if s.quirks.ResetTypes != nil {
		return s.quirks.ResetTypes
	}
	return resetTypes
}

func (s *Server) showResetInfo(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jsondoc.Object{
		"@odata.id":  s.path() + resetInfo,
		"Parameters": []any{jsondoc.Object{"Name": "ResetType", "AllowableValues": s.resetTypes()}},
	})
}

// reset is a write.
func (s *Server) reset(r *http.Request) (effect func(), refusal Refusal) {
	var body struct{ ResetType string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || !slices.Contains(s.resetTypes(), body.ResetType) {
		return nil, badRequest("Base.1.8.ActionParameterNotSupported", "No such reset type.")
	}
	s.logWrite(body.ResetType)
	restarts := body.ResetType == "ForceRestart" || body.ResetType == "GracefulRestart"
	on := restarts || body.ResetType == "On" || body.ResetType == "ForceOn"
	if on && !s.on && time.Since(s.switchedAt) < s.quirks.ConflictFor {
		return nil, Refusal{Status: http.StatusConflict, MessageID: "Base.1.8.ActionParameterValueConflict", Message: "The server is still shutting down."}
	}
	return func() {
		if restarts {
			s.switchPower(false)
		}
		s.requestPower(on)
	}, Refusal{}
}
