package hooks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/platform/spelling"
)

// catalog holds every hook, in an order that works. To add one, write its file and add a line.
var catalog = []hook{
	ramdiskError,
	architecture,
	validateInterfaces,
	ports,
	memory,
	cpus,
	bootMode,
	cpuCapabilities,
	pciDevices,
	accelerators,
	extraHardware,
	raidDevice,
	rootDevice,
	parseLLDP,
	localLinkConnection,
	physicalNetwork,
}

// hook is one step of processing. It must be pure: the same state gives the same result.
type hook struct {
	name       string
	needs      []string // hooks that must be listed before it
	preprocess bool     // runs in the first phase, whose failures are reported together

	// A hook has either a fixed step, or configure to make one from settings that it checks.
	step      step
	configure func(config.Processing) (step, error)
}

// step is the code of a hook. An error fails the node.
type step func(*state) error

// aliases maps a name to the hooks that it stands for. It holds the predefined lists, and
// ironic-inspector's names where they differ from ours by more than "_" for "-".
var aliases = map[string][]string{
	"$default_hooks":            {"ramdisk-error", "architecture", "validate-interfaces", "ports"},
	"$default_processing_hooks": {"ramdisk_error", "root_disk_selection", "scheduler", "validate_interfaces", "capabilities", "pci_devices"},
	"$recommended_hooks": {
		"$default_hooks", "memory", "cpus", "boot-mode", "cpu-capabilities", "accelerators", "root-device", "parse-lldp", "local-link-connection",
	},
	"$all_hooks": Names(),

	"scheduler":           {"architecture", "memory", "cpus"},
	"validate_interfaces": {"validate-interfaces", "ports"},
	"root_disk_selection": {"root-device"},
	"capabilities":        {"cpu-capabilities", "boot-mode"},
	"lldp_basic":          {"parse-lldp"},
	"physnet_cidr_map":    {"physical-network"},
}

// Names lists every hook.
func Names() []string {
	names := make([]string, len(catalog))
	for i, h := range catalog {
		names[i] = h.name
	}
	return names
}

func expandAliases(names []string) []string {
	var expanded []string
	for _, name := range names {
		if list, ok := aliases[name]; ok {
			expanded = append(expanded, expandAliases(list)...)
		} else {
			expanded = append(expanded, name)
		}
	}
	return expanded
}

// hooksNamed returns the named hooks in order. One that is named twice runs in its first place.
func hooksNamed(names []string) ([]hook, error) {
	var chosen []hook
	listed := map[string]bool{}
	for _, name := range expandAliases(names) {
		i := slices.Index(Names(), strings.ReplaceAll(name, "_", "-"))
		if i < 0 {
			nearest, _ := spelling.Nearest(name, append(Names(), slices.Sorted(maps.Keys(aliases))...))
			return nil, fmt.Errorf("setting inspection.hooks: unknown hook %q; did you mean %s?", name, nearest)
		}
		h := catalog[i]
		for _, need := range h.needs {
			if !listed[need] {
				return nil, fmt.Errorf("setting inspection.hooks: %s needs %s earlier in the list", h.name, need)
			}
		}
		if !listed[h.name] {
			listed[h.name] = true
			chosen = append(chosen, h)
		}
	}
	return chosen, nil
}
