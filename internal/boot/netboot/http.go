package netboot

import (
	"errors"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	httpPrefix = "/netboot/"
	// maxConnections bounds the HTTP connections at once. Further ones wait in the kernel.
	maxConnections = 2048
	// HeaderTimeout is how long a connection may hold its place without asking for anything.
	HeaderTimeout = 30 * time.Second
)

// Listener is the HTTP port on the provisioning network.
func (s *Server) Listener() net.Listener {
	return yieldingListener{netutil.LimitListener(s.ports.http, maxConnections)}
}

// yieldingListener's connections let other goroutines run after each write. On a fast network hundreds of downloads
// would otherwise each keep the CPU for milliseconds, and DHCP and the renewal of the lease would wait behind them all.
type yieldingListener struct{ net.Listener }

func (l yieldingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return yieldingConn{conn}, nil
}

type yieldingConn struct{ net.Conn }

func (c yieldingConn) Write(p []byte) (int, error) {
	defer runtime.Gosched()
	return c.Conn.Write(p)
}

// Handler serves what firmware fetches by UEFI HTTP boot, and passes other requests on.
func (s *Server) Handler(others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isOurs := strings.CutPrefix(r.URL.Path, httpPrefix)
		if !isOurs || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
			others.ServeHTTP(w, r)
			return
		}
		s.sendByHTTP(w, r, name)
	})
}

func (s *Server) sendByHTTP(w http.ResponseWriter, r *http.Request, name string) {
	file, err := s.files.open(name)
	if err != nil {
		if !errors.Is(err, errNoSuchFile) {
			s.warnings.log("a boot file cannot be sent", "error", err)
		}
		http.NotFound(w, r)
		return
	}
	defer file.close()
	// Firmware goes by the type to tell a program from a disc.
	w.Header().Set("Content-Type", "application/efi")
	if strings.HasSuffix(name, ".iso") {
		w.Header().Set("Content-Type", "application/vnd.efi-iso")
	}
	http.ServeContent(w, r, "", time.Time{}, file.ReadSeeker)
	if r.Method == http.MethodGet {
		s.recorder.addStep(file.mac, file.fetched("HTTP"))
	}
}
