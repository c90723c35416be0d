package tree

import "cmp"

// The standard has two models of power and of cooling, and many BMCs show both.
// The newer one, with the subsystems, is read first.

type supply struct {
	resource
	Manufacturer, Model, SerialNumber text
	PowerCapacityWatts                amount
}

func (w *walk) readPowerSupplies(all []chassis) []powerSupply {
	var supplies []powerSupply
	for _, s := range distinct(gather(w, all, w.readSuppliesOf), func(s supply) string { return known(s.SerialNumber) }) {
		entry := powerSupply{
			Name:          cmp.Or(known(s.Name), s.id()),
			Manufacturer:  known(s.Manufacturer),
			Model:         known(s.Model),
			Serial:        known(s.SerialNumber),
			CapacityWatts: s.PowerCapacityWatts.whole(),
			State:         known(s.Status.State),
			Health:        s.Status.health(),
			RedfishPath:   s.path,
		}
		w.checkHealth("power_supply", s.resource, entry.Name)
		// Gigabyte lists bays of which it tells nothing.
		if entry != (powerSupply{Name: entry.Name, RedfishPath: entry.RedfishPath}) {
			supplies = append(supplies, entry)
		}
	}
	return supplies
}

func (w *walk) readSuppliesOf(c chassis) []supply {
	type powerSubsystem struct {
		resource
		PowerSupplies group
	}
	type power struct {
		resource
		PowerSupplies array[supply]
	}
	about := partsOf(listSupplies)
	subsystem, _ := follow[powerSubsystem](w, c.PowerSubsystem, about.whole())
	if supplies := presentMembers[supply](w, subsystem.PowerSupplies, about); len(supplies) > 0 {
		return supplies
	}
	older, _ := follow[power](w, c.Power, about.whole())
	return embedded(w, older.resource, "PowerSupplies", older.PowerSupplies, about)
}

// checkCooling notes the fans and the leak detectors that are not well.
func (w *walk) checkCooling(all []chassis) {
	for _, fan := range gather(w, all, w.readFansOf) {
		w.checkHealth("fan", fan, cmp.Or(known(fan.Name), fan.id()))
	}
}

func (w *walk) readFansOf(c chassis) []resource {
	type thermalSubsystem struct {
		resource
		Fans          group
		LeakDetection link
	}
	type thermal struct {
		resource
		Fans array[resource]
	}
	about := leadingTo(listHealth)
	subsystem, _ := follow[thermalSubsystem](w, c.ThermalSubsystem, about)
	w.checkLeaks(subsystem.LeakDetection)
	if fans := presentMembers[resource](w, subsystem.Fans, about); len(fans) > 0 {
		return fans
	}
	older, _ := follow[thermal](w, c.Thermal, about)
	return embedded(w, older.resource, "Fans", older.Fans, about)
}

func (w *walk) checkLeaks(l link) {
	type leakDetection struct {
		resource
		LeakDetectors group
	}
	about := leadingTo(listHealth)
	detection, _ := follow[leakDetection](w, l, about)
	for _, detector := range presentMembers[resource](w, detection.LeakDetectors, about) {
		w.checkHealth("leak_detector", detector, detector.id())
	}
}
