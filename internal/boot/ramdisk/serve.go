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

var errNotServed = fault.NotFound.Errorf("no boot files are served; set boot.dir, or boot.kernel and boot.ramdisk")

// Server sends the files that a machine boots. The script expects them side by side, as
// inspect.ipxe, kernel and ramdisk. They are opened for each request, so they can be replaced.
type Server struct {
	settings config.Boot
	dir      Dir
}

// NewServer checks that the files can be read, if any are set.
func NewServer(settings config.Boot) (Server, error) {
	if err := checkImage("boot.kernel", settings.Kernel); err != nil {
		return Server{}, err
	}
	if err := checkImage("boot.ramdisk", settings.Ramdisk); err != nil {
		return Server{}, err
	}
	if settings.Dir == "" {
		return Server{settings: settings}, nil
	}
	dir, err := Open(settings.Dir)
	if err != nil {
		return Server{}, fault.Invalid.Errorf("setting boot.dir: %w", err)
	}
	return Server{settings: settings, dir: dir}, nil
}

// Dir is the boot directory. Without boot.dir it has no files, and its errors say so.
func (s Server) Dir() Dir { return s.dir }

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
	if s.settings.Kernel == "" && s.settings.Dir == "" {
		return errNotServed
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(s.script(r)))
	return nil
}

// Kernel sends the kernel.
func (s Server) Kernel(w http.ResponseWriter, r *http.Request) error {
	return s.sendImage(w, r, Kernel, s.settings.Kernel)
}

// Ramdisk sends the ramdisk.
func (s Server) Ramdisk(w http.ResponseWriter, r *http.Request) error {
	return s.sendImage(w, r, Ramdisk, s.settings.Ramdisk)
}

// sendImage sends the file that a setting names, or else the boot directory's.
func (s Server) sendImage(w http.ResponseWriter, r *http.Request, name File, path string) (err error) {
	if path == "" && s.settings.Dir != "" {
		if path, err = s.dir.Path(archAsked(r), name); err != nil {
			return fault.NotFound.Errorf("there is no %s for %s; muster ramdisk build makes it", name, archAsked(r))
		}
	}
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

// identifyScript asks again with the MAC of netX, the NIC that got the lease, and the architecture.
// A MAC in a URL has dashes, since iPXE would read a colon as the end of a scheme.
const identifyScript = `#!ipxe
:again
chain --replace inspect.ipxe?mac=${netX/mac:hexhyp}&arch=${buildarch} || sleep 5
goto again
`

func (s Server) script(r *http.Request) string {
	mac := Fetcher(r)
	if mac == "" {
		return identifyScript
	}
	query := "?mac=" + strings.ReplaceAll(mac, ":", "-")
	if archAsked(r) == ARM64 {
		query += "&arch=" + string(ARM64)
	}
	entry := s.Entry(r)
	entry.Kernel = "kernel" + query
	entry.Ramdisk = "ramdisk" + query
	entry.BootMAC = mac
	return entry.IPXEScript()
}

// Entry has the settings' callback URL and parameters. By default, the callback is at the address that r came to.
func (s Server) Entry(r *http.Request) Entry {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	return Entry{CallbackURL: cmp.Or(s.settings.CallbackURL, scheme+"://"+r.Host+"/v1/continue"), ExtraParams: s.settings.KernelParams}
}

// archAsked is x86-64 unless the request says arm64. iPXE for BIOS calls itself i386.
func archAsked(r *http.Request) Arch {
	arch, _ := ParseArch(r.URL.Query().Get("arch"))
	return cmp.Or(arch, X86_64)
}
