package tree

import (
	"cmp"
	"slices"
	"strings"
)

type computerSystem struct {
	resource
	Manufacturer, Model, SerialNumber, SKU, UUID text
	SystemType, BiosVersion, PowerState          text

	Boot             *struct{ BootSourceOverrideMode text }
	ProcessorSummary struct {
		Count, LogicalProcessorCount amount
		Model                        text
	}
	MemorySummary struct{ TotalSystemMemoryGiB amount }

	Processors, Memory, Storage, SimpleStorage group
	EthernetInterfaces, PCIeDevices            group
	Bios, SecureBoot                           link
	Links                                      struct{ Chassis, ManagedBy group }
	Oem                                        struct{ Hpe, Hp hpeSystem }
}

// identify takes what the system leaves out, as GB200 does, from the chassis that it links to.
func (w *walk) identify(s computerSystem, all []chassis) systemVendor {
	var own chassis
	if linked := s.Links.Chassis.items; len(linked) > 0 {
		path := w.pathOf(linked[0])
		if i := slices.IndexFunc(all, func(c chassis) bool { return c.path == path && c.role == ownChassis }); i >= 0 {
			own = all[i]
		}
	}
	vendor := systemVendor{
		Manufacturer: known(s.Manufacturer, own.Manufacturer),
		ProductName:  known(s.Model, own.Model),
		SerialNumber: known(s.SerialNumber, own.SerialNumber),
		SystemUUID:   strings.ToLower(known(s.UUID)),
	}
	if s.isDell() {
		// This is the service tag, which is on the label and which a ramdisk reports. SerialNumber is the board's.
		vendor.SerialNumber = cmp.Or(known(s.SKU), vendor.SerialNumber)
	}
	vendor.Firmware.Version = known(s.BiosVersion)
	return vendor
}

func (s computerSystem) bootMode() string {
	if s.Boot == nil {
		return ""
	}
	return map[text]string{"UEFI": "uefi", "Legacy": "bios"}[s.Boot.BootSourceOverrideMode]
}

func (s computerSystem) health() health {
	return cmp.Or(s.Status.health(), healthOf(s.hpe().AggregateHealthStatus.AggregateServerHealth))
}

func (w *walk) readSecureBoot(s computerSystem) *bool {
	type secureBoot struct {
		resource
		SecureBootEnable flag
	}
	state, _ := follow[secureBoot](w, s.SecureBoot, partsOf(listSecureBoot))
	return state.SecureBootEnable.value
}

// otherSystems is what else a BMC manages.
type otherSystems struct {
	// boards are parts of this server that are shown as systems, as NVIDIA's GPU boards are.
	boards []computerSystem
	// mayBeServers says that the BMC has other servers, or that this could not be ruled out.
	mayBeServers bool
}

// maxSystemsOfOneServer is how many systems are read to see whether they are boards. More are a blade chassis.
const maxSystemsOfOneServer = 4

func (w *walk) readOtherSystems(own computerSystem, root serviceRoot) otherSystems {
	about := leadingTo(inChassis...)
	links := w.fewLinks(root.Systems, maxSystemsOfOneServer, about)
	if len(links) == 0 {
		return otherSystems{mayBeServers: true}
	}
	links = slices.DeleteFunc(links, func(l link) bool { return strings.EqualFold(w.pathOf(l), own.path) })
	systems := members[computerSystem](w, groupOf(links...), about)
	if len(systems) < len(links) {
		return otherSystems{mayBeServers: true}
	}
	var others otherSystems
	for _, s := range systems {
		switch {
		case s.SystemType == "Virtual", s.SystemType == "OS", s.SystemType == "DPU":
		case s.Boot == nil && !s.Bios.told():
			others.boards = append(others.boards, s)
		default:
			return otherSystems{mayBeServers: true}
		}
	}
	return others
}
