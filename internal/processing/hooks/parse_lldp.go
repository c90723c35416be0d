package hooks

import (
	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// parseLLDP writes what each interface heard from its switch to parsed_lldp.
var parseLLDP = hook{name: "parse-lldp", step: parseFrames}

func parseFrames(r *run) error {
	parsed, seen := jsondoc.Object{}, map[string]bool{"": true}
	for _, nic := range r.inventory.Interfaces {
		if seen[nic.Name] {
			continue
		}
		seen[nic.Name] = true
		neighbour, skipped := lldp.Parse(r.report.TLVs(nic))
		for _, err := range skipped {
			r.warnings.Addf("interface %s: %v", plain(nic.Name), err)
		}
		if len(neighbour) > 0 {
			parsed[nic.Name] = jsondoc.Object(neighbour)
		}
	}
	if len(parsed) > 0 {
		r.data["parsed_lldp"] = parsed
	}
	return nil
}
