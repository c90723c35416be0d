// Package policy tests policies and rules through the built binary.
package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/processing/policyset"
	"muster/internal/run"
	"muster/internal/testenv/gittest"
)

// machine is an enrolled node and what its ramdisk sends.
type machine struct {
	harness.Service
	name, mac, vendor string
	memoryMB          int
}

func enrol(s harness.Service, n int) *machine {
	m := &machine{s, fmt.Sprint("n", n), fmt.Sprintf("52:54:00:00:00:%02x", n), "Dell Inc.", 65536}
	s.Enrol(node.Node{Name: m.name}, m.mac)
	return m
}

func (m *machine) report() string {
	return fmt.Sprintf(`{"root_disk": {"name": "/dev/sda", "size": 107374182400, "serial": null}, "inventory": {
		"interfaces": [{"name": "eno1", "mac_address": %q, "ipv4_address": "192.0.2.1"}], "bmc_address": "10.0.0.%s",
		"cpu": {"count": 8, "architecture": "x86_64"}, "memory": {"physical_mb": %d}, "disks": [{"name": "/dev/sda", "size": 107374182400}],
		"system_vendor": {"manufacturer": %q}}}`, m.mac, m.name[1:], m.memoryMB, m.vendor)
}

// inspected returns the node after an inspection that must pass.
func (m *machine) inspected() node.Node {
	m.T.Helper()
	m.Inspect(m.name, m.report())
	m.Await(m.name, run.Finished)
	return m.Node(m.name)
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func awaitStatus(s harness.Service, done func(policyset.Status) bool) {
	s.T.Helper()
	harness.Eventually(s.T, "the policies' status to change", func() bool {
		return done(harness.Decode[policyset.Status](s.T, s.CLI("policy", "status", "-o", "json").Stdout))
	})
}

func trait(name string) map[string]string {
	return map[string]string{"site/p.rego": fmt.Sprintf("package muster.p\n\ntraits contains %q\n", name)}
}

func TestPushesChangeTheNextInspectionAndBrokenOnesDoNot(t *testing.T) {
	repo := gittest.New(t)
	repo.Push(trait("CUSTOM_ONE"))
	dev := harness.StartDev(t, "policies.source=file://"+repo.Path, "policies.ref=main", "policies.subdir=site", "policies.poll_period=200ms")
	m := enrol(dev.Service, 1)
	equal(t, "traits", m.inspected().Traits, []string{"CUSTOM_ONE"})

	good := repo.Push(trait("CUSTOM_TWO"))
	awaitStatus(dev.Service, func(s policyset.Status) bool { return s.Revision == good })
	equal(t, "traits after a push", m.inspected().Traits, []string{"CUSTOM_TWO"})
	harness.Contains(t, dev.CLI("policy", "explain", "n1").OK(t), "revision "+good,
		"changed  policy muster.p (p.rego:3)  trait CUSTOM_TWO", "undone   policy muster.p (p.rego:3)  trait CUSTOM_ONE")

	broken := repo.Push(map[string]string{"site/p.rego": "package muster.p\n\ntrait contains \"CUSTOM_THREE\"\n"})
	awaitStatus(dev.Service, func(s policyset.Status) bool { return s.RefusedRevision == broken })
	equal(t, "traits after a broken push", m.inspected().Traits, []string{"CUSTOM_TWO"})
	status := dev.CLI("policy", "status")
	equal(t, "exit status", status.Status, 1)
	harness.Contains(t, status.Stdout, good, broken, "p.rego:3: trait is not an output")
	harness.Contains(t, dev.Output(), "policy revision refused", broken, "p.rego:3")

	if err := os.RemoveAll(repo.Path); err != nil {
		t.Fatal(err)
	}
	dev.Restart()
	equal(t, "traits after a restart without git", enrol(dev.Service, 2).inspected().Traits, []string{"CUSTOM_TWO"})
	harness.Contains(t, dev.CLI("timeline", "n2").OK(t), "policy revision "+good)
	awaitStatus(dev.Service, func(s policyset.Status) bool { return strings.Contains(s.Error, "git ls-remote") && s.Revision == good })
}

func TestADirectoryIsCheckedOfflineAndAtStart(t *testing.T) {
	muster, dir := harness.Muster(t), filepath.Join(t.TempDir(), "site")
	harness.Run(t, nil, muster, "policy", "init", dir).OK(t)
	harness.Contains(t, harness.Run(t, nil, muster, "policy", "test", dir).OK(t), "muster.credentials, muster.drift", "Tests passed")

	gittest.Write(t, dir, map[string]string{"mine_test.rego": "package mine\n\ntest_it if 1 == 2\n"})
	for _, argv := range [][]string{{"policy", "test", dir}, {"dev", "--data", t.TempDir(), "--set", "policies.source=" + dir}} {
		result := harness.Run(t, nil, append([]string{muster}, argv...)...)
		equal(t, "exit status and lines of "+argv[0], []int{result.Status, strings.Count(result.Stderr, "\n")}, []int{1, 1})
		harness.Contains(t, result.Stderr, "mine_test.rego:3: test_it failed")
	}
}
