//go:build linux

package hardware

import "muster/internal/hardware/inventory"

func (t tree) bootMode() string {
	if t.has("sys/firmware/efi") {
		return "uefi"
	}
	return "bios"
}

// secureBoot is nil if the firmware's variables cannot be read.
func (t tree) secureBoot() *bool {
	const variable = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	if t.bootMode() != "uefi" {
		return new(false)
	}
	variables := t.at("sys/firmware/efi/efivars")
	// The file has four bytes of attributes, and then the value.
	if content := variables.bytes(variable); len(content) > 4 {
		return new(content[4] == 1)
	}
	if !variables.has(variable) && len(variables.children(".")) > 0 {
		return new(false) // This firmware cannot do it.
	}
	return nil
}

func (t tree) tpm() inventory.TPM {
	versions := map[string]string{"1": "1.2", "2": "2.0"}
	switch {
	case t.has("sys/class/tpm/tpm0"):
		return inventory.TPM{Present: new(true), Version: versions[t.text("sys/class/tpm/tpm0/tpm_version_major")]}
	case t.has("sys/firmware/acpi/tables/TPM2"): // The kernel has no driver for it.
		return inventory.TPM{Present: new(true), Version: "2.0"}
	case t.has("sys/class/tpm"):
		return inventory.TPM{Present: new(false)}
	}
	return inventory.TPM{} // The kernel would not have seen one.
}
