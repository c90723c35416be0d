package inspector_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/importers/inspector"
)

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// convert returns the settings as Muster reads them from the converted file.
func convert(t *testing.T, paths ...string) (config.Config, []string, error) {
	t.Helper()
	settings, err := inspector.Convert(paths...)
	if err != nil {
		t.Fatal(err)
	}
	text, err := settings.YAML()
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Load(config.Sources{File: write(t, string(text))})
	return loaded, settings.Notes, err
}

func equal(t *testing.T, got, want []any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func notesBegin(t *testing.T, notes []string, want ...string) {
	t.Helper()
	for i := range max(len(notes), len(want)) {
		if i >= min(len(notes), len(want)) || !strings.HasPrefix(notes[i], want[i]) || strings.Contains(notes[i], "hunter2") {
			t.Fatalf("the notes are %q, want %q", notes, want)
		}
	}
}

func TestTheOldDefaultsAreSpeltOut(t *testing.T) {
	c, notes, err := convert(t, write(t, "[DEFAULT]\nauth_strategy=noauth\n[ironic]\nendpoint_override=http://192.0.2.1:6385"))
	notesBegin(t, notes)
	equal(t, []any{err, c.API.IntrospectionListen, c.Auth.AllowUnauthenticated, c.Inspection.Timeout, c.Inspection.PowerOnDelay, c.Inspection.AddPorts},
		[]any{nil, "[::]:5050", true, time.Hour, 5 * time.Second, "pxe"})
	equal(t, []any{strings.Join(c.Inspection.Hooks, " "), c.Inspection.OverwriteLinks, *c.Rules.Revert, c.AutoDiscovery.Enabled},
		[]any{"ramdisk_error root_disk_selection scheduler validate_interfaces cpu-capabilities pci_devices", true, false, false})
	equal(t, []any{c.PXEFilter.Driver, c.PXEFilter.Interface, c.PXEFilter.IPVersions}, []any{"iptables", "br-ctlplane", []string{"4"}})
}

func TestASitesSettings(t *testing.T) {
	c, notes, err := convert(t, "testdata/inspector.conf", write(t, "[DEFAULT]\ntimeout = 600"))
	equal(t, []any{err, c.API.IntrospectionListen, c.Inspection.Timeout, c.Inspection.KeepPorts, c.Inspection.DiskPartitioningSpacing, len(c.Inspection.PCIDeviceAlias)},
		[]any{nil, "192.0.2.1:5050", 10 * time.Minute, "present", 0, 2})
	equal(t, []any{c.Auth.Strategy, c.Auth.Password, c.Auth.ProjectName, c.Ironic.URL, c.Ironic.AuthURL, c.Ironic.Password},
		[]any{"keystone", "a#b;c $x", "service", "https://ironic.example:6385", "", "null"})
	equal(t, []any{c.Inspection.Hooks[4:], c.AutoDiscovery.Enabled, c.PXEFilter.Hostsdir},
		[]any{[]string{"capabilities", "pci_devices", "lldp_basic", "local_link_connection"}, true, "/srv/inspector/hosts"})
	notesBegin(t, notes, "the hook site_plugin is left out", "[DEFAULT] transport_url has no counterpart",
		"[keystone_authtoken] memcached_servers has no", "[ironic] max_retries has no", "[dnsmasq_pxe_filter] dnsmasq_start_command has no")
}

func TestWhatIsLeftToDoIsSaid(t *testing.T) {
	_, notes, err := convert(t, write(t, "[DEFAULT]\ntimeout = 0"))
	notesBegin(t, notes, "set ironic.url", "[DEFAULT] timeout is 0", "Muster will not start until this is mended: auth.strategy=keystone needs")
	if err == nil {
		t.Error("the settings load without a login for Keystone")
	}
	if _, err := inspector.Convert(write(t, "[ironic]\npassword hunter2")); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a broken line gave %v", err)
	}
}

func TestF49AnOptionsOlderName(t *testing.T) {
	const ironic = "[ironic]\nendpoint_override = https://ironic.example:6385\n"
	const account = "auth_url = https://keystone.example:5000\npassword = p\n"
	for name, login := range map[string]string{
		"auth_plugin":        "auth_plugin = password\nusername = u\nproject_name = service\n" + account,
		"tenant and user":    "auth_type = password\nuser_name = u\ntenant-name = service\n" + account,
		"the new name wins":  "auth_type = password\nauth_plugin = token\nuser-name = old\nusername = u\nproject_name = service\ntenant_name = old\n" + account,
		"another section":    "auth_section = Login\n[Login]\nauth_plugin = v3password\nusername = u\nproject_name = service\n" + account,
		"before any plugins": "identity_uri = https://keystone.example:5000/\nadmin_user = u\nadmin_password = p\nadmin_tenant_name = service\n",
		"a URL in pieces":    "auth_host = keystone.example\nauth_port = 5000\nadmin_user = u\nadmin_password = p\nadmin_tenant_name = service\n",
	} {
		t.Run(name, func(t *testing.T) {
			c, notes, err := convert(t, write(t, ironic+"[keystone_authtoken]\n"+login))
			notesBegin(t, notes)
			equal(t, []any{err, c.Auth.AuthURL, c.Auth.Username, c.Auth.Password, c.Auth.ProjectName}, []any{nil, "https://keystone.example:5000", "u", "p", "service"})
		})
	}

	first := write(t, ironic+"auth_plugin = http_basic\nusername = first\npassword = p\n")
	c, notes, err := convert(t, first, write(t, "[DEFAULT]\nauth_strategy = noauth\nuse_ssl = true\nssl_cert_file = /c\nssl_key_file = /k\nlogdir = /l\n[ironic]\nuser_name = later"))
	notesBegin(t, notes, "[DEFAULT] logdir has no counterpart: Muster logs to standard error")
	equal(t, []any{err, c.Ironic.Username, c.API.CertFile, c.API.KeyFile}, []any{nil, "later", "/c", "/k"})
}
