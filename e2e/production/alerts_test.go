package production_test

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/testenv/needs"
)

func TestAlertRules(t *testing.T) {
	Run(t, nil, needs.Program(t, "promtool", "prometheus"), "test", "rules", "testdata/alerts_test.yml").OK(t)

	// A metric with labels shows only once it has a value, so the names are looked for in the program.
	rules, err := os.ReadFile(needs.Checkout("deploy", "prometheus", "alerts.yml"))
	check(t, err)
	program, err := os.ReadFile(Muster(t))
	check(t, err)
	for _, name := range regexp.MustCompile(`muster_\w+`).FindAllString(string(rules), -1) {
		if !bytes.Contains(program, []byte(strings.TrimSuffix(name, "_count"))) {
			t.Errorf("there is no metric %s", name)
		}
	}
}
