package inspection

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/lookup"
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

// incoming is a callback that has been read.
type incoming struct {
	parsed *inventory.Report
	stored run.Report
	ids    lookup.Identifiers
	from   string
}

// Receipt is the answer to a callback.
type Receipt struct {
	NodeUUID string
	// Tests is set if the report was not kept, and the ramdisk is to test the machine and report again.
	Tests *health.Order
}

// receiptOf takes the results of a method that returns the run which holds a report.
func receiptOf(holder run.Run, err error) (Receipt, error) {
	return Receipt{NodeUUID: holder.NodeUUID}, err
}

// Report stores a ramdisk's report with the run that waits for it. Processing follows.
// A repeat gets the same answer and changes nothing.
func (s *Service) Report(ctx context.Context, callback Callback) (Receipt, error) {
	ctx = store.Urgently(ctx) // A ramdisk gives up on a slow answer, and the runs' own work can wait.
	in, err := readCallback(callback)
	if in.isProgress() {
		return s.noteProgress(ctx, in.parsed.Extras["test_progress"])
	}
	if err != nil {
		s.recordRefusal(ctx, in, &lookup.Refusal{Reason: err.Error()})
		return Receipt{}, err
	}
	receipt, err := s.accept(ctx, in)
	refusal, refused := errors.AsType[*lookup.Refusal](err)
	if !refused {
		return receipt, err
	}
	// A repeat gets the first reply even so. It may have been accepted since we looked.
	if holder, err := s.Store.RunWithReport(ctx, in.stored.Digest); err == nil {
		return receiptOf(holder, nil)
	}
	s.recordRefusal(ctx, in, refusal)
	return Receipt{}, ErrRefused
}

// readCallback returns as much as it could read even with an error, for the record of the refusal.
func readCallback(callback Callback) (in incoming, err error) {
	in.from = callback.From
	in.parsed, in.stored, err = readReport(callback.Body, callback.NodeUUID)
	if err != nil {
		return in, err
	}
	nodeUUID, isUUID := node.ParseUUID(callback.NodeUUID)
	if !isUUID && callback.NodeUUID != "" {
		return in, fault.Invalid.Errorf("node_uuid is not a UUID")
	}
	in.ids = lookup.IdentifiersOf(in.parsed, nodeUUID)
	if in.ids.Empty() {
		return in, fault.Invalid.Errorf("the report has no valid MAC, BMC address or node_uuid to find a node by")
	}
	return in, nil
}

func readReport(body []byte, nodeUUID string) (*inventory.Report, run.Report, error) {
	withoutLogs, logs, err := inventory.SplitLogs(body)
	if err != nil {
		return nil, run.Report{}, err
	}
	parsed, err := inventory.Parse(withoutLogs)
	if err != nil {
		return nil, run.Report{}, err
	}
	// Two machines whose ramdisks failed alike differ only in the UUID they were given.
	digest := sha256.New()
	digest.Write([]byte(nodeUUID))
	digest.Write(body)
	return parsed, run.Report{Digest: hex.EncodeToString(digest.Sum(nil)), Body: withoutLogs, Logs: logs}, nil
}

func (in incoming) isProgress() bool {
	return in.parsed != nil && in.parsed.RawInventory == nil && in.parsed.Extras["test_progress"] != nil
}

func (in incoming) event() run.Event {
	kib := (len(in.stored.Body) + 1023) / 1024
	return run.Event{Step: "report", Message: fmt.Sprintf("report received from %s (%d KiB)", in.from, kib)}
}

// accept finds the report's node, and gives the report to its run unless it is a repeat.
func (s *Service) accept(ctx context.Context, in incoming) (Receipt, error) {
	match, err := s.finder().Find(ctx, in.ids)
	if err != nil {
		return Receipt{}, err
	}
	if match.UUID == "" {
		return receiptOf(s.acceptUnknown(ctx, in))
	}
	latest, err := s.Store.LatestRun(ctx, match.UUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return Receipt{}, err
	}
	// The same bytes in another node's run are no repeat: the machine's ports have been moved to this one.
	if latest.ReportDigest == in.stored.Digest {
		return receiptOf(latest, nil)
	}
	return s.acceptNew(ctx, in, match, latest)
}

// acceptUnknown discovers a machine that no node matches, unless its report is a repeat.
func (s *Service) acceptUnknown(ctx context.Context, in incoming) (run.Run, error) {
	holder, err := s.Store.RunWithReport(ctx, in.stored.Digest)
	if err == nil && !holder.Open() {
		_, err = s.Registry.Node(ctx, holder.NodeUUID) // It is no repeat if that node has been deleted since.
	}
	if errors.Is(err, fault.NotFound) {
		return s.discover(ctx, in)
	}
	return holder, err
}

// acceptNew gives a report that is no repeat to its node's latest run, or begins one for it.
func (s *Service) acceptNew(ctx context.Context, in incoming, match lookup.Match, latest run.Run) (Receipt, error) {
	if isOpen(latest) && latest.Kind == run.OutOfBand {
		return Receipt{}, refuseFor(match, "the inspection of node %s only reads its BMC, and waits for no report", match.Label)
	}
	if !isOpen(latest) {
		return receiptOf(s.acceptUnasked(ctx, in, match, latest))
	}
	if err := s.failIfInService(ctx, latest, match); err != nil {
		return Receipt{}, err
	}
	order, err := s.orderTests(ctx, latest, in, match)
	if err != nil || order != nil {
		return Receipt{NodeUUID: latest.NodeUUID, Tests: order}, err
	}
	latest, accepted, err := s.Store.AcceptReport(ctx, latest.ID, in.stored, in.event())
	switch {
	case err != nil:
		return Receipt{}, err
	case accepted:
		s.Outbox.SendRun(latest.ID)
		return receiptOf(latest, nil)
	case latest.Outcome == run.Superseded:
		return s.accept(ctx, in) // A newer run began since we looked.
	case latest.Outcome == run.Reported:
		return Receipt{}, refuseFor(match, "node %s already has a different report", match.Label)
	}
	return Receipt{}, refuseFor(match, "the inspection of node %s had already ended: %s", match.Label, latest.Outcome)
}

// failIfInService ends the run of a node that has gone into service, and refuses its report.
// Where reading the node would cost a call to the registry, processing finds that out instead.
func (s *Service) failIfInService(ctx context.Context, open run.Run, match lookup.Match) error {
	if open.Decided() {
		return nil
	}
	n, isLocal, err := s.Registry.LocalNode(ctx, open.NodeUUID)
	if err != nil {
		return err
	}
	if !isLocal {
		return nil
	}
	problem := n.CheckProcessable(open, s.Config.Inspection.PermitActive)
	if problem == nil {
		return nil
	}
	return s.failRun(ctx, open, match, problem.Error())
}

// failRun ends a run because of its report, and returns the refusal of that report.
func (s *Service) failRun(ctx context.Context, open run.Run, match lookup.Match, reason string) error {
	if _, err := s.Store.Decide(ctx, open.ID, run.Failed, reason); err != nil {
		return err
	}
	s.Outbox.SendRun(open.ID)
	return refuseFor(match, "%s", reason)
}
