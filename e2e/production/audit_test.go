package production_test

import (
	"encoding/base64"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	. "muster/e2e/harness"
	"muster/internal/node/audit"
)

func TestAViewerLooksAndTheTrailSaysWhoChanged(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	check(t, err)
	users := WriteFile(t, "htpasswd", "admin:"+string(hash)+"\nviewer:"+string(hash)+"\n")
	d := StartDev(t, "auth.strategy=basic", "auth.viewers=viewer", "auth.htpasswd_file="+users)
	cli := func(user, line string) Result {
		env := []string{"MUSTER_URL=" + d.Introspection, "MUSTER_USER=" + user, "MUSTER_PASSWORD=secret"}
		return Run(t, env, append([]string{Muster(t)}, strings.Fields(line)...)...)
	}
	const mac = "52:54:00:00:0a:01"
	const report = `{"inventory": {"cpu": {"architecture": "x86_64", "count": 2}, "memory": {"physical_mb": 1024},
		"interfaces": [{"name": "eth0", "mac_address": "` + mac + `", "ipv4_address": "192.0.2.9"}]}}`

	cli("admin", "node add n1 --driver fake-hardware --mac "+mac).OK(t)
	cli("admin", "node set n1 --extra rack=R1").OK(t)
	batch := Decode[struct{ ID string }](t, cli("admin", "batch start --where rack=R1 --yes -o json").OK(t)).ID
	Eventually(t, "the node to wait", func() bool { return strings.Contains(cli("viewer", "status n1").Stdout, "waiting") })
	Expect(t, http.StatusAccepted, http.MethodPost, d.Introspection+"/v1/continue", report)
	cli("viewer", "batch watch "+batch).OK(t)
	asAdmin := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("admin:secret"))
	Expect(t, http.StatusAccepted, http.MethodPost, d.Introspection+"/v1/introspection/n1/data/unprocessed", report, asAdmin)
	Eventually(t, "the reapply to end", func() bool { return strings.Contains(cli("viewer", "status n1").Stdout, "finished") })

	for _, line := range []string{
		"show n1", "status --where rack=R1", "timeline n1", "history n1", "diff n1", "find " + mac, "refused", "node list --where rack=R1",
		"batch list", "batch show --nodes " + batch, "schedule list", "fleet health", "fleet outliers", "fleet cabling --where rack=R1",
		"network show n1", "policy status",
	} {
		cli("viewer", line).OK(t)
	}
	policies := filepath.Dir(WriteFile(t, "site.rego", "package muster.site\n"))
	for _, line := range []string{"logs n1", "audit", "fleet find true", "policy plan " + policies, "rule list", "inspect n1", "node set n1 --extra rack=R2"} {
		Contains(t, cli("viewer", line).Stderr, "role does not allow")
	}

	cli("admin", "node delete n1").OK(t)
	table := cli("admin", "audit --node n1 --since 1h").OK(t)
	Contains(t, table, "node added", "extra.rack: (none) -> R1", "batch "+batch+" started", "report accepted", "reapply started", "node deleted")
	entries := Decode[[]audit.Entry](t, cli("admin", "audit --limit 0 -o json").OK(t))
	if len(entries) != 6 || entries[0].User != "admin" || entries[0].From != "127.0.0.1" {
		t.Errorf("got %+v, want those six entries and none for Muster's own work", entries)
	}
	Contains(t, cli("admin", "audit --user anonymous -o csv").OK(t), "id,at,user,", ",anonymous,none,,127.0.0.1,,POST /v1/continue,done,")
	Contains(t, cli("admin", "audit --limit 2").Stderr, "--marker "+entries[1].ID)
	Contains(t, cli("admin", "audit --until 1h -o json").OK(t), "[]")
}
