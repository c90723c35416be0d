package ramdisk

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

var errNotServed = fault.NotFound.Errorf("no boot files are served; set boot.kernel and boot.ramdisk")

// Server sends the files that a machine boots. The script expects them side by side, as
// inspect.ipxe, kernel and ramdisk. They are opened for each request, so they can be replaced.
type Server struct{ settings config.Boot }

// NewServer checks that the files can be read, if any are set.
func NewServer(settings config.Boot) (Server, error) {
	if err := checkImage("boot.kernel", settings.Kernel); err != nil {
		return Server{}, err
	}
	if err := checkImage("boot.ramdisk", settings.Ramdisk); err != nil {
		return Server{}, err
	}
	return Server{settings: settings}, nil
}

func checkImage(setting, path string) error {
	if path == "" {
		return nil
	}
	file, err := openImage(path)
	if err != nil {
		return fault.Invalid.Errorf("setting %s: %w; muster ramdisk build makes the file", setting, err)
	}
	file.Close()
	return nil
}

// Fetcher returns the MAC of the machine that fetches a boot file, as its request gives it, or "".
func Fetcher(r *http.Request) string {
	mac, _ := node.ParseMAC(r.URL.Query().Get("mac"))
	return mac
}

// Script sends the iPXE script.
func (s Server) Script(w http.ResponseWriter, r *http.Request) error {
	if s.settings.Kernel == "" {
		return errNotServed
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(script(s.settings, r)))
	return nil
}

// Kernel sends the kernel.
func (s Server) Kernel(w http.ResponseWriter, r *http.Request) error {
	return sendImage(w, r, s.settings.Kernel)
}

// Ramdisk sends the ramdisk.
func (s Server) Ramdisk(w http.ResponseWriter, r *http.Request) error {
	return sendImage(w, r, s.settings.Ramdisk)
}

func sendImage(w http.ResponseWriter, r *http.Request, path string) error {
	file, err := openImage(path)
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func openImage(path string) (*os.File, error) {
	if path == "" {
		return nil, errNotServed
	}
	if stat, err := os.Stat(path); err == nil && (!stat.Mode().IsRegular() || stat.Size() == 0) {
		return nil, fmt.Errorf("%s is empty or not a file", path)
	}
	return os.Open(path)
}

// In iPXE, netX is the NIC that was opened last, which is the one that got the lease.
// URLs are relative to the script's own. MACs in them have dashes, since iPXE would read a colon as the end of a scheme.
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
	mac := Fetcher(r)
	if mac == "" {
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
	params = append(params, strings.Fields(settings.KernelParams)...)
	dashedMAC := strings.ReplaceAll(mac, ":", "-")
	return fmt.Sprintf(bootScript, dashedMAC, mac, strings.Join(params, " "))
}
