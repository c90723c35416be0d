package tree

import (
	"fmt"
	"slices"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
)

const rootPath = "/redfish/v1/"

type serviceRoot struct {
	resource
	Systems, Chassis, Managers group
	UpdateService              link
	ProtocolFeaturesSupported  struct{ ExpandQuery expandOffer }
}

// machine is all that was read. Each field is filled by one step of readMachine.
type machine struct {
	system     computerSystem
	processors []processor
	memory     inventory.Memory
	disks      []disk
	nics       []nic
	secureBoot *bool
	pxeNIC     string // its name
	firmware   []firmware
	manager    manager
	bmcMAC     string
	neighbours map[string][]inventory.TLV // by the NIC's name

	boardProcessors []processor // of a GPU board that is a system of its own
	chassis         []chassis
	cards           []card
	adapters        []networkAdapter
	supplies        []powerSupply
}

// readMachine reads everything, side by side wherever one step needs nothing of another.
func (w *walk) readMachine() (*machine, error) {
	m := &machine{}
	var err error
	m.system, err = load[computerSystem](w, link{target: w.request.System})
	if err != nil {
		return nil, fmt.Errorf("could not read the system %s: %w", inventory.Excerpt(w.request.System, maxTextLength), err)
	}
	system := m.system
	root, _ := follow[serviceRoot](w, link{target: rootPath}, leadingTo(slices.Concat(inChassis, []string{listFirmware})...))
	w.acceptExpansion(root.ProtocolFeaturesSupported.ExpandQuery)

	w.together(
		func() { w.readAroundSystem(m, root) },
		func() {
			m.processors = w.readProcessors(system.Processors, inventory.ListProcessors, inventory.ListGPUs)
		},
		func() { m.memory = w.readMemory(system) },
		func() { m.disks = w.readDisks(system) },
		func() { m.nics = w.readNICs(system) },
		func() { m.secureBoot = w.readSecureBoot(system) },
		func() { m.pxeNIC = w.readDellPXENIC(system) },
		func() { m.firmware = w.readFirmware(root) },
		func() {
			m.manager = w.readManager(system, root)
			w.together(
				func() { m.bmcMAC = w.readBMCMAC(m.manager) },
				func() { m.neighbours = w.readDellNeighbours(system, m.manager) },
			)
		},
	)
	return m, w.checkStillAnswering()
}

// checkStillAnswering tells a resource that fails from a BMC that has restarted or dropped the session.
// Then the reading is better repeated than kept with half of it unread.
func (w *walk) checkStillAnswering() error {
	if !w.hadTrouble.Load() {
		return nil
	}
	_, err := w.fetchWithRetry(w.request.System)
	if err != nil && w.ctx.Err() == nil && fault.KindOf(err).Retryable() {
		return fmt.Errorf("the BMC stopped answering while its hardware was read: %w", err)
	}
	return nil
}

// readAroundSystem reads the parts that the tree shows outside the system: in a chassis, or on a GPU board.
func (w *walk) readAroundSystem(m *machine, root serviceRoot) {
	others := w.readOtherSystems(m.system, root)
	m.chassis = w.readChassis(m.system, root, others)
	w.together(
		func() { m.cards = w.readCards(m.system, m.chassis) },
		func() { m.adapters = w.readAdapters(m.system, m.chassis) },
		func() { m.supplies = w.readPowerSupplies(m.chassis) },
		func() { w.checkCooling(m.chassis) },
		func() { m.boardProcessors = gather(w, others.boards, w.readBoard) },
	)
}

// assemble puts together what was read in different places.
func (w *walk) assemble(m *machine) report {
	w.checkHPE(m.system)
	nics := w.completeNICs(m)
	r := report{
		Inventory: hardware{
			SystemVendor: w.identify(m.system, m.chassis),
			BMCMAC:       m.bmcMAC,
			Boot:         boot{CurrentBootMode: m.system.bootMode(), PXEInterface: macOf(nics, m.pxeNIC)},
			CPU:          w.sumUpCPUs(m.system, m.processors),
			Memory:       m.memory,
			Disks:        limited(w, inventory.ListDisks, m.disks),
			Interfaces:   limited(w, inventory.ListInterfaces, nics),
			GPUs:         limited(w, inventory.ListGPUs, w.listGPUs(m)),
		},
		PCIDevices: limited(w, inventory.ListPCIDevices, functionsOf(m.cards)),
		BMC: bmcFacts{
			System:          m.system.path,
			Model:           known(m.manager.Model),
			FirmwareVersion: known(m.manager.FirmwareVersion),
			BIOSVersion:     biosVersion(m.system, m.firmware),
			Health:          m.system.health(),
			Unhealthy:       limited(w, listHealth, w.listUnhealthy()),
			PowerSupplies:   limited(w, listSupplies, m.supplies),
			NetworkAdapters: limited(w, listAdapters, m.adapters),
			Firmware:        m.firmware,
			SecureBoot:      m.secureBoot,
		},
	}
	r.BMC.Unread = w.listUnread() // last, as the steps above may add to it
	return r
}
