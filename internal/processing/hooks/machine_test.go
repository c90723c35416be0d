package hooks_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/hooks"
)

const (
	mac1 = "52:54:00:00:00:01"
	mac2 = "52:54:00:00:00:02"
	mac3 = "52:54:00:00:00:03"
	gib  = 1 << 30
)

const ordinaryReport = `{"error": null, "root_disk": {"name": "/dev/sda", "size": 107374182400},
	"inventory": {
		"cpu": {"architecture": "x86_64", "count": 8, "frequency": "2400.0000", "flags": ["vmx", "aes", "sse"]},
		"memory": {"physical_mb": 4096, "total": 4000000000},
		"boot": {"current_boot_mode": "uefi", "pxe_interface": "52:54:00:00:00:01"},
		"disks": [{"name": "/dev/sda", "size": 107374182400, "serial": "A"}],
		"interfaces": [{"name": "eth0", "mac_address": "52:54:00:00:00:01", "ipv4_address": "192.0.2.1"}]}}`

// machine is an ordinary node and its report, to be changed by a test and run through every hook.
type machine struct {
	t        *testing.T
	report   jsondoc.Object
	input    hooks.Input
	settings config.Processing
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, settings: allHooks()}
	m.report = decode(t, ordinaryReport).(jsondoc.Object)
	m.input.Node = node.Node{UUID: "n1", Driver: "ipmi", Properties: jsondoc.Object{}}
	return m
}

func allHooks() config.Processing {
	settings := config.Default().Inspection.Processing
	settings.Hooks = []string{"$all_hooks"}
	return settings
}

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	if err := jsondoc.Decode([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// reports sets part of the report to some JSON.
func (m *machine) reports(path, format string, args ...any) *machine {
	m.t.Helper()
	if err := jsondoc.ParsePointer(path).Set(m.report, decode(m.t, fmt.Sprintf(format, args...))); err != nil {
		m.t.Fatal(err)
	}
	return m
}

func (m *machine) nics(entries ...string) *machine {
	return m.reports("/inventory/interfaces", "[%s]", strings.Join(entries, ","))
}

func nic(name, mac string, more ...string) string {
	return "{" + strings.Join(append(more, fmt.Sprintf(`"name": %q, "mac_address": %q`, name, mac)), ",") + "}"
}

// frame is the LLDP key of a NIC that is plugged into a switch.
func frame(switchMAC, port string, more ...string) string {
	tlvs := fmt.Sprintf(`[1, "04%s"], [2, "05%s"]`, strings.ReplaceAll(switchMAC, ":", ""), hex.EncodeToString([]byte(port)))
	return `"lldp": [` + strings.Join(append(more, tlvs), ",") + "]"
}

func (m *machine) has(property, value string) *machine {
	m.input.Node.Properties[property] = decode(m.t, value)
	return m
}

func (m *machine) hasPorts(macs ...string) *machine {
	for _, mac := range macs {
		m.input.Ports = append(m.input.Ports, node.Port{UUID: "port-" + mac, NodeUUID: "n1", Address: mac, PXEEnabled: true})
	}
	return m
}

func (m *machine) parse() *inventory.Report {
	m.t.Helper()
	body, err := json.Marshal(m.report)
	if err != nil {
		m.t.Fatal(err)
	}
	report, err := inventory.Parse(body)
	if err != nil {
		m.t.Fatal(err)
	}
	return report
}

func (m *machine) try() (hooks.Output, error) {
	m.t.Helper()
	m.input.Report = m.parse()
	return newPipeline(m.t, m.settings).Run(m.input)
}

func newPipeline(t testing.TB, settings config.Processing) *hooks.Pipeline {
	t.Helper()
	pipeline, err := hooks.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return pipeline
}

func (m *machine) run() hooks.Output {
	m.t.Helper()
	out, err := m.try()
	if err != nil {
		m.t.Fatal(err)
	}
	return out
}

func (m *machine) failsWith(want string) {
	m.t.Helper()
	if _, err := m.try(); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
		m.t.Errorf("got the error %v, want %q", err, want)
	}
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func equalJSON(t testing.TB, want string, got any) {
	t.Helper()
	equal(t, decode(t, want), got)
}

func warns(t testing.TB, out hooks.Output, want string) {
	t.Helper()
	if !slices.ContainsFunc(out.Warnings, func(w string) bool { return strings.Contains(w, want) }) {
		t.Errorf("no warning has %q: %q", want, out.Warnings)
	}
}

// pxeFlags lists the ports, and whether each is PXE-enabled.
func pxeFlags(out hooks.Output) map[string]bool {
	flags := map[string]bool{}
	for _, port := range out.Ports {
		flags[port.Address] = port.PXEEnabled
	}
	return flags
}

func at(doc jsondoc.Object, path string) any {
	value, _ := jsondoc.ParsePointer(path).Get(doc)
	return value
}
