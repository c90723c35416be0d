package sim

import (
	"encoding/json"
	"net/http"
	"slices"

	"muster/internal/platform/jsondoc"
)

const resetAction = "/Actions/ComputerSystem.Reset"

var (
	resetTypes  = []string{"On", "ForceOff", "GracefulShutdown", "ForceRestart"}
	bootTargets = []string{"None", "Pxe", "Hdd", "Cd", "BiosSetup"}
)

// routeControls adds the routes that change a server's power and boot device.
func (f *Fleet) routeControls(mux *http.ServeMux) {
	mux.HandleFunc("PATCH "+systemsPath+"/{name}", f.system((*Server).patch))
	mux.HandleFunc("POST "+systemsPath+"/{name}"+resetAction, f.system((*Server).reset))
}

// showControls adds the power and the boot device to a system's resource, and sends it.
func (s *Server) showControls(w http.ResponseWriter, _ *http.Request, system jsondoc.Object) {
	power := "Off"
	switch {
	case s.change != nil && s.on:
		power = "PoweringOff"
	case s.change != nil:
		power = "PoweringOn"
	case s.on:
		power = "On"
	}
	system["PowerState"] = power
	system["Boot"] = s.override
	system["Actions"] = jsondoc.Object{"#ComputerSystem.Reset": jsondoc.Object{
		"target":                            s.path() + resetAction,
		"ResetType@Redfish.AllowableValues": resetTypes,
	}}
	reply(w, http.StatusOK, system)
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	body := struct{ Boot bootOverride }{Boot: s.override}
	err := json.NewDecoder(r.Body).Decode(&body)
	s.logWrite("boot " + body.Boot.Target)
	switch {
	case err != nil, !slices.Contains(bootTargets, body.Boot.Target):
		refuse(w, http.StatusBadRequest, "No such boot target.")
	case s.refuseBootDevice:
		refuse(w, http.StatusBadRequest, "The boot order is locked in the firmware setup.")
	default:
		s.override = body.Boot
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Server) reset(w http.ResponseWriter, r *http.Request) {
	var body struct{ ResetType string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || !slices.Contains(resetTypes, body.ResetType) {
		refuse(w, http.StatusBadRequest, "No such reset type.")
		return
	}
	s.logWrite(body.ResetType)
	if body.ResetType == "ForceRestart" {
		s.switchPower(false)
	}
	s.requestPower(body.ResetType == "On" || body.ResetType == "ForceRestart")
	w.WriteHeader(http.StatusNoContent)
}
