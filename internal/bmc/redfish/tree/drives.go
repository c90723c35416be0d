package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// minDiskBytes keeps out SD cards and the like. It is the least that a ramdisk takes for a root disk.
const minDiskBytes = 4 << 30

// storage is a controller with its drives. Its volumes are not read: they are settings, not hardware.
type storage struct {
	resource
	Drives             group
	StorageControllers array[resource]
}

type drive struct {
	resource
	Manufacturer, Model, SerialNumber text
	MediaType, Protocol               text
	CapacityBytes                     amount
	FailurePredicted                  flag
	Identifiers                       array[struct{ DurableName, DurableNameFormat text }]
}

type simpleStorage struct {
	resource
	Devices array[drive]
}

// readDisks takes the first source that has any, as BMCs repeat their drives in the others.
func (w *walk) readDisks(system computerSystem) []disk {
	for _, read := range []func(computerSystem) []drive{w.readStorage, w.readSimpleStorage, w.readSmartStorage} {
		if disks := w.disksOf(read(system)); len(disks) > 0 {
			return disks
		}
		w.inheritUnread(inventory.ListDisks, inventory.ListDisks)
	}
	return nil
}

func (w *walk) readStorage(system computerSystem) []drive {
	about := partsOf(inventory.ListDisks)
	controllers := presentMembers[storage](w, system.Storage, about.whole().expanded(2))
	links := gather(w, controllers, func(s storage) []link {
		w.checkHealth("storage", s.resource, s.id())
		for _, c := range embedded(w, s.resource, "StorageControllers", s.StorageControllers, leadingTo(listHealth)) {
			if c.Status.health() != s.Status.health() {
				w.checkHealth("storage", c, cmp.Or(known(c.Name), s.id()))
			}
		}
		return w.links(s.Drives, about)
	})
	return presentMembers[drive](w, groupOf(links...), about) // as one group, since two controllers may share a drive
}

func (w *walk) readSimpleStorage(system computerSystem) []drive {
	about := leadingTo(inventory.ListDisks)
	var drives []drive
	for _, s := range presentMembers[simpleStorage](w, system.SimpleStorage, about) {
		drives = append(drives, embedded(w, s.resource, "Devices", s.Devices, about)...)
	}
	return drives
}

// embedded returns the parts that a resource holds in an array, without the empty slots.
// Each gets a path in the standard's form, such as /Power#/PowerSupplies/0.
func embedded[T any, P resourcePointer[T]](w *walk, parent resource, property string, list array[T], t topic) []T {
	if list.problem != nil {
		w.noteUnread(t.whole(), parent.path, list.problem.Error())
	}
	if w.resources.Add(int64(len(list.items))) > maxResources && len(list.items) > 0 {
		w.noteUnread(t.whole(), parent.path, pastLimit(maxResources, "resources").Error())
		return nil
	}
	for i := range list.items {
		P(&list.items[i]).common().path = fmt.Sprintf("%s#/%s/%d", parent.path, property, i)
	}
	return slices.DeleteFunc(list.items, func(item T) bool { return P(&item).common().isAbsent() })
}

func (w *walk) disksOf(drives []drive) []disk {
	var disks []disk
	for _, d := range drives {
		name := cmp.Or(known(d.Name), d.id())
		w.checkDrive(d, name)
		size := d.CapacityBytes.whole()
		switch {
		case d.Model.contains("virtual cd", "virtual hdisk", "virtual floppy"): // the BMC's own media
		case size == 0:
			// A failing drive may stop telling its size, and has not gone.
			w.noteUnread(partsOf(inventory.ListDisks), d.path, "the BMC does not tell its size")
		case size >= minDiskBytes:
			disks = append(disks, disk{
				Name:        name,
				Size:        size,
				Rotational:  map[text]*bool{"HDD": new(true), "SMR": new(true), "SSD": new(false)}[d.MediaType],
				Model:       known(d.Model),
				Vendor:      known(d.Manufacturer),
				Serial:      known(d.SerialNumber),
				WWN:         d.wwn(),
				Transport:   transports[d.Protocol],
				RedfishPath: d.path,
			})
		}
	}
	return disks
}

// transports has the names of lsblk. Dell calls its NVMe drives PCIe.
var transports = map[text]string{"SATA": "sata", "SAS": "sas", "NVMe": "nvme", "PCIe": "nvme", "USB": "usb", "FC": "fc", "iSCSI": "iscsi"}

func (w *walk) checkDrive(d drive, name string) {
	if serial := known(d.SerialNumber); serial != "" {
		name += " (" + serial + ")" // Many BMCs give all their drives one name.
	}
	if !d.FailurePredicted.is(true) {
		w.checkHealth("disk", d.resource, name)
		return
	}
	atLeastWarning := healthOf(d.Status.Health, text(healthWarning))
	w.noteUnhealthy(unhealthyPart{Kind: "disk", Name: name, Health: atLeastWarning, Reason: "failure predicted", RedfishPath: d.path})
}

// wwn is written as Linux writes it.
func (d drive) wwn() string {
	for _, id := range d.Identifiers.items {
		prefix := map[text]string{"NAA": "0x", "EUI": "eui."}[id.DurableNameFormat]
		digits := strings.NewReplacer(":", "", "-", "", "0x", "").Replace(strings.ToLower(known(id.DurableName)))
		if prefix != "" && digits != "" {
			return prefix + digits
		}
	}
	return ""
}
