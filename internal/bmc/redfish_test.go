package bmc_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"muster/internal/bmc"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

func simulate(t *testing.T, count int) (*sim.Fleet, *sim.Server) {
	t.Helper()
	fleet, err := sim.Start(sim.Options{Count: count, BootTime: time.Hour})
	must(t, err)
	t.Cleanup(fleet.Close)
	return fleet, fleet.Servers()[0]
}

// quirky puts an HTTPS front before the simulated BMC. The quirk answers the requests it wants to.
func quirky(t *testing.T, quirk func(http.ResponseWriter, *http.Request) bool) (node.Node, *httptest.Server) {
	t.Helper()
	fleet, server := simulate(t, 1)
	target, err := url.Parse(fleet.URL())
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if quirk == nil || !quirk(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)
	return with(server.Node(), jsondoc.Object{"redfish_address": front.URL, "redfish_verify_ca": false}), front
}

func TestRedfishWithEachKindOfLogin(t *testing.T) {
	for _, auth := range []string{"auto", "session", "basic"} {
		t.Run(auth, func(t *testing.T) {
			fleet, server := simulate(t, 1)
			n := with(server.Node(), jsondoc.Object{"redfish_auth_type": auth, "redfish_system_id": nil})
			exercise(t, n)
			if ons, open := len(server.PowerOnTimes()), fleet.OpenSessions(); ons != 2 || open != 0 {
				t.Errorf("%d power-ons and %d open sessions, want 2 and 0", ons, open)
			}
			err := readPower(t, patient, with(n, jsondoc.Object{"redfish_password": "wrong-secret"}))
			wantFault(t, err, fault.Unauthorized, "refused the user name or password; check redfish_username and redfish_password")
		})
	}
}

func TestRedfishSystemID(t *testing.T) {
	fleet, server := simulate(t, 2)
	system := func(id any) node.Node { return with(server.Node(), jsondoc.Object{"redfish_system_id": id}) }
	must(t, readPower(t, patient, system("sim-002")))
	must(t, readPower(t, patient, with(system(nil), jsondoc.Object{"redfish_address": fleet.URL() + "/redfish/v1/Systems/sim-002"})))
	wantFault(t, readPower(t, patient, system("sim-003")), fault.Invalid, "has no system")

	before := fleet.OpenSessions()
	wantFault(t, readPower(t, patient, system(nil)), fault.Invalid, "manages 2 systems")
	if fleet.OpenSessions() != before {
		t.Error("a failed Connect left its session open")
	}
}

func TestRedfishSlowPower(t *testing.T) {
	_, server := simulate(t, 1)
	server.SetPowerDelay(300 * time.Millisecond)
	conn, err := connect(t, patient, server.Node())
	must(t, err)
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
	if server.Power() != node.PowerOn {
		t.Error("EnsurePower returned while the machine was still powering on")
	}

	server.SetPowerDelay(time.Hour)
	settings := patient
	settings.PowerTimeout = hasty.PowerTimeout
	conn, err = connect(t, settings, server.Node())
	must(t, err)
	wantFault(t, conn.EnsurePower(t.Context(), node.PowerOff), fault.Unavailable, "bmc.power_timeout")
}

func TestACancelledPowerOnCannotLandAfterThePowerOff(t *testing.T) {
	const lag = 300 * time.Millisecond
	for name, replyAfter := range map[string]time.Duration{"the BMC answers late": lag, "the BMC answers and then acts": 0} {
		t.Run(name, func(t *testing.T) {
			ctx, abort := context.WithCancel(t.Context())
			defer abort()
			var on atomic.Bool
			landed := make(chan struct{})
			n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
				switch body, _ := io.ReadAll(r.Body); {
				case strings.Contains(string(body), `"On"`):
					abort()
					time.AfterFunc(lag, func() { on.Store(true); close(landed) })
					time.Sleep(replyAfter)
				case strings.Contains(string(body), `"ForceOff"`):
					on.Store(false)
				case strings.HasSuffix(r.URL.Path, "/sim-001"):
					fmt.Fprintf(w, `{"@odata.id": %q, "PowerState": %q, "Actions": {"#ComputerSystem.Reset": {"target": "/reset"}}}`,
						r.URL.Path, map[bool]string{true: "On", false: "Off"}[on.Load()])
				default:
					return false
				}
				return true
			})
			conn, err := connect(t, patient, with(n, jsondoc.Object{"redfish_auth_type": "basic"}))
			must(t, err)
			must(t, conn.EnsurePower(ctx, node.PowerOn))
			must(t, conn.EnsurePower(t.Context(), node.PowerOff))
			if <-landed; on.Load() {
				t.Error("the machine was left on")
			}
		})
	}
}

func TestAPowerOnThatShowsCanBeCancelled(t *testing.T) {
	_, server := simulate(t, 1)
	server.SetPowerDelay(time.Hour)
	conn, err := connect(t, patient, server.Node())
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(200*time.Millisecond, cancel)
	if err := conn.EnsurePower(ctx, node.PowerOn); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestRedfishSilence(t *testing.T) {
	_, server := simulate(t, 1)
	server.SetSilent(true)
	wantFault(t, readPower(t, hasty, server.Node()), fault.Unavailable, "did not answer")

	conn, err := connect(t, patient, server.Node())
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if err := conn.EnsurePower(ctx, node.PowerOn); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestRedfishRefusesBootDevice(t *testing.T) {
	_, server := simulate(t, 1)
	server.SetRefuseBootDevice(true)
	conn, err := connect(t, patient, server.Node())
	must(t, err)
	wantFault(t, conn.SetBootDevice(t.Context(), bmc.PXE, false), fault.Invalid, "boot order is locked")
}

func TestRedfishCertificates(t *testing.T) {
	n, front := quirky(t, nil)
	dir := t.TempDir()
	file := filepath.Join(dir, "ca.pem")
	verify := func(ca any) error { return readPower(t, patient, with(n, jsondoc.Object{"redfish_verify_ca": ca})) }

	wantFault(t, verify(nil), fault.Invalid, "is not trusted")
	wantFault(t, verify(file), fault.Invalid, "no PEM certificate")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	must(t, errors.Join(verify(file), verify(dir), verify("False")))
}

func TestRedfishWithoutSessions(t *testing.T) {
	n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/redfish/v1/" {
			_, _ = io.WriteString(w, `{"Systems": {"@odata.id": "/redfish/v1/Systems"}}`)
		}
		return r.URL.Path == "/redfish/v1/"
	})
	must(t, readPower(t, patient, n))
	wantFault(t, readPower(t, patient, with(n, jsondoc.Object{"redfish_auth_type": "session"})), fault.Invalid, "offers no sessions")
}

func TestRedfishOddReplies(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	for name, c := range map[string]struct {
		status int
		kind   fault.Kind
		text   string
	}{
		"busy":        {http.StatusServiceUnavailable, fault.Unavailable, "HTTP 503"},
		"read only":   {http.StatusForbidden, fault.Unauthorized, "role"},
		"not Redfish": {http.StatusOK, fault.Invalid, "is not Redfish"},
		"redirect":    {http.StatusFound, fault.Invalid, "redirects"},
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.Contains(r.URL.Path, "/Systems/") {
					return false
				}
				w.Header().Set("Location", elsewhere.URL)
				http.Error(w, "<p>you sent "+sim.Password, c.status)
				return true
			})
			wantFault(t, readPower(t, patient, n), c.kind, c.text)
		})
	}
}

func TestRedfishLogsOutOnceTheBMCIsNoLongerBusy(t *testing.T) {
	const refusals = 2
	var logouts atomic.Int32
	n, _ := quirky(t, func(w http.ResponseWriter, r *http.Request) bool {
		isBusy := r.Method == http.MethodDelete && logouts.Add(1) <= refusals
		if isBusy {
			answer(http.StatusBadRequest, `{"error": {"@Message.ExtendedInfo": {"MessageId": "IDRAC.2.8.SYS518"}}}`)(w, r)
		}
		return isBusy
	})
	settings := patient
	settings.BusyTimeout = time.Minute
	conn, err := connect(t, settings, n)
	must(t, err)
	conn.Close()
	if got := logouts.Load(); got != refusals+1 {
		t.Errorf("%d logouts were sent, and the BMC refuses the first %d", got, refusals)
	}
}
