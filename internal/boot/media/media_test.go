package media_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/internal/boot/media"
	"muster/internal/boot/ramdisk"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/testenv/boottest"
	"muster/internal/testenv/storetest"
)

const (
	baseURL  = "http://192.0.2.1:5050"
	nodeUUID = "11111111-2222-4333-8444-555555555555"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mediaNode() node.Node {
	return node.Node{
		UUID: nodeUUID, Name: "n1", Driver: "redfish",
		DriverInfo: jsondoc.Object{"redfish_address": "203.0.113.1", "ramdisk_ip": "192.0.2.50/24"},
		Other:      jsondoc.Object{"boot_interface": node.VirtualMedia},
	}.Clone()
}

func TestNodesThatCannotBootAnISO(t *testing.T) {
	dir := boottest.Dir(t, ramdisk.X86_64)
	for want, spoil := range map[string]func(*media.Planner, *node.Node){
		"needs the driver redfish": func(_ *media.Planner, n *node.Node) { n.Driver = "ipmi" },
		"only with UEFI":           func(_ *media.Planner, n *node.Node) { n.Properties["capabilities"] = "boot_mode:bios" },
		"prefix length":            func(_ *media.Planner, n *node.Node) { n.DriverInfo["ramdisk_ip"] = "192.0.2.50" },
		`architecture "ppc64le"`:   func(_ *media.Planner, n *node.Node) { n.Properties["cpu_arch"] = "ppc64le" },
		"build --arch arm64":       func(_ *media.Planner, n *node.Node) { n.Properties["cpu_arch"] = "aarch64" },
		"set boot.media_url":       func(p *media.Planner, _ *node.Node) { p.BaseURL = "" },
		"only this host can reach": func(p *media.Planner, _ *node.Node) { p.BaseURL = "http://127.0.0.1:5050" },
	} {
		planner := media.Planner{BaseURL: baseURL, BootDir: dir}
		n := mediaNode()
		spoil(&planner, &n)
		if _, err := planner.Plan(n, nil); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnISOIsServedWhileItsRunIsOpen(t *testing.T) {
	ctx := t.Context()
	db := storetest.SQLite(t)
	settings := config.Boot{Dir: boottest.Dir(t, ramdisk.ARM64), CallbackURL: "http://a/c,http://b/c?x=1", KernelParams: "quiet"}
	files, err := ramdisk.NewServer(settings)
	must(t, err)
	server := media.Server{Files: files, Store: db, Log: slog.New(slog.DiscardHandler)}

	planner := media.Planner{BaseURL: baseURL, BootDir: settings.Dir}
	planned, err := planner.Plan(mediaNode(), []node.Port{{Address: "52:54:00:00:00:01"}, {Address: "52:54:00:00:00:02", PXEEnabled: true}})
	must(t, err)
	other, err := planner.Plan(mediaNode(), nil)
	must(t, err)
	added, err := db.AddRun(ctx, run.New(nodeUUID, "n1", run.Inspection, run.Starting), run.Run{}, nil)
	must(t, err)
	planned.RunID = added.ID
	must(t, db.AddMedia(ctx, planned))
	fetch := func(method, file string) (string, error) {
		reply := httptest.NewRecorder()
		err := server.Send(reply, httptest.NewRequest(method, "/", nil), file, "203.0.113.1")
		return reply.Body.String(), err
	}
	wantFetches := func(want int) {
		t.Helper()
		if events, err := db.Events(ctx, added.ID); err != nil || len(events) != want {
			t.Errorf("the timeline has %+v, %v; want %d fetches", events, err, want)
		}
	}

	_, err = fetch(http.MethodHead, planned.File)
	must(t, err)
	wantFetches(0)
	for range 2 {
		image, err := fetch(http.MethodGet, planned.File)
		must(t, err)
		for _, want := range []string{
			"arm64 kernel", "BOOTIF=52:54:00:00:00:02 ", "'muster-ip=192.0.2.50/24' 'quiet';",
			"=http://a/c?node_uuid=" + nodeUUID + ",http://b/c?x=1&node_uuid=" + nodeUUID + "'",
		} {
			if !strings.Contains(image, want) {
				t.Errorf("the ISO lacks %q", want)
			}
		}
	}
	wantFetches(1)

	_, _, err = db.Finish(ctx, added.ID, "ended")
	must(t, err)
	for _, file := range []string{planned.File, other.File, "../kernel", "\x00"} {
		if _, err := fetch(http.MethodGet, file); !errors.Is(err, fault.NotFound) || err.Error() != "there is no such ISO" {
			t.Errorf("%q: %v", file, err)
		}
	}
}
