//go:build linux

package hardware

import (
	"cmp"
	"errors"
	"slices"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
)

// memoryErrors reads the counts of the kernel's EDAC drivers.
func (t tree) memoryErrors() (readings health.Readings, err error) {
	controllers := t.matching("sys/devices/system/edac/mc/mc[0-9]*")
	if len(controllers) == 0 {
		return readings, errors.New("there is no EDAC controller: the memory has no ECC, or the kernel has no driver for it")
	}
	add := func(label string, corrected, uncorrected *int64) {
		if corrected == nil || uncorrected == nil {
			readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckMemoryErrors, Part: label, Reason: "EDAC does not give its counts"})
			return
		}
		readings.Memory = append(readings.Memory, health.MemoryErrors{Label: label, Corrected: *corrected, Uncorrected: *uncorrected})
	}
	uses := map[string]int{}
	for _, controller := range controllers {
		for _, module := range edacModules(controller) {
			uses[module.text("dimm_label")]++
		}
	}
	for _, controller := range controllers {
		modules := edacModules(controller)
		if len(modules) == 0 {
			add(controller.name(), controller.count("ce_count"), controller.count("ue_count"))
			continue
		}
		for _, module := range modules {
			label := module.text("dimm_label")
			place := controller.name() + "/" + module.name()
			if label != "" && uses[label] > 1 {
				label += " (" + place + ")"
			}
			add(cmp.Or(label, place), module.count("dimm_ce_count"), module.count("dimm_ue_count"))
		}
		add(controller.name()+", module unknown", controller.count("ce_noinfo_count"), controller.count("ue_noinfo_count"))
	}
	return readings, nil
}

// edacModules returns a controller's modules. Some controllers, as AMD's, tell only ranks apart.
func edacModules(controller tree) []tree {
	return slices.Concat(controller.matching("dimm[0-9]*"), controller.matching("rank[0-9]*"))
}
