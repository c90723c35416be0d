//go:build linux

package hardware

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/hardware/health"
)

// temperatureProbes read the kernel's own sensors, one chip each.
func (t tree) temperatureProbes() (probes []probe) {
	for _, chip := range t.children("sys/class/hwmon") {
		driver := chip.text("name")
		if driver == "nvme" {
			continue // Its SMART log has the temperature, and the drive's own verdict on it.
		}
		// The chips' numbers change from boot to boot, and their devices' names do not.
		name := driver
		if chip.has("device") {
			device := chip.follow("device").name()
			name = strings.Join([]string{driver, strings.TrimPrefix(device, driver+".")}, " ")
		}
		read := func() (health.Readings, error) { return health.Readings{Sensors: temperatures(chip, name)}, nil }
		probes = append(probes, probe{check: health.CheckSensors, part: name, read: read})
	}
	return probes
}

// temperatures rates a chip's sensors by their critical limit alone. Drivers make up the lower one: k10temp's is always 70.
func temperatures(chip tree, chipName string) (sensors []health.Sensor) {
	const coldest, hottest = -40_000, 150_000 // in thousandths of a degree; an open input reads beyond these
	for _, input := range chip.matching("temp*_input") {
		channel := strings.TrimSuffix(input.name(), "_input")
		value := chip.count(input.name())
		if value == nil || *value < coldest || *value > hottest || chip.number(channel+"_fault") == 1 {
			continue
		}
		label := cmp.Or(chip.text(channel+"_label"), channel)
		sensor := health.Sensor{Name: chipName + " " + label, Reading: fmt.Sprintf("%d degrees C", *value/1000), Status: health.OK}
		if limit := chip.number(channel + "_crit"); limit > 0 && *value >= limit {
			sensor.Status = health.Critical
		}
		// The package's sensor stands for its cores, of which there may be hundreds.
		if !strings.HasPrefix(label, "Core ") || sensor.Status != health.OK {
			sensors = append(sensors, sensor)
		}
	}
	return sensors
}
