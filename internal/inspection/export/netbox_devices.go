package export

import (
	"cmp"
	"encoding/json"
)

type manufacturerRow struct {
	Name string `json:"name"`
	Slug string `json:"slug"`
}

func (w *writer) manufacturers(s server) (rows []manufacturerRow) {
	makers := []string{s.manufacturer()}
	for _, c := range w.componentsOf(s) {
		makers = append(makers, c.Maker)
		if c.moduleType() != "" {
			makers = append(makers, c.moduleMaker())
		}
	}
	for _, name := range makers {
		if name != "" && w.isFirst(name) {
			rows = append(rows, manufacturerRow{Name: name, Slug: w.slug(name)})
		}
	}
	return rows
}

type deviceTypeRow struct {
	Manufacturer string      `json:"manufacturer"`
	Model        string      `json:"model"`
	Slug         string      `json:"slug"`
	Height       json.Number `json:"u_height"`
}

func (w *writer) deviceTypes(s server) []deviceTypeRow {
	if !w.isFirst(s.manufacturer() + "\n" + s.deviceType()) {
		return nil
	}
	return []deviceTypeRow{{
		Manufacturer: s.manufacturer(),
		Model:        s.deviceType(),
		Slug:         w.slug(s.manufacturer() + " " + s.deviceType()),
		Height:       json.Number(rackUnits(w.netBox.valueOf(needHeight, s.Row))),
	}}
}

type deviceRow struct {
	Name         string      `json:"name"`
	Role         string      `json:"role"`
	Manufacturer string      `json:"manufacturer"`
	DeviceType   string      `json:"device_type"`
	Site         string      `json:"site"`
	Status       string      `json:"status"`
	Serial       string      `json:"serial,omitempty"`
	AssetTag     string      `json:"asset_tag,omitempty"`
	Tenant       string      `json:"tenant,omitempty"`
	Location     string      `json:"location,omitempty"`
	Rack         string      `json:"rack,omitempty"`
	Position     json.Number `json:"position,omitempty"`
	Face         string      `json:"face,omitempty"`
}

func (w *writer) devices(s server) []deviceRow {
	row := deviceRow{
		Name:         s.Label(),
		Role:         w.netBox.valueOf(needRole, s.Row),
		Manufacturer: s.manufacturer(),
		DeviceType:   s.deviceType(),
		Site:         w.netBox.valueOf(needSite, s.Row),
		Status:       cmp.Or(extra(s.Row, "status"), w.netBox.Status, "active"),
		Serial:       w.serial(s, s.hardware.Serial),
		AssetTag:     extra(s.Row, "asset_tag"),
		Tenant:       extra(s.Row, "tenant"),
		Location:     extra(s.Row, "location"),
		Rack:         extra(s.Row, "rack"),
	}
	// NetBox takes a position only with a rack and a face.
	switch position := extra(s.Row, "position"); {
	case position == "":
	case row.Rack == "" || rackUnits(position) == "":
		w.warn("positions that are not a number of rack units, or have no rack, are left out", s.Label())
	default:
		row.Position = json.Number(rackUnits(position))
		row.Face = cmp.Or(extra(s.Row, "face"), "front")
	}
	return []deviceRow{row}
}
