package export

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// component is a part as an inventory item or a module, with a name that no other of its device has.
type component struct {
	partRow
	name string
}

var componentKinds = map[string]string{cpu: "CPU", memory: "Memory", disk: "Disk", gpu: "GPU"}

// componentsOf leaves out the NICs, which are interfaces.
func (w *writer) componentsOf(s server) (components []component) {
	taken := names{}
	counts := map[string]int{}
	for _, part := range w.parts(s) {
		kind, isComponent := componentKinds[part.Kind]
		if !isComponent {
			continue
		}
		counts[kind]++
		place := cmp.Or(part.Slot, strings.TrimPrefix(part.Name, "/dev/"), strconv.Itoa(counts[kind]))
		if !strings.HasPrefix(strings.ToLower(place), strings.ToLower(kind)) {
			place = kind + " " + place
		}
		part.Maker = cut(part.Maker, maxModel)
		components = append(components, component{partRow: part, name: taken.take(place, maxName)})
	}
	return components
}

func (c component) moduleType() string { return cut(cmp.Or(c.Model, c.PCIID), maxModel) }

// moduleMaker is never empty, as a module type must have a manufacturer.
func (c component) moduleMaker() string { return cmp.Or(c.Maker, "Unknown") }

func (c component) description() string {
	words := []string{c.Model}
	switch {
	case c.SizeBytes <= 0:
	case c.Kind == memory:
		words = append(words, fmt.Sprintf("%g GiB", float64(c.SizeBytes)/(1<<30)))
	default:
		words = append(words, fmt.Sprintf("%.0f GB", float64(c.SizeBytes)/1e9))
	}
	words = append(words, c.Type)
	if c.SpeedMTs > 0 {
		words = append(words, fmt.Sprintf("%d MT/s", c.SpeedMTs))
	}
	if c.Firmware != "" {
		words = append(words, "firmware "+c.Firmware)
	}
	return cut(strings.Join(strings.Fields(strings.Join(words, " ")), " "), maxDescription)
}

type inventoryItemRow struct {
	Device       string `json:"device"`
	Name         string `json:"name"`
	Status       string `json:"status"`
	Manufacturer string `json:"manufacturer,omitempty"`
	PartID       string `json:"part_id,omitempty"`
	Serial       string `json:"serial,omitempty"`
	Discovered   bool   `json:"discovered"`
	Description  string `json:"description,omitempty"`
}

func (w *writer) inventoryItems(s server) (rows []inventoryItemRow) {
	for _, c := range w.componentsOf(s) {
		rows = append(rows, inventoryItemRow{
			Device:       s.Label(),
			Name:         c.name,
			Status:       "active",
			Manufacturer: c.Maker,
			PartID:       cut(c.moduleType(), maxSerial),
			Serial:       w.serial(s, c.Serial),
			Discovered:   true,
			Description:  c.description(),
		})
	}
	return rows
}

type moduleTypeRow struct {
	Manufacturer string `json:"manufacturer"`
	Model        string `json:"model"`
}

// moduleTypes has each model once, whoever makes it, as NetBox finds a module's type by its model alone.
func (w *writer) moduleTypes(s server) (rows []moduleTypeRow) {
	for _, c := range w.componentsOf(s) {
		if c.moduleType() != "" && w.isFirst(c.moduleType()) {
			rows = append(rows, moduleTypeRow{Manufacturer: c.moduleMaker(), Model: c.moduleType()})
		}
	}
	return rows
}

type moduleBayRow struct {
	Device string `json:"device"`
	Name   string `json:"name"`
}

func (w *writer) moduleBays(s server) (rows []moduleBayRow) {
	for _, c := range w.componentsOf(s) {
		rows = append(rows, moduleBayRow{Device: s.Label(), Name: c.name})
	}
	return rows
}

type moduleRow struct {
	Device      string `json:"device"`
	Bay         string `json:"module_bay"`
	Type        string `json:"module_type"`
	Status      string `json:"status"`
	Serial      string `json:"serial,omitempty"`
	Description string `json:"description,omitempty"`
}

func (w *writer) modules(s server) (rows []moduleRow) {
	for _, c := range w.componentsOf(s) {
		if c.moduleType() == "" {
			w.warn("parts whose model is not known have no module type, and are left out", s.Label()+" "+c.name)
			continue
		}
		rows = append(rows, moduleRow{
			Device:      s.Label(),
			Bay:         c.name,
			Type:        c.moduleType(),
			Status:      "active",
			Serial:      w.serial(s, c.Serial),
			Description: c.description(),
		})
	}
	return rows
}
