package ramdisk

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"

	"muster/internal/config"
	"muster/internal/fault"
	"muster/internal/node"
)

// File is one of the files that a machine fetches to boot.
type File string

// The files, in the order in which they are fetched.
const (
	Script  File = "boot script"
	Kernel  File = "kernel"
	Ramdisk File = "ramdisk"
)

// Fetched is told of each file that a machine asks for, with the MAC it gives.
type Fetched func(ctx context.Context, mac string, file File)

// Handler serves /boot/inspect.ipxe, /boot/kernel and /boot/ramdisk. The files are
// opened for each request, so they can be replaced while Muster runs.
func Handler(settings config.Boot, fetched Fetched) (http.Handler, error) {
	mux := http.NewServeMux()
	if settings.Kernel == "" {
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "No boot files are served: set boot.kernel and boot.ramdisk.", http.StatusNotFound)
		})
		return mux, nil
	}
	noted := func(file File, serve http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if mac, ok := node.ParseMAC(r.URL.Query().Get("mac")); ok && r.Method == http.MethodGet {
				fetched(r.Context(), mac, file)
			}
			serve(w, r)
		}
	}
	mux.HandleFunc("GET /boot/inspect.ipxe", noted(Script, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, script(settings, r))
	}))
	for _, image := range []struct {
		file File
		path string
	}{{Kernel, settings.Kernel}, {Ramdisk, settings.Ramdisk}} {
		if err := readable(image.path); err != nil {
			return nil, fault.Invalid.Errorf("setting boot.%s: %w; muster ramdisk build makes the file", image.file, err)
		}
		mux.HandleFunc("GET /boot/"+string(image.file), noted(image.file, serveFile(image.path)))
	}
	return mux, nil
}

func readable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("%s is empty or not a file", path)
	}
	return nil
}

func serveFile(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := readable(path); err != nil {
			slog.Error("a boot file cannot be served", "error", err)
			http.Error(w, "The file cannot be read.", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeFile(w, r, path)
	}
}

// In iPXE, netX is the NIC that was opened last, which is the one that got the lease.
// URLs are relative to the script's own, and iPXE would take a colon in one for a scheme's.
// A failed fetch is tried again, as the service may be restarting.
const (
	identifyScript = `#!ipxe
:again
chain --replace inspect.ipxe?mac=${netX/mac:hexhyp} || sleep 5
goto again
`
	bootScript = `#!ipxe
:again
imgfree
kernel --name kernel --timeout 60000 kernel?mac=%[1]s initrd=ramdisk BOOTIF=%[2]s %[3]s || goto failed
initrd --name ramdisk --timeout 60000 ramdisk?mac=%[1]s || goto failed
boot ||
:failed
sleep 5
goto again
`
)

func script(settings config.Boot, r *http.Request) string {
	mac, ok := node.ParseMAC(r.URL.Query().Get("mac"))
	if !ok {
		return identifyScript
	}
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	params := []string{
		"ipa-inspection-callback-url=" + cmp.Or(settings.CallbackURL, scheme+"://"+r.Host+"/v1/continue"),
		"ipa-inspection-collectors=default,logs,pci-devices",
		"ipa-collect-lldp=1",
	}
	return fmt.Sprintf(bootScript, strings.ReplaceAll(mac, ":", "-"), mac, strings.Join(append(params, strings.Fields(settings.KernelParams)...), " "))
}
