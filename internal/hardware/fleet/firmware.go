package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// Firmware is one version that parts of one model run in a server.
type Firmware struct {
	PartModel
	Version string `json:"version"`
	Parts   string `json:"parts"` // their slots, or else their names
}

// PartModel is a model of NIC or drive. Versions are compared only within one.
type PartModel struct {
	Aspect string `json:"aspect"`
	Model  string `json:"model"`
}

func (m PartModel) compare(other PartModel) int {
	return cmp.Or(cmp.Compare(m.Aspect, other.Aspect), cmp.Compare(m.Model, other.Model))
}

// firmwareOf lists the versions of a server's NICs and drives, in order.
func firmwareOf(r *inventory.Report) []Firmware {
	slots := r.Slots()
	parts := map[Firmware][]string{}
	add := func(aspect, model, version, part string) {
		if inventory.Known(model) != "" && inventory.Known(version) != "" {
			key := Firmware{PartModel: PartModel{Aspect: aspect, Model: printable(model)}, Version: printable(version)}
			parts[key] = append(parts[key], part)
		}
	}
	for _, nic := range r.NICs() {
		model := inventory.PCIDevice{VendorID: nic.Vendor, ProductID: nic.Product}.Model()
		add("nic_firmware", model, nic.Firmware, cmp.Or(slots[nic.PCIAddress], nic.Name))
	}
	for _, disk := range r.Inventory.Volumes() {
		add("disk_firmware", disk.Model, disk.Firmware, cmp.Or(slots[disk.PCIAddress], disk.Name))
	}
	if len(parts) > maxFirmware {
		return nil
	}
	var list []Firmware
	for firmware, names := range parts {
		slices.Sort(names)
		firmware.Parts = printable(strings.Join(slices.Compact(names), ", "))
		list = append(list, firmware)
	}
	slices.SortFunc(list, func(a, b Firmware) int { return cmp.Or(a.compare(b.PartModel), cmp.Compare(a.Version, b.Version)) })
	return list
}

// addFirmwareDifferences compares, for each model of part, the servers that have it.
func addFirmwareDifferences(differences map[string][]Difference, group []Server) {
	owners := map[PartModel][]Server{}
	for _, s := range group {
		for i, firmware := range s.Facts.Firmware {
			if i == 0 || firmware.PartModel != s.Facts.Firmware[i-1].PartModel {
				owners[firmware.PartModel] = append(owners[firmware.PartModel], s)
			}
		}
	}
	for _, model := range slices.SortedFunc(maps.Keys(owners), PartModel.compare) {
		usual := majority(owners[model], model.Aspect, model.versionsIn)
		for _, s := range owners[model] {
			if d, differs := usual.against("firmware of "+model.Model, model.versionsIn(s.Facts)); differs {
				differences[s.UUID] = append(differences[s.UUID], d.inSlots(model.oddParts(s.Facts, usual.Majority)))
			}
		}
	}
}

const versionSeparator = " + "

func (m PartModel) versionsIn(facts Facts) string {
	var versions []string
	for _, firmware := range facts.Firmware {
		if firmware.PartModel == m {
			versions = append(versions, firmware.Version)
		}
	}
	return strings.Join(versions, versionSeparator)
}

// oddParts names the parts of this model that run none of the usual versions.
func (m PartModel) oddParts(facts Facts, usual string) string {
	var parts []string
	for _, firmware := range facts.Firmware {
		if firmware.PartModel == m && !slices.Contains(strings.Split(usual, versionSeparator), firmware.Version) {
			parts = append(parts, firmware.Parts)
		}
	}
	return printable(strings.Join(parts, ", "))
}
