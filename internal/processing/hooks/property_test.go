package hooks_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/hooks"
)

// richReport has something for every hook.
const richReport = `{"error": null, "boot_interface": "01-52-54-00-00-00-01", "logs": "aGk=",
	"root_disk": {"name": "/dev/sda", "size": 107374182400, "rotational": false},
	"data": [["cpu", "logical", "number", "8"]], "configuration": {"collectors": ["default"]},
	"pci_devices": [{"vendor_id": "10de", "product_id": "1eb8", "class": "030200", "bus": "0000:3b:00.0"}],
	"numa_topology": {"nics": [{"name": "eth0", "numa_node": -1}], "cpus": [{"cpu": 0, "thread_siblings": [0, 1]}]},
	"lldp_raw": {"eth1": [[1, "0402005e00000a"], [2, "054532"], [127, "0080c2030065027631"]]},
	"dmi": {"bios": {"Version": "2.1"}, "memory": {"devices": [{"Locator": "A1", "Size": "4 GB", "Serial Number": "M1"}]}},
	"inventory": {"hostname": "h", "bmc_address": "192.0.2.200", "system_vendor": {"serial_number": "S", "firmware": {"version": "2.1"}},
		"cpu": {"architecture": "x86_64", "count": 8, "frequency": "2400.0000", "flags": ["vmx"]},
		"memory": {"physical_mb": 4096}, "boot": {"current_boot_mode": "uefi", "pxe_interface": "52:54:00:00:00:01"},
		"disks": [{"name": "/dev/sda", "size": 107374182400, "serial": "A", "wwn": "0x5a", "rotational": false}],
		"interfaces": [
			{"name": "eth0", "mac_address": "52:54:00:00:00:01", "ipv4_address": "192.0.2.1", "has_carrier": true, "lldp": [[1, "0402005e00000a"], [2, "054531"]]},
			{"name": "eth1", "mac_address": "52:54:00:00:00:02", "ipv6_address": "fe80::1%eth1", "client_id": "ff:00"}]}}`

// TestAnyOneBadValueIsSurvived puts each odd value in each place of a report.
func TestAnyOneBadValueIsSurvived(t *testing.T) {
	pipeline, report := newPipeline(t, allHooks()), decode(t, richReport).(jsondoc.Object)
	for _, path := range paths(report, nil) {
		for _, odd := range oddValues(t) {
			damaged := jsondoc.CloneObject(report)
			if err := path.Set(damaged, odd); err != nil {
				t.Fatal(err)
			}
			body, _ := json.Marshal(damaged)
			mayFail := slices.Contains([]string{"/error", "/inventory", "/inventory/interfaces"}, path.String())
			if err := checkProcessing(t, pipeline, body); err != nil && !mayFail {
				t.Errorf("%s = %v: %v", path, odd, err)
			}
		}
	}
}

func TestManyBadValuesAreSurvived(t *testing.T) {
	pipeline, report := newPipeline(t, allHooks()), decode(t, richReport).(jsondoc.Object)
	random, places, odd := rand.New(rand.NewPCG(3, 1)), paths(report, nil), oddValues(t)
	for range 300 {
		damaged := jsondoc.CloneObject(report)
		for range random.IntN(20) {
			if path := places[random.IntN(len(places))]; random.IntN(4) == 0 {
				path.Remove(damaged)
			} else {
				_ = path.Set(damaged, jsondoc.Clone(odd[random.IntN(len(odd))])) // its parent may have gone
			}
		}
		body, _ := json.Marshal(damaged)
		_ = checkProcessing(t, pipeline, body) // the run may fail, if in good order
	}
}

func oddValues(t *testing.T) []any {
	return decode(t, `[null, true, -1, 1.5, 1e400, "", "7", "a,b:c\u0000\u001b", [], [null], ["x", 2], {}, {"name": {}}]`).([]any)
}

func paths(value any, here jsondoc.Pointer) (all []jsondoc.Pointer) {
	children := jsondoc.Object{}
	switch v := value.(type) {
	case jsondoc.Object:
		children = v
	case []any:
		for i, item := range v {
			children[string(jsondoc.Int(i))] = item
		}
	}
	for _, key := range slices.Sorted(maps.Keys(children)) {
		path := append(slices.Clone(here), key)
		all = append(append(all, path), paths(children[key], path)...)
	}
	return all
}

// checkProcessing holds a body to what must be true of any, and returns the run's error.
func checkProcessing(t *testing.T, pipeline *hooks.Pipeline, body []byte) error {
	report, err := inventory.Parse(body)
	if err != nil {
		return err
	}
	rest, _, _ := inventory.SplitLogs(body)
	untouched, err := inventory.Parse(rest)
	if err != nil {
		t.Fatalf("%s without its logs: %v", body, err)
	}
	if masked := inventory.MaskSecrets(body); !json.Valid(masked) {
		t.Fatalf("%s was masked as %s", body, masked)
	}
	input := func(report *inventory.Report) hooks.Input {
		return hooks.Input{
			Report: report, Previous: &inventory.Inventory{},
			Node:  node.Node{Driver: "ipmi", Properties: jsondoc.Object{"capabilities": "a:b"}},
			Ports: []node.Port{{UUID: "p", Address: mac2, PXEEnabled: true, Extra: jsondoc.Object{}}},
		}
	}
	in := input(report)
	out, err := pipeline.Run(in)
	if !reflect.DeepEqual(in, input(untouched)) {
		t.Fatalf("%s: the input was changed", body)
	}
	if again, _ := pipeline.Run(in); !reflect.DeepEqual(out, again) {
		t.Fatalf("%s: two runs differ", body)
	}
	if err != nil && !errors.Is(err, fault.Invalid) {
		t.Fatalf("%s: %v is not the report's fault", body, err)
	}
	if changes := inventory.Diff(report, untouched); len(changes) > 0 {
		t.Fatalf("%s differs from itself: %v", body, changes)
	}
	checkOutput(t, out)
	return err
}

func checkOutput(t *testing.T, out hooks.Output) {
	for _, port := range out.Ports {
		if err := port.Validate(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := out.Node.Capabilities(); err != nil || len(pxeFlags(out)) != len(out.Ports) {
		t.Fatalf("capabilities: %v; ports: %+v", err, out.Ports)
	}
	if stored, _ := json.Marshal([]any{out.Node, out.Ports}); strings.Contains(strings.ReplaceAll(string(stored), `\\`, ""), `\u000`) {
		t.Fatalf("control characters reach the node: %s", stored)
	}
	if strings.ContainsFunc(strings.Join(out.Warnings, ""), unicode.IsControl) {
		t.Fatalf("control characters in %q", out.Warnings)
	}
	var reread jsondoc.Object
	if err := jsondoc.Convert(out.PluginData, &reread); err != nil || !reflect.DeepEqual(out.PluginData, reread) {
		t.Fatalf("plugin_data is not plain JSON: %v\n%#v", err, out.PluginData)
	}
}

// TestF19TypedClientsReadAnyReport holds the legacy document against gophercloud, which refuses it over one bad type.
func TestF19TypedClientsReadAnyReport(t *testing.T) {
	pipeline, report := newPipeline(t, allHooks()), decode(t, richReport).(jsondoc.Object)
	for _, path := range paths(report, nil) {
		for _, odd := range decode(t, `[2400, "2.4 GHz", 1.5, true, ["x", 2], {"a": 1}]`).([]any) {
			damaged := jsondoc.CloneObject(report)
			if err := path.Set(damaged, odd); err != nil {
				t.Fatal(err)
			}
			body, _ := json.Marshal(damaged)
			parsed, _ := inventory.Parse(body)
			out, _ := pipeline.Run(hooks.Input{Report: parsed})
			readAsGophercloud(t, inventory.Legacy(parsed.RawInventory, out.PluginData))
		}
	}
}
