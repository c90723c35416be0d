package hooks_test

import (
	"context"
	"strings"
	"testing"

	"muster/internal/bmc/redfish/tree"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/redfishtest"
)

// recording answers from a real BMC's tree. It ignores $expand, as a BMC may.
type recording redfishtest.Tree

func (r recording) Get(_ context.Context, path string) ([]byte, error) {
	path, _, _ = strings.Cut(path, "?")
	body, ok := r[strings.TrimSuffix(path, "/")]
	if !ok {
		return nil, fault.NotFound.Errorf("%s was not recorded", path)
	}
	return body, nil
}

func TestRealBMCsKeepTheirParts(t *testing.T) {
	for _, name := range redfishtest.Names(t) {
		t.Run(name, func(t *testing.T) {
			recorded := redfishtest.Load(t, name)
			reading, err := tree.Read(t.Context(), recording(recorded), tree.Request{Scheme: "https", Host: "bmc.example", System: recorded.Systems()[0]})
			if err != nil {
				t.Fatal(err)
			}
			m := newBMCMachine(t)
			m.report = decode(t, string(reading.Report)).(jsondoc.Object)
			first := m.run()
			shown := m.input.Report.Inventory
			equal(t, len(shown.Interfaces), len(first.Ports))
			equal(t, len(shown.Disks), len(shown.Volumes()))

			m.input.Node, m.input.Ports = first.Node, first.Ports
			equal(t, first, m.run())
			equal(t, lines(), m.changesTo(m))
		})
	}
}
