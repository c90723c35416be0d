package harness

import (
	"net/http"
	"slices"
	"testing"
)

// Dev is a running `muster dev`.
type Dev struct {
	*Process
	Service
	Dir      string
	Temporal string // HOST:PORT
	UI       string
}

// StartDev starts `muster dev` on free ports and an empty directory, with settings as section.key=value.
func StartDev(t testing.TB, settings ...string) *Dev {
	t.Helper()
	return StartDevIn(t, t.TempDir(), Set(settings...)...)
}

// StartDevIn starts `muster dev` on a data directory, with any flags.
func StartDevIn(t testing.TB, dir string, flags ...string) *Dev {
	t.Helper()
	return StartDevOf(t, Muster(t), dir, flags...)
}

// StartDevOf is StartDevIn with a given muster binary.
func StartDevOf(t testing.TB, binary, dir string, flags ...string) *Dev {
	t.Helper()
	introspection := FreeAddress(t)
	baremetal := FreeAddress(t)
	temporal := FreeAddress(t)
	ui := FreeAddress(t)
	addresses := Set(
		"api.introspection_listen="+introspection,
		"api.baremetal_listen="+baremetal,
		"temporal.address="+temporal,
		"temporal.ui_listen="+ui,
	)
	argv := slices.Concat([]string{binary, "dev", "--data", dir}, addresses, flags)
	d := &Dev{
		Process:  Start(t, argv...),
		Service:  Service{T: t, Introspection: "http://" + introspection, Baremetal: "http://" + baremetal},
		Dir:      dir,
		Temporal: temporal,
		UI:       "http://" + ui,
	}
	AwaitReady(t, d.Process, d.Introspection)
	return d
}

// Restart is kill -9 and a new start.
func (d *Dev) Restart() {
	d.T.Helper()
	d.Kill()
	d.Start()
	AwaitReady(d.T, d.Process, d.Introspection)
}

// Set turns settings into flags.
func Set(settings ...string) (flags []string) {
	for _, setting := range settings {
		flags = append(flags, "--set", setting)
	}
	return flags
}

// AwaitReady waits until a process answers /readyz at a URL.
func AwaitReady(t testing.TB, p *Process, url string) {
	t.Helper()
	Eventually(t, url+" to be ready", func() bool {
		if !p.Running() {
			t.Fatalf("it exited:\n%s", p.Output())
		}
		reply, err := Try(http.MethodGet, url+"/readyz", nil)
		return err == nil && reply.Status == http.StatusOK
	})
}
