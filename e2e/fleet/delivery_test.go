package fleet_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/inspection/report"
	"muster/internal/node/summary"
	"muster/internal/sim"
	"muster/internal/testenv/needs"
)

var seeds = flag.Int("seeds", 1, "how many deliveries TestADelivery inspects")

// checkOf has the check that must find each fault.
var checkOf = map[sim.FaultKind]string{
	sim.MissingModule: "missing_memory", sim.SlowerModule: "slow_memory", sim.WrongDisk: "different_disk", sim.MissingDisk: "missing_disk",
	sim.WornDisk: "smart", sim.OldBIOS: "old_firmware", sim.MissingGPU: "missing_gpu", sim.SlowLink: "slow_link", sim.SwappedCable: "wrong_port",
	sim.UnpluggedCable: "no_link", sim.WrongPassword: "bmc_access", sim.NeverBoots: "no_report", sim.WrongBootDisk: "different_disk",
}

var notTheVendors = []sim.FaultKind{sim.SlowLink, sim.SwappedCable, sim.UnpluggedCable, sim.WrongPassword, sim.NeverBoots}

func TestADelivery(t *testing.T) {
	t.Parallel()
	for seed := 1; seed <= *seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dev := harness.StartDevIn(t, t.TempDir(), "--simulate-delivery", "--seed", fmt.Sprint(seed))
			harness.Eventually(t, "the racks to be inspected", func() bool { return strings.Contains(dev.Output(), "Still serving") })
			delivery := sim.NewDelivery(uint64(seed))
			namesEveryFault(t, dev, delivery)
			if seed == 1 {
				followTheHowTo(t, dev, delivery)
			}
		})
	}
}

func reportOf(t *testing.T, dev *harness.Dev, args ...string) report.Report {
	t.Helper()
	return harness.Decode[report.Report](t, dev.CLI(append([]string{"report", "-o", "json"}, args...)...).OK(t))
}

func namesEveryFault(t *testing.T, dev *harness.Dev, delivery *sim.Delivery) {
	all := reportOf(t, dev)
	equal(t, sim.DeliverySize-len(delivery.Faults), all.Totals.Pass)
	faulty := all.ToAttend()
	if len(faulty) != len(delivery.Faults) {
		t.Fatalf("the report names %d servers, and %d have a fault: %+v", len(faulty), len(delivery.Faults), faulty)
	}
	var forVendor []string
	for i, fault := range delivery.Faults {
		n := faulty[i]
		if n.Name != fault.Node || len(n.Findings) != 1 {
			t.Fatalf("for %+v the report has %+v", fault, n)
		}
		f := n.Findings[0]
		equal(t, checkOf[fault.Kind], string(f.Check))
		harness.Contains(t, strings.Join([]string{f.Part, f.Slot, f.Serial}, " "), fault.Part)
		if fault.Other != "" {
			harness.Contains(t, f.Summary, "is swapped with "+fault.Other)
		}
		if !slices.Contains(notTheVendors, fault.Kind) {
			forVendor = append(forVendor, fault.Node)
		}
	}
	var listed []string
	for _, n := range reportOf(t, dev, "--rma").Nodes {
		listed = append(listed, n.Name)
	}
	equal(t, forVendor, listed)
}

func followTheHowTo(t *testing.T, dev *harness.Dev, delivery *sim.Delivery) {
	nodeWith := func(kind sim.FaultKind) string {
		return delivery.Faults[slices.IndexFunc(delivery.Faults, func(f sim.Fault) bool { return f.Kind == kind })].Node
	}
	dir := t.TempDir()
	site := filepath.Join(dev.Dir, "expectations")
	equal(t, nil, os.Symlink(site, filepath.Join(dir, "site")))
	equal(t, nil, os.CopyFS(filepath.Join(dir, "draft"), os.DirFS(site)))
	equal(t, nil, os.Remove(filepath.Join(dir, "draft", "order.expect.yaml")))
	equal(t, nil, os.Remove(filepath.Join(site, "order.expect.yaml")))
	// Without the order, and with no request that would look for changes, only cables, health and silence are left.
	verdictOf := func(name string) string { return words(dev.CLI("node", "list", name, "--columns", "verdict").OK(t)) }
	harness.Eventually(t, "the verdicts to follow", func() bool { return verdictOf(nodeWith(sim.OldBIOS)) == "VERDICT pass" })
	dev.CLI("node", "set", nodeWith(sim.WrongPassword), "--password-file", harness.WriteFile(t, "password", sim.Password)).OK(t)

	page, err := os.ReadFile(needs.Checkout("docs", "acceptance.md"))
	equal(t, nil, err)
	script := strings.NewReplacer(
		"muster policy status", "until muster policy status | grep compute.expect; do sleep 0.2; done",
		"--wait", "--wait --yes",
		"ourselves'", "ourselves' --yes",
	).Replace(strings.Join(regexp.MustCompile(`(?m)^(muster|mkdir|cp) .*$`).FindAllString(string(page), -1), "\n"))
	env := []string{"MUSTER_URL=" + dev.Introspection, "MUSTER=" + harness.Muster(t), "DIR=" + dir}
	printed := words(harness.Run(t, env, "sh", "-ec", `cd "$DIR"; muster() { "$MUSTER" "$@"; }; `+script).OK(t))
	harness.Contains(t, printed, nodeWith(sim.OldBIOS)+" pass fail + fail: BIOS runs version 1.2.10", nodeWith(sim.OldBIOS)+": 1 accepted; its verdict is pass")

	for _, name := range []string{"for-the-vendor.html", "for-the-vendor.csv"} {
		list, err := os.ReadFile(filepath.Join(dir, name))
		equal(t, nil, err)
		harness.Contains(t, string(list), nodeWith(sim.MissingModule), "missing memory module", "SIM SSD 240G")
		if strings.Contains(string(list), "BIOS") || strings.Contains(string(list), "Eth1/") {
			t.Errorf("%s has an accepted finding, or a cable:\n%s", name, list)
		}
	}

	accepted, mended := nodeWith(sim.OldBIOS), nodeWith(sim.WrongPassword)
	dev.CLI("reapply", accepted, "--wait").OK(t)
	dev.CLI("inspect", accepted, "--method", "bmc", "--wait").OK(t)
	dev.CLI("report", "--strict", accepted, mended).OK(t)
	harness.Contains(t, dev.CLI("audit", "--node", accepted).OK(t), "accepted (we flash these ourselves): old_firmware of BIOS")
	dev.CLI("accept", accepted, "--withdraw").OK(t)
	strict := dev.CLI("report", "--strict", accepted, mended)
	equal(t, 1, strict.Status)
	harness.Contains(t, strict.Stderr, "1 fail, 0 unknown, 0 warn, 1 pass")

	// A malformed file is refused with its line, and the revision in force stays.
	equal(t, nil, os.WriteFile(filepath.Join(site, "bad.expect.yaml"), []byte("cpu:\n  sockest: 2\n"), 0o600))
	harness.Eventually(t, "the file to be refused", func() bool {
		status := dev.CLI("policy", "status")
		return strings.Contains(status.Stdout+status.Stderr, "bad.expect.yaml:2:")
	})
	equal(t, summary.Fail, reportOf(t, dev, accepted).Nodes[0].Verdict)
}
