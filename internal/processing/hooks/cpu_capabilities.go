package hooks

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/config"
)

// cpuCapabilities sets a capability to true for each CPU flag that has one.
var cpuCapabilities = hook{name: "cpu-capabilities", configure: newCPUCapabilities}

func newCPUCapabilities(settings config.Processing) (step, error) {
	type mapping struct{ flag, capability string }
	var mappings []mapping
	for _, pair := range settings.CPUCapabilities {
		flag, capability, _ := strings.Cut(pair, ":")
		m := mapping{flag: strings.TrimSpace(flag), capability: strings.TrimSpace(capability)}
		if m.flag == "" || !isCapabilityName(m.capability) {
			return nil, fmt.Errorf("setting inspection.cpu_capabilities: %q is not flag:capability, such as vmx:cpu_vt", pair)
		}
		mappings = append(mappings, m)
	}
	return func(s *state) error {
		for _, m := range mappings {
			if !slices.Contains(s.inventory.CPU.Flags, m.flag) {
				continue
			}
			if err := s.node.SetCapability(m.capability, "true"); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func isCapabilityName(name string) bool { return name != "" && !strings.ContainsAny(name, ",:") }
