package nodefile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// site is a registry that files are imported into.
type site struct {
	*testing.T
	*builtin.Registry
}

func eachSite(t *testing.T, test func(site)) {
	storetest.Each(t, func(t *testing.T, s *store.Store) { test(site{t, &builtin.Registry{Store: s}}) })
}

// imports returns the action and notes of each row, or the error.
func (s site) imports(text string, options builtin.ImportOptions) string {
	s.Helper()
	entries, err := nodefile.Read("-", []byte(text))
	if err != nil {
		s.Fatal(err)
	}
	results, err := s.Import(s.Context(), entries, options)
	if errors.Is(err, fault.Invalid) {
		return err.Error()
	} else if err != nil {
		s.Fatal(err)
	}
	var outcomes []string
	for _, r := range results {
		outcomes = append(outcomes, strings.Join(append(append([]string{string(r.Action)}, r.Updated...), r.Warnings...), " "))
	}
	return strings.Join(outcomes, ", ")
}

func (s site) expect(want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("(-want +got):\n%s", diff)
	}
}

// contents is every node and port, with the times they were last written.
func (s site) contents() string {
	nodes, nodesErr := s.Nodes(s.Context(), "", 100)
	ports, portsErr := s.AllPorts(s.Context())
	if err := errors.Join(nodesErr, portsErr); err != nil {
		s.Fatal(err)
	}
	return fmt.Sprint(nodes, ports)
}

const (
	sheetHeader = "name,uuid,driver,bmc_address,password,mac,cpus,capabilities,traits\n"
	sheet       = sheetHeader + "a,,ipmi,192.0.2.1,pw,525400000001,8,profile:db,CUSTOM_A\n" +
		",1BE26C0B-03F2-4D2E-AE87-C02D7F33C123,ipmi,192.0.2.2\n,,ipmi,192.0.2.3,,525400000003\n,,ipmi,192.0.2.4\n"
)

var plainImport builtin.ImportOptions

func TestRepeatingAnImportChangesNothing(t *testing.T) {
	eachSite(t, func(s site) {
		s.expect("added, added, added, added", s.imports(sheet, builtin.ImportOptions{DryRun: true}))
		s.expect("[] []", s.contents())
		s.expect("added, added, added, added", s.imports(sheet, plainImport))
		imported := s.contents()
		s.expect("unchanged, unchanged, unchanged, unchanged", s.imports(sheet, plainImport))
		s.expect("unchanged, unchanged, unchanged, unchanged", s.imports(sheet, builtin.ImportOptions{Update: true}))
		s.expect(imported, s.contents())

		_, err := s.Store.UpdateNode(s.Context(), "a", func(n *node.Node) error { // as an inspection would
			n.Properties["cpus"], n.Traits = jsondoc.Int(16), []string{"CUSTOM_A", "CUSTOM_B"}
			return n.SetCapability("boot_mode", "uefi")
		})
		s.expect(nil, err)
		inspected := s.contents()
		s.expect("unchanged the file differs in properties.cpus; use --update to apply that, unchanged, unchanged, unchanged", s.imports(sheet, plainImport))
		s.expect(inspected, s.contents())
	})
}

func TestAllRowsOrNone(t *testing.T) {
	eachSite(t, func(s site) {
		s.imports(sheet, plainImport)
		before := s.contents()
		problems := strings.Split(s.imports(sheetHeader+"good,,ipmi,192.0.2.9\nb,,ipmi,192.0.2.5,,525400000001\nc,,ipni\n"+
			"a,,ipmi,192.0.2.1,other\n,,ipmi,192.0.2.3,,525400000003\n,,ipmi,192.0.2.3\n", plainImport), "\n")
		s.expect(4, len(problems))
		for i, want := range []string{
			"row 3: a port with MAC 52:54:00:00:00:01 already exists, on node a", "row 4: ",
			"row 5: node a already exists, and the file differs in driver_info.ipmi_password; use --update", "row 7: it is the same node as row 6",
		} {
			if !strings.HasPrefix(problems[i], want) {
				s.Errorf("got %q, want %q", problems[i], want)
			}
		}
		s.expect(before, s.contents())
	})
}

func TestUpdateRemovesNothing(t *testing.T) {
	eachSite(t, func(s site) {
		s.imports(sheet, plainImport)
		s.expect("updated driver_info.ipmi_password properties.capabilities traits port 52:54:00:00:00:09",
			s.imports(sheetHeader+"a,,ipmi,,new,525400000009,,rack:1,CUSTOM_B", builtin.ImportOptions{Update: true}))
		n, err := s.Node(s.Context(), "a")
		s.expect(nil, err)
		s.expect(jsondoc.Object{"ipmi_address": "192.0.2.1", "ipmi_password": "new"}, n.DriverInfo)
		s.expect(jsondoc.Object{"cpus": jsondoc.Int(8), "capabilities": "profile:db,rack:1"}, n.Properties)
		s.expect([]string{"CUSTOM_A", "CUSTOM_B"}, n.Traits)
		ports, _ := s.Ports(s.Context(), n.UUID)
		s.expect(2, len(ports))
	})
}
