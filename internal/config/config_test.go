package config_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/testenv/needs"
)

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "muster.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheLastSourceWins(t *testing.T) {
	got, err := config.Load(config.Sources{
		Defaults: []string{"log.level=warn", "inspection.add_ports=active"},
		File:     file(t, "\ufeffinspection:\r\n  add_ports: pxe\r\n  keep_ports: present\r\n  timeout: 90\r\n  hooks: [a, b]\r\nironic:\r\nrules.revert: No\r\n"),
		Environ:  []string{"MUSTER_INSPECTION_KEEP_PORTS=added", "MUSTER_INSPECTION_POWER_ON_DELAY=1", "MUSTER_URL=x", "MUSTER_TOKEN=y", "PATH=z"},
		Set:      []string{"inspection.power_on_delay=2", "inspection.power_on_delay=0.5", "auth.readers= a, b ,"},
	})
	want := config.Default()
	want.Log.Level, want.Rules.Revert, want.Auth.Readers = "warn", new(false), []string{"a", "b"}
	want.Inspection.AddPorts, want.Inspection.KeepPorts, want.Inspection.Hooks = "pxe", "added", []string{"a", "b"}
	want.Inspection.Timeout, want.Inspection.PowerOnDelay = 90*time.Second, 500*time.Millisecond
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAMistakeGetsOneLineThatNamesIt(t *testing.T) {
	set := func(assignment string) config.Sources { return config.Sources{Set: []string{assignment}} }
	yaml := func(text string) config.Sources { return config.Sources{File: file(t, text)} }
	for want, sources := range map[string]config.Sources{
		"did you mean inspection.timeout?":                set("inspektion.timeout=1"),
		"did you mean MUSTER_INSPECTION_TIMEOUT?":         {Environ: []string{"MUSTER_INSPECTON_TIMEOUT=1"}},
		"did you mean MUSTER_DATABASE_URL?":               {Environ: []string{"MUSTER_DATABASE_URI=1"}},
		`line 2: unknown setting "api.listen"`:            yaml("api:\n  listen: x"),
		"line 3: log.level is already on line 2":          yaml("log:\n  level: info\n  level: warn"),
		"line 2: found character that cannot start":       yaml("log:\n\tlevel: info"),
		`line 1: expected "key: value"`:                   yaml("[DEFAULT]"),
		`line 1: section log must hold "key: value"`:      yaml("log:\n  level:info"),
		"line 2: only one YAML document":                  yaml("log: {level: info}\n---\nlog: {format: json}"),
		"check --config":                                  {File: filepath.Join(t.TempDir(), "absent")},
		"write --set section.key=value":                   set("inspection.timeout"),
		`"-5" is not a duration`:                          set("inspection.timeout=-5"),
		"give at least 1s":                                set("inspection.timeout=0"),
		`"some" is not one of all, active, pxe, disabled`: set("inspection.add_ports=some"),
		`"perhaps" is not true or false`:                  set("auto_discovery.enabled=perhaps"),
		`"1.5" is not a whole number`:                     set("retention.runs_per_node=1.5"),
		"needs auto_discovery.driver":                     set("auto_discovery.enabled=true"),
		`api.baremetal_listen: "6385" is not an address`:  set("api.baremetal_listen=6385"),
		"api.cert_file and api.key_file go together":      set("api.cert_file=c.pem"),
	} {
		if _, err := config.Load(sources); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %q, want one line with %q", err, want)
		}
	}
}

var update = flag.Bool("update", false, "write the table in docs/settings.md")

func TestDocsListEverySetting(t *testing.T) {
	const header = "| Key | Default | Meaning |\n|---|---|---|\n"
	path := needs.Checkout("docs", "settings.md")
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(have), header)
	want += header
	for _, s := range config.Settings() {
		if s.Default != "" {
			s.Default = "`" + s.Default + "`"
		}
		want += fmt.Sprintf("| `%s` | %s | %s |\n", s.Key, s.Default, s.Meaning())
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if diff := cmp.Diff(string(have), want); diff != "" {
		t.Errorf("run go test ./internal/config -update\n%s", diff)
	}
	if err != nil {
		t.Fatal(err)
	}
}
