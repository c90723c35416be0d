package hooks

import "strings"

// bootMode sets the capability boot_mode.
var bootMode = hook{name: "boot-mode", step: setBootMode}

func setBootMode(s *state) error {
	mode := strings.ToLower(strings.TrimSpace(s.inventory.Boot.CurrentBootMode))
	switch mode {
	case "bios", "uefi":
		return s.node.SetCapability("boot_mode", mode)
	case "": // not reported
	default:
		s.warnings.Addf("boot_mode was left as it is: %q is neither bios nor uefi", printable(mode))
	}
	return nil
}
