package sim

import (
	"compress/gzip"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"muster/internal/platform/jsondoc"
)

// ServiceQuirks are the ways in which vendors' BMCs handle HTTP, logins and the list of systems. They have the same source as Quirks.
type ServiceQuirks struct {
	Gzip              bool // a reply is compressed if the client offers that, which changes its ETag (iDRAC)
	RefusesEncoding   bool // a request with Accept-Encoding is answered with 406
	NeedsODataVersion bool

	// DropsReusedConnections closes a connection at its second request, without a reply (iLO).
	DropsReusedConnections bool
	ActsBeforeDropping     bool // and only the reply is lost

	Latency      time.Duration // before each request is acted on; one whose client has left by then is not
	SessionSlots int           // 0 for no limit
	NoLocation   bool          // only the body of a new session says where it is

	// Forbidden is the answer to each request about a system, unless its Status is 0.
	Forbidden Refusal
	// GPUBoard lists a board of GPUs as a system, before the servers (NVIDIA).
	GPUBoard bool
}

const gpuBoardPath = systemsPath + "/GPU_Baseboard"

// front is the shared BMC with quirks.
type front struct {
	ServiceQuirks
	fleet *Fleet
	next  http.Handler
	used  sync.Map // the client addresses of the connections that have had a request
}

// Front returns the shared BMC as a vendor would have made it, for a test to serve.
func (f *Fleet) Front(quirks ServiceQuirks) http.Handler {
	return &front{ServiceQuirks: quirks, fleet: f, next: f.redfish()}
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-r.Context().Done():
		return
	case <-time.After(f.Latency):
	}
	recorded := httptest.NewRecorder()
	_, reused := f.used.LoadOrStore(r.RemoteAddr, true)
	if reused && f.DropsReusedConnections {
		f.used.Delete(r.RemoteAddr)
		// A login that is acted on and never answered leaves a session that no client can end.
		if f.ActsBeforeDropping && r.URL.Path != sessionsPath {
			f.answer(recorded, r)
		}
		panic(http.ErrAbortHandler)
	}
	f.answer(recorded, r)

	maps.Copy(w.Header(), recorded.Header())
	if f.NoLocation && r.URL.Path == sessionsPath {
		w.Header().Del("Location")
	}
	if f.Gzip && recorded.Body.Len() > 0 && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		sendCompressed(w, recorded)
		return
	}
	w.WriteHeader(recorded.Code)
	_, _ = recorded.Body.WriteTo(w) // Only a client that has left can make this fail.
}

func (f *front) answer(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	isLogin := r.Method == http.MethodPost && path == sessionsPath
	switch {
	case f.RefusesEncoding && r.Header.Get("Accept-Encoding") != "":
		Refusal{Status: http.StatusNotAcceptable, MessageID: "Base.1.8.HeaderInvalid"}.send(w)
	case f.NeedsODataVersion && r.Header.Get("OData-Version") != "4.0":
		Refusal{Status: http.StatusPreconditionFailed, MessageID: "Base.1.8.HeaderMissing"}.send(w)
	case isLogin && f.SessionSlots > 0 && f.fleet.OpenSessions() >= f.SessionSlots:
		Refusal{Status: http.StatusServiceUnavailable, MessageID: "Base.1.8.SessionLimitExceeded"}.send(w)
	case f.Forbidden.Status != 0 && strings.HasPrefix(path, systemsPath):
		f.Forbidden.send(w)
	case f.GPUBoard && path == systemsPath:
		members := []jsondoc.Object{link(gpuBoardPath)}
		for _, s := range f.fleet.servers {
			members = append(members, link(s.path()))
		}
		reply(w, http.StatusOK, jsondoc.Object{"Members": members})
	case f.GPUBoard && path == gpuBoardPath:
		reply(w, http.StatusOK, jsondoc.Object{"@odata.id": gpuBoardPath, "PowerState": "On"})
	default:
		f.next.ServeHTTP(w, r)
	}
}

func sendCompressed(w http.ResponseWriter, recorded *httptest.ResponseRecorder) {
	if etag := w.Header().Get("ETag"); etag != "" {
		w.Header().Set("ETag", strings.TrimSuffix(etag, `"`)+`-gzip"`)
	}
	w.Header().Set("Content-Encoding", "gzip")
	w.WriteHeader(recorded.Code)
	compressor := gzip.NewWriter(w)
	defer compressor.Close()
	_, _ = recorded.Body.WriteTo(compressor) // Only a client that has left can make this fail.
}
