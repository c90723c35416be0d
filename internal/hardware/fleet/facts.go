// Package fleet answers questions about all nodes at once: which are odd, and how they are cabled.
package fleet

import (
	"cmp"
	"strings"

	"muster/internal/hardware/inventory"
)

const (
	maxLinks      = 256
	maxModules    = 256
	maxCards      = 256
	maxFirmware   = 32
	maxFactLength = 200
)

// Facts is the part of a report that outliers and cabling need. It is stored beside
// the report, since reading 10,000 reports for each question would take minutes.
type Facts struct {
	Model   string            `json:"model,omitempty"`
	Aspects map[string]string `json:"aspects,omitempty"` // the known ones, by name
	Modules map[string]int64  `json:"modules,omitempty"` // MiB by slot, without the empty slots
	Links   []Link            `json:"links,omitempty"`
	// Cards says what is in each PCI slot, by the aspect that counts it and then by the slot.
	Cards    map[string]map[string]string `json:"cards,omitempty"`
	Firmware []Firmware                   `json:"firmware,omitempty"`

	// Format is 0 in the facts of the first release, which counted virtual drives, the BMC's USB NIC and its console.
	Format int `json:"format,omitempty"`
	// Recounted holds the aspects that such parts would have changed. They are kept out of
	// Aspects, where a process of that release would compare them with its own values.
	Recounted map[string]string `json:"recounted,omitempty"`
}

// Aspect returns the value of an aspect, or "" if it is unknown.
func (f Facts) Aspect(name string) string { return cmp.Or(f.Aspects[name], f.Recounted[name]) }

// Server is a node with the facts of its newest report that the hooks passed.
type Server struct {
	UUID  string
	Label string // its name, or else its UUID
	Facts Facts
	// FromBMC says that the facts were read from its BMC, and not reported by a ramdisk.
	FromBMC bool
}

// FactsOf condenses a report.
func FactsOf(r *inventory.Report) Facts {
	facts := Facts{Format: 1, Aspects: map[string]string{}, Recounted: map[string]string{}, Modules: slotsOf(r), Links: linksOf(r)}
	facts.Cards = cardsOf(r)
	facts.Firmware = firmwareOf(r)
	if vendor := r.Inventory.SystemVendor; vendor.Model() != "" {
		facts.Model = printable(inventory.Known(vendor.Manufacturer) + " " + vendor.Model())
	}
	for _, a := range aspects {
		value := printable(a.read(r))
		switch {
		case value == "":
		case a.recounted != nil && a.recounted(r):
			facts.Recounted[a.name] = value
		default:
			facts.Aspects[a.name] = value
		}
	}
	return facts
}

func printable(text string) string {
	return inventory.Excerpt(strings.Join(strings.Fields(text), " "), maxFactLength)
}
