package inspection

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Callback is a ramdisk's request.
type Callback struct {
	Body     []byte
	NodeUUID string // if the ramdisk was told which node it is
	From     string
}

// ErrRefused is all that an anonymous caller learns of a failed lookup.
var ErrRefused = fault.NotFound.Errorf("no inspection is waiting for this report; the operator can see why with `muster refused`")

var refusedReports = promauto.NewCounter(prometheus.CounterOpts{
	Name: "muster_refused_reports_total", Help: "Ramdisk reports that no run took.",
})

// arrival is a report on its way in.
type arrival struct {
	report *inventory.Report
	stored run.Report
	clues  clues
	from   string
}

// Report stores a ramdisk's report with the run that waits for it, and returns the
// node's UUID. Processing follows. A repeat gets the same answer and changes nothing.
func (s *Service) Report(ctx context.Context, callback Callback) (string, error) {
	a, err := readCallback(callback)
	if err != nil {
		s.remember(ctx, a, &refusal{reason: err.Error()})
		return "", err
	}
	r, err := s.Store.RunWithReport(ctx, a.stored.Digest)
	if errors.Is(err, fault.NotFound) {
		r, err = s.place(ctx, a)
	}
	var refused *refusal
	if errors.As(err, &refused) {
		// Its twin may have been accepted, and even processed, since we first looked.
		if twin, err := s.Store.RunWithReport(ctx, a.stored.Digest); err == nil {
			return twin.NodeUUID, nil
		}
		s.remember(ctx, a, refused)
		return "", ErrRefused
	}
	return r.NodeUUID, err
}

func readCallback(callback Callback) (a arrival, err error) {
	a.from = callback.From
	if a.report, a.stored, err = readReport(callback.Body, callback.NodeUUID); err != nil {
		return a, err
	}
	nodeUUID, ok := node.ParseUUID(callback.NodeUUID)
	if !ok && callback.NodeUUID != "" {
		return a, fault.Invalid.Errorf("node_uuid is not a UUID")
	}
	a.clues = cluesOf(a.report, nodeUUID)
	if nodeUUID == "" && len(a.clues.macs)+len(a.clues.bmcs) == 0 {
		return a, fault.Invalid.Errorf("the report has no valid MAC, BMC address or node_uuid to find a node by")
	}
	return a, nil
}

func readReport(body []byte, nodeUUID string) (*inventory.Report, run.Report, error) {
	rest, logs, err := inventory.SplitLogs(body)
	if err != nil {
		return nil, run.Report{}, err
	}
	report, err := inventory.Parse(rest)
	// Two machines whose ramdisks failed alike differ only in the UUID they were given.
	digest := sha256.New()
	digest.Write([]byte(nodeUUID))
	digest.Write(body)
	return report, run.Report{Digest: hex.EncodeToString(digest.Sum(nil)), Body: rest, Logs: logs}, err
}

func (a arrival) event() run.Event {
	return run.Event{Step: "report", Message: fmt.Sprintf("report received from %s (%d KiB)", a.from, (len(a.stored.Body)+1023)/1024)}
}

// place gives a new report to its run, or begins one for it.
func (s *Service) place(ctx context.Context, a arrival) (run.Run, error) {
	found, err := s.lookup(ctx, a.clues)
	if err != nil {
		return run.Run{}, err
	}
	if found.uuid == "" {
		return s.discover(ctx, a)
	}
	r, err := s.Store.LatestRun(ctx, found.uuid)
	switch {
	case errors.Is(err, fault.NotFound), err == nil && !r.Open():
		return s.unasked(ctx, a, found, r)
	case err != nil:
		return r, err
	}
	if err := s.checkStillInspectable(ctx, r, found); err != nil {
		return r, err
	}
	r, won, err := s.Store.AcceptReport(ctx, r.ID, a.stored, a.event())
	switch {
	case err != nil:
		return r, err
	case won:
		s.Courier.Send(r.ID)
		return r, nil
	case r.Outcome == run.Superseded:
		return s.place(ctx, a)
	case r.Outcome == run.Reported:
		return r, refuse([]suspect{found}, "node %s already has a different report", found.label)
	}
	return r, refuse([]suspect{found}, "the inspection of node %s had already ended: %s", found.label, r.Outcome)
}

// checkStillInspectable ends the run of a node that has gone into service. With Ironic
// that would cost a call, so processing finds it out instead.
func (s *Service) checkStillInspectable(ctx context.Context, r run.Run, found suspect) error {
	if !s.ownsNodes() || r.Outcome != run.Undecided {
		return nil
	}
	n, err := s.Registry.Node(ctx, r.NodeUUID)
	if err != nil {
		return err
	}
	problem := MayProcess(n, r, s.Config.Inspection.PermitActive)
	if problem == nil {
		return nil
	}
	if _, err := s.Store.Decide(ctx, r.ID, run.Failed, problem.Error()); err != nil {
		return err
	}
	s.Courier.Send(r.ID)
	return refuse([]suspect{found}, "%s", problem)
}

// MayProcess reports whether a run's report may change a node in its present state.
func MayProcess(n node.Node, r run.Run, permitActive bool) error {
	if n.ProvisionState.Inspectable() || r.Kind == run.Reapply || permitActive && n.ProvisionState.InService() {
		return nil
	}
	return NotInspectable(n)
}

// NotInspectable is the error for a node that left the inspectable states during a run.
func NotInspectable(n node.Node) error {
	return fault.Conflict.Errorf("node %s is now %q, so it is left as it is", n.Label(), n.ProvisionState)
}

// maxUnaskedPerHour bounds what anonymous callers can store. An agent that runs as a daemon sends 12.
const maxUnaskedPerHour = 60

// unasked handles the report of a known node that is not being inspected.
func (s *Service) unasked(ctx context.Context, a arrival, found suspect, last run.Run) (run.Run, error) {
	near := []suspect{found}
	idle := refuse(near, "node %s is not being inspected", found.label)
	if last.ID != "" {
		idle.reason += fmt.Sprintf("; its last run ended at %s (%s)", last.FinishedAt.Time().Format(time.RFC3339), last.Outcome)
	}
	if !s.Config.Inspection.PermitActive {
		return last, idle
	}
	n, err := s.Registry.Node(ctx, found.uuid)
	if errors.Is(err, fault.NotFound) || err == nil && !n.ProvisionState.InService() {
		return last, idle
	}
	if err != nil {
		return last, err
	}
	recent, err := s.Store.CountRunsSince(ctx, n.UUID, run.Now().Add(-time.Hour))
	if err != nil {
		return last, err
	}
	if recent >= maxUnaskedPerHour {
		return last, refuse(near, "node %s has sent %d reports within the hour", found.label, recent)
	}
	r, err := s.addReported(ctx, newRun(n, run.InService, run.Processing), nil, a.event(), func(tx *store.Store, r *run.Run) error {
		return tx.AddReport(ctx, r, a.stored)
	})
	if errors.Is(err, fault.Conflict) {
		err = refuse(near, "%s", err)
	}
	return r, err
}

// addReported begins a run that has its report from the outset. Attach gives it the report.
func (s *Service) addReported(ctx context.Context, wanted run.Run, keys []run.LookupKey, event run.Event, attach func(*store.Store, *run.Run) error) (r run.Run, err error) {
	err = s.Store.Atomically(ctx, func(tx *store.Store) error {
		r = wanted
		last, err := tx.LockLatestRun(ctx, r.NodeUUID)
		if err != nil {
			return err
		}
		if s.ownsNodes() && r.Kind != run.Discovery { // a deletion must see the run, or we the deletion
			if _, err := tx.LockNode(ctx, r.NodeUUID); err != nil {
				return err
			}
		}
		if isOpen(last) {
			return fault.Conflict.Errorf("node %s has an inspection in state %s; try again when it has ended", r.Label(), last.State)
		}
		r.StartedAt = max(run.Now(), last.StartedAt+1)
		if err := attach(tx, &r); err != nil {
			return err
		}
		if r, err = tx.AddRun(ctx, r, last, keys); err != nil {
			return err
		}
		return tx.Record(ctx, r.ID, event)
	})
	if err == nil {
		s.Courier.Send(r.ID)
	}
	return r, err
}

// remember keeps a refusal for the operator. Failing to do so changes nothing for the caller.
func (s *Service) remember(ctx context.Context, a arrival, r *refusal) {
	const maxValues, maxText = 16, 1024
	clip := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }
	entry := run.Refusal{
		Reason: clip(r.reason), From: a.from,
		MACs:         append([]string{}, a.clues.macs[:min(len(a.clues.macs), maxValues)]...),
		BMCAddresses: append([]string{}, a.clues.bmcs...),
		Nodes:        append([]string{}, r.nodes[:min(len(r.nodes), maxValues)]...),
	}
	if a.report != nil {
		entry.Serial = clip(a.report.Inventory.SystemVendor.SerialNumber)
	}
	refusedReports.Inc()
	s.Log.Warn("report refused", "reason", entry.Reason, "from", a.from, "macs", entry.MACs)
	if err := s.Store.AddRefusal(ctx, entry, s.Config.Inspection.RefusedToKeep); err != nil {
		s.Log.Error("could not store a refusal", "error", err)
	}
}
