package hooks

import (
	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// parseLLDP writes what each interface received from its switch to parsed_lldp.
var parseLLDP = hook{name: "parse-lldp", step: parseFrames}

func parseFrames(s *state) error {
	parsed := jsondoc.Object{}
	seen := map[string]bool{}
	for _, nic := range s.inventory.Interfaces {
		if nic.Name == "" || seen[nic.Name] {
			continue
		}
		seen[nic.Name] = true
		neighbour, skipped := lldp.Parse(s.report.TLVs(nic))
		for _, err := range skipped {
			s.warnings.Addf("interface %s: %v", printable(nic.Name), err)
		}
		if len(neighbour) > 0 {
			parsed[nic.Name] = jsondoc.Object(neighbour)
		}
	}
	if len(parsed) > 0 {
		s.pluginData["parsed_lldp"] = parsed
	}
	return nil
}
