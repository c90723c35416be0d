// Package upgrade_test opens what earlier formats stored. Each directory of testdata holds
// one format: a data directory of muster dev with a run in flight, a PostgreSQL dump, and
// the replies that the service gave at the time.
package upgrade_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/testenv/needs"
	"muster/internal/testenv/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const doneMAC, waitingMAC = "52:54:00:00:60:01", "52:54:00:00:60:02"

func report(mac string, memoryMB int) string {
	return fmt.Sprintf(`{"inventory": {"interfaces": [{"name": "eno1", "mac_address": %q}], "cpu": {"architecture": "x86_64", "count": 64},
		"memory": {"physical_mb": %d}, "disks": [{"name": "/dev/nvme0n1", "size": 960197124096, "serial": "S1"}]}}`, mac, memoryMB)
}

// settings keep the waiting run from timing out, and the old runs from expiring, before any test reads them.
var settings = []string{
	"inspection.hooks=$all_hooks", "policies.source=examples", "inspection.timeout=876000h",
	"inspection.repair_period=8760h", "retention.max_age=0",
}

// replies reads all that the stored state shows.
func replies(s Service) jsondoc.Object {
	all := jsondoc.Object{}
	for _, path := range []string{
		"/v1/introspection", "/v1/introspection/done/data", "/v1/introspection/done/data/unprocessed", "/v1/introspection/done/timeline",
		"/v1/introspection/done/history", "/v1/introspection/done/diff", "/v1/introspection/done/explain", "/v1/rules", "/v1/refused", "/v1/fleet/cabling",
	} {
		all[path] = Decode[any](s.T, s.API(http.StatusOK, http.MethodGet, path, nil).Body)
	}
	for _, path := range []string{"/v1/nodes/detail", "/v1/ports/detail", "/v1/nodes/done/inventory"} {
		all[path] = Decode[any](s.T, s.Metal(http.StatusOK, http.MethodGet, path, nil).Body)
	}
	return all
}

// holds checks that now still says all that then did. It may say more. Links hold the port of the day.
func holds(t *testing.T, path string, then, now any) {
	switch then := then.(type) {
	case jsondoc.Object:
		object, _ := now.(jsondoc.Object)
		for key, value := range then {
			if _, isName := object[key].(string); value == nil && isName && strings.HasPrefix(path, "./v1/nodes/detail") && strings.HasSuffix(key, "_interface") {
				continue // A corrected result: an interface that is not set shows its driver's default, as in Ironic.
			}
			if key != "href" && key != "temporal_url" {
				holds(t, path+"."+key, value, object[key])
			}
		}
		return
	case []any:
		if list, _ := now.([]any); len(list) == len(then) {
			for i := range then {
				holds(t, fmt.Sprintf("%s[%d]", path, i), then[i], list[i])
			}
			return
		}
	}
	if !jsondoc.Equal(then, now) {
		t.Errorf("%s was %v and is %v", path, then, now)
	}
}

func unpack(t *testing.T, format string) string {
	dir := t.TempDir()
	Run(t, nil, needs.Program(t, "tar", "tar"), "-C", dir, "-xzf", filepath.Join(format, "stored.tar.gz")).OK(t)
	return dir
}

func goesOn(t *testing.T, d *Dev, repliesFile string) {
	then, err := os.ReadFile(repliesFile)
	check(t, err)
	holds(t, "", Decode[any](t, then), replies(d.Service))

	// The format may be older than the summaries, which the upgrade then makes.
	Contains(t, d.CLI("status", "--where", "rack=r1", "--where", "state=finished", "--where", "verdict=pass").OK(t), "done")
	Contains(t, d.CLI("status", "--where", "state=waiting").OK(t), "\nwaiting ")
	Contains(t, d.CLI("find", "S1").OK(t), "done", "/dev/nvme0n1")

	d.Report(report(waitingMAC, 65536))
	d.Await("waiting", run.Finished)
	if power := d.Node("waiting").PowerState; power != node.PowerOff {
		t.Errorf("the run in flight left its machine in %s", power)
	}
	// The rule's effect was recorded by the old format, and must still be undone.
	d.CLI("rule", "delete", "--all").OK(t)
	d.CLI("reapply", "done", "--wait").OK(t)
	if extra := d.Node("done").Extra; !jsondoc.Equal(extra, jsondoc.Object{"rack": "r1"}) {
		t.Errorf("extra is %v", extra)
	}
}

func TestUpgrade(t *testing.T) {
	formats, err := filepath.Glob("testdata/*")
	if err != nil || len(formats) == 0 {
		t.Fatalf("no formats: %v", err)
	}
	for _, format := range formats {
		t.Run(filepath.Base(format)+"/muster dev", func(t *testing.T) {
			dir := unpack(t, format)
			goesOn(t, StartDevIn(t, filepath.Join(dir, "data"), Set(settings...)...), filepath.Join(dir, "data.json"))
		})
		// This is also a restore from backup: the Temporal that ran the waiting run is gone.
		t.Run(filepath.Base(format)+"/PostgreSQL", func(t *testing.T) {
			dir, postgres := unpack(t, format), storetest.StartPostgres(t)
			url := postgres.NewDatabase(t)
			Run(t, nil, postgres.Program("pg_restore"), "--exit-on-error", "--dbname", url, filepath.Join(dir, "postgres.dump")).OK(t)
			d := StartDev(t, append(settings, "database.url="+url, "database.key_file="+filepath.Join(dir, "data", "keys"))...)
			goesOn(t, d, filepath.Join(dir, "postgres.json"))
		})
	}
}
