package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
)

func TestS14TheItemsOfAYAMLListAreNotSplit(t *testing.T) {
	got, err := config.Load(config.Sources{File: file(t, `
neutron:
  inspection_dhcp_options: ["dns-server=192.0.2.1,192.0.2.2", "text={", mtu=9000]
auth:
  readers:
    - &name Doe, Jane
  admin_roles: [*name]
  reader_roles: a, b
inspection:
  cpu_capabilities: {vmx: "a,b"}
`)})
	if err != nil {
		t.Fatal(err)
	}
	want := [][]string{{"dns-server=192.0.2.1,192.0.2.2", "text={", "mtu=9000"}, {"Doe, Jane"}, {"Doe, Jane"}, {"a", "b"}, {"vmx:a,b"}}
	lists := [][]string{got.Neutron.InspectionDHCPOptions, got.Auth.Readers, got.Auth.AdminRoles, got.Auth.ReaderRoles, got.Inspection.CPUCapabilities}
	if diff := cmp.Diff(want, lists); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestS29AnErrorInTheSettingsRepeatsNoPassword(t *testing.T) {
	mistakes := []config.Sources{
		{Set: []string{"neutron.password hunter2"}},
		{Set: []string{"temporal.address=user:hunter2@temporal.example:7233"}},
		{Set: []string{"boot.callback_url=user:hunter2@muster.example"}},
		{File: file(t, "neutron: {password:hunter2}")},
	}
	for _, password := range []string{"*hunter2", "&hunter2", "!hunter2", "@hunter2", "%hunter2", "`hunter2", "#hunter2", "{hunter2}"} {
		mistakes = append(mistakes, config.Sources{File: file(t, "neutron:\n  password: "+password+"\n")})
	}
	for i, sources := range mistakes {
		if _, err := config.Load(sources); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("mistake %d: got %v, want an error without the password", i, err)
		}
	}
}
