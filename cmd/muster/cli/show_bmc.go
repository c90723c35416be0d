package cli

import (
	"fmt"

	"muster/internal/platform/jsondoc"
)

// bmcFacts is the part of plugin_data.bmc that show prints. Its health is among the findings.
type bmcFacts struct {
	Model           string        `json:"model"`
	FirmwareVersion string        `json:"firmware_version"`
	PowerSupplies   []powerSupply `json:"power_supplies"`
	SecureBoot      *bool         `json:"secure_boot"`
}

type powerSupply struct {
	Name          string `json:"name"`
	Model         string `json:"model"`
	Serial        string `json:"serial"`
	CapacityWatts int    `json:"capacity_watts"`
	Health        string `json:"health"`
}

func (rows *labelledRows) addBMCFacts(document any) {
	var facts bmcFacts
	_ = jsondoc.Convert(document, &facts) // What cannot be read is not shown.
	rows.add("BMC", joined(facts.Model, facts.FirmwareVersion))
	rows.add("Power", describe(facts.PowerSupplies, describeSupply)...)
	if facts.SecureBoot != nil {
		rows.add("Secure Boot", onOrOff(*facts.SecureBoot))
	}
}

func describeSupply(p powerSupply) string {
	var capacity string
	if p.CapacityWatts > 0 {
		capacity = fmt.Sprintf("%d W", p.CapacityWatts)
	}
	return joined(p.Name, capacity, p.Model, p.Serial, p.Health)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
