package baremetal

import (
	"slices"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
)

// interfacesOf lists a driver's interfaces of each kind. The first is the default.
func interfacesOf(driver string) map[string][]string {
	interfaces := map[string][]string{
		"power":      {driver},
		"management": {driver, "noop"},
		"inspect":    {"agent", "no-inspect"},
		"boot":       {"ipxe"},
		"bios":       {"no-bios"},
		"console":    {"no-console"},
		"deploy":     {"no-deploy"},
		"firmware":   {"no-firmware"},
		"raid":       {"no-raid"},
		"rescue":     {"no-rescue"},
		"vendor":     {"no-vendor"},
	}
	switch driver {
	case "fake-hardware":
		for kind, names := range interfaces {
			interfaces[kind] = slices.Insert(names, 0, "fake")
		}
	case "redfish":
		interfaces["boot"] = append(interfaces["boot"], node.VirtualMedia)
	}
	interfaces["network"] = []string{"noop", node.NeutronInterface}
	interfaces["storage"] = []string{"noop"}
	return interfaces
}

// showDefaultInterfaces fills in those that a node has not set. They are not stored, so they follow a change of driver.
func showDefaultInterfaces(doc jsondoc.Object, driver string) {
	for kind, names := range interfacesOf(driver) {
		if field := kind + "_interface"; doc[field] == nil {
			doc[field] = names[0]
		}
	}
}

// withInterfacesReset carries out ?reset_interfaces. The patch comes last, so an interface that it sets is kept.
func withInterfacesReset(c *gin.Context, patch builtin.Patch) (builtin.Patch, error) {
	reset, err := api.QueryBool(c, "reset_interfaces", false)
	if err != nil {
		return nil, err
	}
	if !reset {
		return patch, nil
	}
	if !slices.ContainsFunc(patch, func(op builtin.PatchOp) bool { return op.Path == "/driver" }) {
		return nil, fault.Invalid.Errorf("reset_interfaces goes only with a patch of /driver")
	}
	var resets builtin.Patch
	for kind := range interfacesOf("") {
		resets = append(resets, builtin.PatchOp{Op: "add", Path: "/" + kind + "_interface", Value: nil})
	}
	return append(resets, patch...), nil
}
