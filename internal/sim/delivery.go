package sim

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// The size of a delivery.
const (
	deliveryRacks = 5
	serversInRack = 20
	DeliverySize  = deliveryRacks * serversInRack
)

// Delivery is five racks of servers, named r1-01 to r5-20, some of which are not as ordered.
type Delivery struct {
	// Faults lists what is wrong, in the order of the servers.
	Faults []Fault
}

// Fault is one thing that is wrong with one server of a delivery.
type Fault struct {
	Kind FaultKind
	Node string
	// Part is the slot, serial or name by which an operator would find what is at fault.
	Part string
	// Other is the node at the other end of a swap.
	Other string

	number int
	apply  func(*Server)
}

// NewDelivery puts each fault in a server of its own. The same seed gives the same delivery.
func NewDelivery(seed uint64) *Delivery {
	random := rand.New(rand.NewPCG(seed, 0))
	p := faultPlanner{random: random, taken: map[int]bool{}}
	wrongRack := random.IntN(deliveryRacks)
	for position := 1; position <= serversInRack; position++ {
		p.wrongBootDisk(wrongRack*serversInRack + position)
	}
	p.swappedCables()
	p.missingGPU()
	p.missingModule()
	p.slowerModule()
	p.wrongDisk()
	p.missingDisk()
	p.wornDisk()
	p.oldBIOS()
	p.slowLink()
	p.unpluggedCable()
	p.add(Fault{Kind: WrongPassword, Part: "BMC", number: p.anyServer(), apply: func(s *Server) { s.enrolledPassword = "a typing mistake" }})
	p.add(Fault{Kind: NeverBoots, Part: "server", number: p.anyServer(), apply: func(s *Server) { s.neverReport = true }})
	slices.SortFunc(p.faults, func(a, b Fault) int { return a.number - b.number })
	return &Delivery{Faults: p.faults}
}

// place is where a server stands. Both count from 1.
type place struct{ rack, position int }

func placeOf(number int) place {
	return place{rack: (number-1)/serversInRack + 1, position: (number-1)%serversInRack + 1}
}

func (p place) name() string { return fmt.Sprintf("r%d-%02d", p.rack, p.position) }

// model is the same in that position of every rack. All of them boot from one kind of disk.
func (p place) model() *model {
	switch {
	case p.position <= 12:
		return &compute
	case p.position <= 16:
		return &storage
	}
	withBootDisk := accelerated
	withBootDisk.disks = append([]inventory.Disk{bootSSD}, accelerated.disks...)
	return &withBootDisk
}

// deliver makes a new server the one that the delivery has in its place.
func (d *Delivery) deliver(s *Server) {
	at := placeOf(s.number)
	s.name = at.name()
	s.hardware = orderedHardware(s.number)
	s.extra = jsondoc.Object{"rack": fmt.Sprint("R", at.rack), "position": jsondoc.Int(at.position), "serial": s.hardware.SystemVendor.SerialNumber}
	for _, fault := range d.Faults {
		if fault.number == s.number {
			fault.apply(s)
		}
	}
}

// orderedHardware is a server without a fault. Unlike those of the other fleet, it says which slot each part is in.
func orderedHardware(number int) Hardware {
	at := placeOf(number)
	h := hardwareOf(at.model(), number, at)
	h.Hostname = at.name()
	h.Memory.Modules = h.modules()
	gpus := 0
	for i, device := range h.PCIDevices {
		if device.HasClass("0302") {
			gpus++
			h.PCIDevices[i].Slot = fmt.Sprint("GPU", gpus)
		}
	}
	return h
}

//go:embed delivery.expect.yaml
var order string

// Files returns the order and the cabling plan, by their names in a policy source.
func (*Delivery) Files() map[string]string {
	var plan strings.Builder
	plan.WriteString("node,nic,switch,port\n")
	for number := 1; number <= DeliverySize; number++ {
		at := placeOf(number)
		for i, nic := range at.model().nics {
			if nic.HasCarrier {
				fmt.Fprintf(&plan, "%s,%s,%s,Eth1/%d\n", at.name(), nic.Name, at.switchOf(i), at.position)
			}
		}
	}
	return map[string]string{"order.expect.yaml": order, "racks.cabling.csv": plan.String()}
}

// switchOf names the switch of a server's NIC. A rack has one for each NIC of its servers.
func (p place) switchOf(nic int) string { return fmt.Sprintf("tor-%c%d", 'a'+nic, p.rack) }
