package media

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	"muster/internal/boot/ramdisk"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Store holds the runs and their ISOs.
type Store interface {
	MediaNamed(ctx context.Context, file string) (run.Media, error)
	Run(ctx context.Context, id string) (run.Run, error)
	MarkFetched(ctx context.Context, runID string, event run.Event) error
}

// Server sends a run's ISO for as long as the run is open.
type Server struct {
	Files ramdisk.Server
	Store Store
	Log   *slog.Logger
}

// fileName keeps what cannot be one of our names from the database.
var fileName = regexp.MustCompile(`^muster-[a-z2-7]{26,64}\.iso$`)

// errNoSuchISO is the one answer for a wrong name and for a run that has ended.
var errNoSuchISO = fault.NotFound.Errorf("there is no such ISO")

// Send answers a GET or a HEAD for the ISO with this file name. from is the caller's address, for the timeline.
func (s Server) Send(w http.ResponseWriter, r *http.Request, file, from string) error {
	ctx := r.Context()
	m, current, err := s.find(ctx, file)
	if err != nil {
		return err
	}
	entry := s.Files.Entry(r)
	entry.BootMAC = m.BootMAC
	entry.CallbackURL = naming(current.NodeUUID, entry.CallbackURL)
	entry.ExtraParams = m.AddressParams + " " + entry.ExtraParams
	dir := s.Files.Dir()
	image, err := dir.OpenISO(chooseArch(dir, m.Arch), entry)
	if err != nil {
		// The cause names this host's paths, and the caller has no credentials.
		s.Log.Error("an ISO cannot be served", "node", current.Label(), "run", current.ID, "error", err)
		return fault.Unavailable.Errorf("the ISO cannot be served; the service's log has the cause")
	}
	defer image.Close()
	if !m.Fetched && r.Method == http.MethodGet {
		fetched := run.Event{Step: run.StepFetchMedia, Message: from + " began to read the ISO"}
		if err := s.Store.MarkFetched(ctx, m.RunID, fetched); err != nil {
			s.Log.Warn("a fetch is missing from the timeline", "run", m.RunID, "error", err)
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	image.ServeHTTP(w, r)
	return nil
}

func (s Server) find(ctx context.Context, file string) (run.Media, run.Run, error) {
	if !fileName.MatchString(file) {
		return run.Media{}, run.Run{}, errNoSuchISO
	}
	var current run.Run
	m, err := s.Store.MediaNamed(ctx, file)
	if err == nil {
		current, err = s.Store.Run(ctx, m.RunID)
	}
	if errors.Is(err, fault.NotFound) || err == nil && !current.Open() {
		err = errNoSuchISO
	}
	return m, current, err
}

// naming adds the node's UUID to each callback URL in a list, so that a node without ports is recognised too.
func naming(nodeUUID, callbackURLs string) string {
	urls := strings.Split(callbackURLs, ",")
	for i, url := range urls {
		separator := "?"
		if strings.Contains(url, "?") {
			separator = "&"
		}
		urls[i] = url + separator + "node_uuid=" + nodeUUID
	}
	return strings.Join(urls, ",")
}
