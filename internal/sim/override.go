package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"muster/internal/platform/jsondoc"
)

var (
	bootTargets = []string{"None", "Pxe", "Hdd", "Cd", "BiosSetup"}
	bootModes   = []string{"UEFI", "Legacy"}
)

// bootOverride is Redfish's choice of a boot device in place of the boot order.
type bootOverride struct {
	Target  string `json:"BootSourceOverrideTarget"`
	Enabled string `json:"BootSourceOverrideEnabled"`
}

var noOverride = bootOverride{Target: "None", Enabled: "Disabled"}

// bootPatch is the Boot object of a PATCH. What it omits is "".
type bootPatch struct {
	bootOverride
	Mode string `json:"BootSourceOverrideMode"`
}

// BootMode is the mode of the next boot, and of the last one unless it has been changed since: UEFI or Legacy.
func (s *Server) BootMode() (mode string) {
	s.locked(func() { mode = s.bootMode })
	return mode
}

// SetBootMode changes the boot mode, as a person could in the firmware setup.
func (s *Server) SetBootMode(mode string) { s.locked(func() { s.bootMode = mode }) }

func (s *Server) bootTargets() []string {
	if s.quirks.Media.OffersUsbCd {
		return append(slices.Clone(bootTargets), "UsbCd")
	}
	return bootTargets
}

func (s *Server) enabledValues() []string {
	if s.quirks.OnlyOnce {
		return []string{"Disabled", "Once"}
	}
	return []string{"Disabled", "Once", "Continuous"}
}

func (s *Server) bootObject() jsondoc.Object {
	if s.quirks.NoOverride {
		return jsondoc.Object{"BootOrder": []string{"Network", "Disk"}}
	}
	boot := jsondoc.Object{
		"BootSourceOverrideTarget":                          s.override.Target,
		"BootSourceOverrideTarget@Redfish.AllowableValues":  s.bootTargets(),
		"BootSourceOverrideEnabled":                         s.override.Enabled,
		"BootSourceOverrideEnabled@Redfish.AllowableValues": s.enabledValues(),
	}
	if s.quirks.Mode != LacksMode {
		boot["BootSourceOverrideMode"] = s.bootMode
	}
	return boot
}

func (s *Server) showSettings(w http.ResponseWriter, _ *http.Request) {
	kind := s.quirks.Settings
	if kind == NoSettings {
		refuse(w, http.StatusNotFound, "No such resource.")
		return
	}
	boot := s.bootObject()
	if kind == SettingsLackBoot || kind == SettingsHideBoot && s.override == noOverride {
		boot = jsondoc.Object{"BootOrder": []string{"Disk", "Network"}}
	}
	s.sendTagged(w, s.path()+settingsPart, jsondoc.Object{"@odata.id": s.path() + settingsPart, "Boot": boot})
}

var notWritable = badRequest("Base.1.8.PropertyNotWritable", "BootSourceOverrideTarget cannot be written here.")

// patchSystem is a write.
func (s *Server) patchSystem(r *http.Request) (effect func(), refusal Refusal) {
	effect, refusal = s.patchBoot(r)
	switch s.quirks.Settings {
	case OnlySettings, SettingsHideBoot:
		return nil, notWritable
	case OnlyFutureState:
		return nil, badRequest("Ami.1.0.OperationSupportedInFutureStateURI", "Write this to the settings object.")
	case SettingsWin:
		return func() {}, Refusal{}
	default:
		return effect, refusal
	}
}

// patchSettings is a write.
func (s *Server) patchSettings(r *http.Request) (effect func(), refusal Refusal) {
	effect, refusal = s.patchBoot(r)
	switch s.quirks.Settings {
	case NoSettings, SettingsLackBoot, SettingsRefuseBoot:
		return nil, notWritable
	default:
		return effect, refusal
	}
}

func (s *Server) patchBoot(r *http.Request) (effect func(), refusal Refusal) {
	var body struct{ Boot bootPatch }
	err := json.NewDecoder(r.Body).Decode(&body)
	patch := body.Boot
	s.logWrite("boot " + cmp.Or(patch.Target, s.override.Target))
	if err != nil {
		return nil, badRequest("Base.1.8.MalformedJSON", "The body cannot be read.")
	}
	if refusal, ok := s.judgeIfMatch(r); !ok {
		return nil, refusal
	}
	if refusal := s.judgePatch(patch); refusal.Status != 0 {
		return nil, refusal
	}
	return func() { s.applyPatch(patch) }, Refusal{}
}

// judgePatch returns the refusal of a change, or the zero Refusal.
func (s *Server) judgePatch(patch bootPatch) Refusal {
	q := s.quirks
	isAllowed := func(value string, allowed []string) bool { return value == "" || slices.Contains(allowed, value) }
	switch {
	case q.OverrideRefusal.Status != 0:
		return q.OverrideRefusal
	case s.refuseBootDevice:
		return badRequest("Base.1.8.PropertyNotWritable", "The boot order is locked in the firmware setup.")
	case q.NoOverride:
		return badRequest("Base.1.8.PropertyUnknown", "There is no BootSourceOverrideTarget.")
	case q.RefusesOverrideWhileOn && s.on:
		return badRequest("iLO.2.14.UnableToModifyDuringSystemPOST", "")
	case !isAllowed(patch.Target, s.bootTargets()), !isAllowed(patch.Enabled, s.enabledValues()), !isAllowed(patch.Mode, bootModes):
		return badRequest("Base.1.8.PropertyValueNotInList", "No such boot target, mode or duration.")
	case q.Mode == NeedsMode && (patch.Target == "" || patch.Enabled == "" || patch.Mode == ""):
		return badRequest("Base.1.8.PropertyMissing", "Target, enabled and mode go together.")
	case (q.Mode == RefusesMode || q.Mode == LacksMode) && patch.Mode != "":
		return badRequest("Base.1.8.PropertyNotWritable", "BootSourceOverrideMode cannot be written.")
	case q.RefusesUnchangedEnabled && patch.Enabled == s.override.Enabled:
		return badRequest("Base.1.8.PropertyValueConflict", "BootSourceOverrideEnabled has that value already.")
	default:
		return Refusal{}
	}
}

func (s *Server) applyPatch(patch bootPatch) {
	if s.quirks.IgnoresOverride {
		return
	}
	if s.quirks.ResetsOmittedEnabled {
		s.override.Enabled = noOverride.Enabled
	}
	if s.quirks.Mode == ForgetsMode {
		s.bootMode = "Legacy"
	}
	s.override.Target = cmp.Or(patch.Target, s.override.Target)
	s.override.Enabled = cmp.Or(patch.Enabled, s.override.Enabled)
	s.bootMode = cmp.Or(patch.Mode, s.bootMode)
}
