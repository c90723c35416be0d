package redfish

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
)

// The values of BootSourceOverrideEnabled.
const (
	disabled   = "Disabled"
	once       = "Once"
	continuous = "Continuous"
)

const (
	// usbCD is Supermicro's boot target for a virtual drive.
	usbCD = "UsbCd"
	// autoTarget leaves the choice of that target to the driver.
	autoTarget = "auto"
)

// bootTargets lists the names of each boot device, the standard's first.
var bootTargets = map[string][]string{
	protocol.PXE:   {"Pxe"},
	protocol.Disk:  {"Hdd"},
	protocol.CDROM: {"Cd", "CD/DVD", usbCD}, // The second is Supermicro X10's.
	protocol.BIOS:  {"BiosSetup"},
}

// bootModes maps the values of a node's boot_mode capability to Redfish's.
var bootModes = map[string]string{"uefi": "UEFI", "bios": "Legacy"}

// property is a text property. A BMC that shows it as null has it, but does not know its value.
type property struct {
	present bool
	value   string
}

func (p *property) UnmarshalJSON(data []byte) error {
	*p = property{present: true, value: fieldsOf[string](data)}
	return nil
}

// bootOverride is what we read of a Boot object: the choice of a boot device in place of the boot order.
type bootOverride struct {
	Target         property `json:"BootSourceOverrideTarget"`
	Enabled        property `json:"BootSourceOverrideEnabled"`
	Mode           property `json:"BootSourceOverrideMode"`
	AllowedTargets []string `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
	AllowedEnabled []string `json:"BootSourceOverrideEnabled@Redfish.AllowableValues"`
}

func (b bootOverride) exists() bool { return b.Target.present || len(b.AllowedTargets) > 0 }

// device returns the boot device in force, or "" if the machine follows its own boot order.
func (b bootOverride) device() string {
	if b.Enabled.value == disabled {
		return ""
	}
	for device, names := range bootTargets {
		if slices.Contains(names, b.Target.value) {
			return device
		}
	}
	return ""
}

// targetFor returns this BMC's name for a boot device, and whether the BMC allows it as far as it tells.
func (b bootOverride) targetFor(device string) (name string, allowed bool) {
	names := bootTargets[device]
	for _, name := range names {
		if slices.Contains(b.AllowedTargets, name) {
			return name, true
		}
	}
	return names[0], len(b.AllowedTargets) == 0
}

// bootPatch is the Boot object of a PATCH.
type bootPatch struct {
	Target  string `json:"BootSourceOverrideTarget"`
	Enabled string `json:"BootSourceOverrideEnabled,omitempty"`
	Mode    string `json:"BootSourceOverrideMode,omitempty"`
}

// bootChange is the override that a machine is to get.
type bootChange struct {
	device     string
	target     string // the BMC's name for the device, if not the usual one
	persistent bool
	mode       string // the node's, else the current one, else ""
	// alwaysSendMode is for the BMCs that go wrong when a PATCH omits the mode.
	alwaysSendMode bool
}

// patches lists the bodies to try on a resource, in order. shown is the resource's
// present override, and current is that of the system, which may be the same.
func (c bootChange) patches(shown, current bootOverride) []bootPatch {
	usual, _ := shown.targetFor(c.device)
	target := cmp.Or(c.target, usual)
	var patches []bootPatch
	for _, enabled := range c.enabledValues(shown, current) {
		for _, mode := range c.modeValues(shown, current) {
			patches = append(patches, bootPatch{Target: target, Enabled: enabled, Mode: mode})
		}
	}
	return patches
}

// enabledValues lists the values of BootSourceOverrideEnabled to try. "" omits it.
func (c bootChange) enabledValues(shown, current bootOverride) []string {
	allowed := shown.AllowedEnabled
	if len(allowed) == 0 {
		allowed = current.AllowedEnabled
	}
	wanted := []string{once}
	switch {
	case c.persistent && slices.Contains(allowed, continuous):
		wanted = []string{continuous}
	case c.persistent && len(allowed) == 0:
		wanted = []string{continuous, once}
	}
	var values []string
	for _, value := range wanted {
		values = append(values, value)
		if shown.Enabled.value == value { // A few BMCs refuse it unless it changes.
			values = append(values, "")
		}
	}
	return values
}

// modeValues lists the values of BootSourceOverrideMode to try. "" omits it.
func (c bootChange) modeValues(shown, current bootOverride) []string {
	mode := cmp.Or(c.mode, "UEFI")
	present := cmp.Or(shown.Mode.value, current.Mode.value)
	hasProperty := shown.Mode.present || current.Mode.present
	switch {
	case present != "" && present != mode: // Without it, the machine would boot in the wrong mode.
		return []string{mode}
	case c.alwaysSendMode, hasProperty && present == "" && c.mode != "":
		return []string{mode, ""}
	case hasProperty: // Some iLO refuse even an unchanged mode.
		return []string{"", mode}
	default:
		return []string{""}
	}
}

// isShownBy reports whether an override is the wanted one. A pending change of the mode need not show yet.
func (c bootChange) isShownBy(shown bootOverride, pending bool) bool {
	wrongMode := c.mode != "" && shown.Mode.value != "" && shown.Mode.value != c.mode
	return c.hasDeviceIn(shown) && (!wrongMode || pending)
}

func (c bootChange) hasDeviceIn(shown bootOverride) bool {
	return shown.device() == c.device && (c.target == "" || shown.Target.value == c.target)
}

// needsMode reports whether the firmware is Supermicro's, which falls back to Legacy when the
// mode is omitted, or AMI's, which wants all three properties. Nothing but its name tells.
func needsMode(service serviceRoot, host *system) bool {
	names := []string{service.Vendor, host.Manufacturer}
	for name := range service.Oem {
		names = append(names, name)
	}
	for name := range host.Oem {
		names = append(names, name)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
		return name == "ami" || strings.HasPrefix(name, "americanmegatrends") ||
			strings.HasPrefix(name, "supermicro") || strings.HasPrefix(name, "asrock")
	})
}
