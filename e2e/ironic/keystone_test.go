package ironic_test

import (
	"fmt"
	"net/http"
	"testing"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
)

// TestKeystone has Keystone guard both Muster and an Ironic, to which Muster logs in by clouds.yaml.
func TestKeystone(t *testing.T) {
	t.Parallel()
	keystone := peer.StartKeystone(t)
	ironic := peer.StartIronic(t, peer.Options{IronicConf: fmt.Sprintf(`
[DEFAULT]
auth_strategy = keystone
[keystone_authtoken]
www_authenticate_uri = %[1]s
auth_url = %[1]s
auth_type = password
username = service
password = %[2]s
project_name = service
user_domain_id = default
project_domain_id = default
[oslo_policy]
enforce_scope = true
enforce_new_defaults = true
`, keystone.URL, peer.Password)})
	clouds := WriteFile(t, "clouds.yaml", fmt.Sprintf(
		"clouds: {site: {auth: {auth_url: %q, username: admin, password: %s, user_domain_name: Default, system_scope: all}}}", keystone.URL, peer.Password))
	d := StartDev(t, "auth.strategy=keystone", "auth.auth_url="+keystone.URL, "auth.username=service", "auth.password="+peer.Password, "auth.project_name=service",
		"ironic.url="+ironic.URL, "ironic.cloud=site", "ironic.clouds_file="+clouds)
	call := func(status int, method, path, token string) Reply {
		t.Helper()
		return Expect(t, status, method, d.Introspection+path, nil, "X-Auth-Token: "+token)
	}
	admin, reader := keystone.Token(t, "admin", ""), keystone.Token(t, "reader", "")

	Expect(t, http.StatusCreated, http.MethodPost, ironic.URL+"/v1/nodes", object{"driver": "fake-hardware", "name": "guarded"},
		"X-Auth-Token: "+admin, "X-OpenStack-Ironic-API-Version: 1.82", "Content-Type: application/json")
	Contains(t, Run(t, []string{"MUSTER_URL=" + d.Introspection, "MUSTER_TOKEN=" + reader}, Muster(t), "node", "list").OK(t), "guarded")

	const statuses, rules = "/v1/introspection", "/v1/rules"
	for _, c := range []struct {
		token           string
		statuses, rules int
	}{
		{admin, http.StatusOK, http.StatusOK},
		{keystone.Token(t, "service", "service"), http.StatusOK, http.StatusOK},
		{reader, http.StatusOK, http.StatusForbidden},
		{keystone.Token(t, "reader", "demo"), http.StatusForbidden, http.StatusForbidden},
		{"", http.StatusUnauthorized, http.StatusUnauthorized},
		{"notused", http.StatusUnauthorized, http.StatusUnauthorized},
	} {
		call(c.statuses, http.MethodGet, statuses, c.token)
		call(c.rules, http.MethodGet, rules, c.token)
	}
	call(http.StatusForbidden, http.MethodPost, statuses+"/guarded", reader)
	call(http.StatusAccepted, http.MethodPost, statuses+"/guarded", admin)
	Contains(t, call(http.StatusUnauthorized, http.MethodGet, statuses, "").Header.Get("WWW-Authenticate"), "Keystone", keystone.URL)

	testFollowingAsAReader(t, ironic, keystone)

	unseen := keystone.Token(t, "admin", "")
	keystone.Stop()
	call(http.StatusServiceUnavailable, http.MethodGet, statuses, unseen)
	call(http.StatusUnauthorized, http.MethodGet, statuses, "")
	call(http.StatusOK, http.MethodGet, "/", unseen)

	keystone.Start("--token-seconds", "5")
	call(http.StatusOK, http.MethodGet, statuses, unseen)
	cached, neverSent := keystone.Token(t, "admin", ""), keystone.Token(t, "admin", "")
	call(http.StatusOK, http.MethodGet, statuses, cached)
	Eventually(t, "the tokens to expire", func() bool {
		reply, _ := Try(http.MethodGet, keystone.URL+"/auth/tokens", nil, "X-Auth-Token: "+admin, "X-Subject-Token: "+neverSent)
		return reply.Status == http.StatusNotFound
	})
	call(http.StatusUnauthorized, http.MethodGet, statuses, cached)
	call(http.StatusUnauthorized, http.MethodGet, statuses, neverSent)
}
