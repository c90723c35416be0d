//go:build linux

package hardware

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
)

// pciLinks reads every link that has a device at its lower end, a switch's too.
func (t tree) pciLinks() (readings health.Readings, err error) {
	functions := t.pciFunctions()
	below := map[*pciFunction][]*pciFunction{} // by port
	for _, f := range functions {
		if f.isHidden {
			return readings, errors.New("the PCI bridges' configuration cannot be read, which takes root")
		}
		if !f.dir.has("physfn") {
			below[f.parent] = append(below[f.parent], f)
		}
	}
	for _, port := range functions {
		if !port.leadsToLink || len(below[port]) == 0 {
			continue
		}
		link := linkBetween(port, below[port], cardBelow(port, below))
		if link.Width == 0 {
			part := strings.TrimSpace(strings.Join([]string{link.Slot, link.Address, link.Name}, " "))
			readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckPCILinks, Part: part, Reason: "the device does not tell its link"})
		}
		readings.PCILinks = append(readings.PCILinks, link)
	}
	if len(readings.PCILinks) == 0 {
		return readings, errors.New("no device is behind a PCIe port")
	}
	return readings, nil
}

// linkBetween describes the link from a port to the functions of one device.
func linkBetween(port *pciFunction, functions []*pciFunction, card *pciFunction) health.PCILink {
	device := functions[0]
	upper := readLink(port.dir)
	ends := append(slices.Clone(functions), port)
	link := health.PCILink{
		Address:  device.Bus,
		Slot:     device.Slot,
		Name:     card.Kind() + " " + card.Model(),
		Class:    card.Class,
		Width:    device.Link.Width,
		SpeedGTs: device.Link.SpeedGTs,
		// Unknown is 0, so the best is unknown if either end's is.
		BestWidth:       min(device.Link.MaxWidth, upper.MaxWidth),
		BestSpeedGTs:    min(device.Link.MaxSpeedGTs, upper.MaxSpeedGTs),
		FatalErrors:     aerTotal(ends, "aer_dev_fatal"),
		NonFatalErrors:  aerTotal(ends, "aer_dev_nonfatal"),
		CorrectedErrors: aerTotal(ends, "aer_dev_correctable"),
	}
	if card.isBridge() {
		link.Name = "PCIe bridge " + card.Model()
	}
	// A board may wire fewer lanes to a slot than its port has. A port in the same slot is on the card itself.
	isSlotsOwnLink := port.slot != device.slot
	if isSlotsOwnLink && link.Width > 0 && link.Width == device.slot.Lanes {
		link.BestWidth = min(link.BestWidth, link.Width)
	}
	return link
}

// cardBelow returns the device that a port leads to. It looks through a bridge that leads to only one, as many GPUs have.
func cardBelow(port *pciFunction, below map[*pciFunction][]*pciFunction) *pciFunction {
	first := below[port][0]
	var cards []*pciFunction
	for pending := []*pciFunction{port}; len(pending) > 0; pending = pending[1:] {
		for i, f := range below[pending[0]] {
			switch {
			case f.isBridge():
				pending = append(pending, f)
			case i == 0:
				cards = append(cards, f)
			}
		}
	}
	// A GPU's sound device may have a port of its own beside it.
	cards = slices.DeleteFunc(cards, func(f *pciFunction) bool { return f.HasClass("0403") })
	if len(cards) == 1 {
		return cards[0]
	}
	return first
}

// aerTotal adds up one kind of error over both ends of a link. It is nil if neither counts them.
func aerTotal(ends []*pciFunction, file string) (total *int64) {
	for _, end := range ends {
		// The last line is like "TOTAL_ERR_COR 3".
		_, last, _ := strings.Cut(end.dir.text(file), "TOTAL_ERR_")
		_, number, _ := strings.Cut(last, " ")
		count, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			continue
		}
		if total == nil {
			total = new(int64)
		}
		*total += count
	}
	return total
}
