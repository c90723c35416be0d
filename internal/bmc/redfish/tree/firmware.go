package tree

import (
	"cmp"
	"strings"
)

type firmwareImage struct {
	resource
	Version        text
	Active, Staged flag
}

func (w *walk) readFirmware(root serviceRoot) []firmware {
	type updateService struct {
		resource
		FirmwareInventory group
	}
	about := partsOf(listFirmware)
	service, _ := follow[updateService](w, root.UpdateService, about.whole())
	var list []firmware
	for _, image := range members[firmwareImage](w, service.FirmwareInventory, about) {
		entry := firmware{ID: image.id(), Name: known(image.Name), Version: known(image.Version), Active: image.isActive(), RedfishPath: image.path}
		// Dell's IDs hold the version, as in Installed-159-1.8.2__BIOS.Setup.1-1. The end names the part.
		if _, part, found := strings.Cut(entry.ID, "__"); found && image.hasDellPrefix("Installed", "Current", "Previous", "Available") {
			entry.ID = cmp.Or(part, entry.ID)
		}
		if entry.Name == "Software Inventory" { // OpenBMC's name for nearly all
			entry.Name = entry.ID
		}
		list = append(list, entry)
	}
	return list
}

// biosVersion falls back on the list, as GB200 has it only there. The two places may spell one version
// differently, so the inventory, which is compared between readings, takes only the system's.
func biosVersion(system computerSystem, list []firmware) string {
	version := known(system.BiosVersion)
	for _, image := range list {
		if image.Active && (image.ID == "UEFI" || image.ID == "BIOS") {
			version = cmp.Or(version, image.Version)
		}
	}
	return version
}

// isActive reports whether the image is the one that its part runs.
func (f firmwareImage) isActive() bool {
	switch {
	case f.Active.is(false), f.Staged.is(true), f.isAbsent(), f.Status.State == "StandbySpare":
		return false
	case f.hasDellPrefix("Current", "Previous", "Available"): // Current repeats Installed.
		return false
	}
	return !(f.ID + " " + f.Name).contains("backup", "golden", "staging", "pending", "redundant system rom", "redundant rom", "recovery")
}

func (f firmwareImage) hasDellPrefix(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(f.id(), prefix+"-") {
			return true
		}
	}
	return false
}
