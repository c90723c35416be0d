package core_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/testenv/needs"
)

// TestIronicsOwnAPITests runs all that testdata/tempest_left_out.txt does not name.
func TestIronicsOwnAPITests(t *testing.T) {
	const python = "/usr/bin/python3"
	needs.Program(t, python, "python3")
	if Run(t, nil, python, "-c", "import ironic_tempest_plugin").Status != 0 {
		needs.Missing(t, "the package ironic-tempest-plugin (make deps)")
	}
	d := StartDev(t)
	env := []string{
		"TEMPEST_CONFIG_DIR=" + must(filepath.Abs("testdata"))(t),
		"TEMPEST_CONFIG=tempest.conf",
		"OS_TEST_LOCK_PATH=" + t.TempDir(),
		"no_proxy=*",
	}
	result := Run(t, env, python, "testdata/tempest_api.py", d.Baremetal, "testdata/tempest_left_out.txt")
	if result.Status != 0 {
		t.Fatalf("exit status %d\n%s\n%s", result.Status, result.Stdout, result.Stderr)
	}
	Contains(t, result.Stdout, "passed ")
	t.Log(result.Stdout[strings.LastIndex(result.Stdout, "Ran "):])
}
