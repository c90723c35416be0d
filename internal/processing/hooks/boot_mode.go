package hooks

import "strings"

// bootMode sets the capability boot_mode.
var bootMode = hook{name: "boot-mode", step: setBootMode}

func setBootMode(r *run) error {
	switch mode := strings.ToLower(strings.TrimSpace(r.inventory.Boot.CurrentBootMode)); mode {
	case "bios", "uefi":
		return r.node.SetCapability("boot_mode", mode)
	case "":
	default:
		r.warnings.Addf("boot_mode was left as it is: %q is neither bios nor uefi", plain(mode))
	}
	return nil
}
