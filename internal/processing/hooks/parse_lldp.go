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
		tlvs := s.neighbours.SwitchTLVs(nic)
		if len(tlvs) == 0 && len(s.report.TLVs(nic)) > 0 {
			s.warnings.Addf("interface %s: its LLDP frame was skipped: it is from the machine itself or another host, not from a switch", printable(nic.Name))
		}
		neighbour, skipped := lldp.Parse(tlvs)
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
