package activities

import (
	"context"
	"fmt"
	"time"

	"muster/internal/bmc/redfish/tree"
	"muster/internal/node"
	"muster/internal/run"
)

// HardwareReader reads a machine's hardware from its BMC, and changes nothing there.
type HardwareReader interface {
	ReadHardware(ctx context.Context, n node.Node) (tree.Reading, error)
}

// ReadingStore holds the runs and their reports.
type ReadingStore interface {
	Run(ctx context.Context, id string) (run.Run, error)
	AcceptReport(ctx context.Context, id string, report run.Report, events ...run.Event) (r run.Run, accepted bool, err error)
}

// OutOfBand is the activity of the bmc method.
type OutOfBand struct {
	Store  ReadingStore
	Nodes  NodeSource
	Reader HardwareReader
	// Process is the activity of that name.
	Process func(context.Context, run.Request) error
}

// firstAttemptLimit keeps a slow registry's work in the other task queue, which is sized for it.
const firstAttemptLimit = 10 * time.Second

// ReadBMC reads the hardware from the node's BMC, and stores it as the run's report. It also makes a first attempt at
// processing that, as another activity would cost Temporal more than the processing itself. Any error is left for Process to meet.
func (a *OutOfBand) ReadBMC(ctx context.Context, req run.Request) (Status, error) {
	status, err := a.read(ctx, req)
	if err != nil || status.Outcome != run.Reported {
		return status, err
	}
	ctx, cancel := context.WithTimeout(ctx, firstAttemptLimit)
	defer cancel()
	status.Processed = a.Process(ctx, req) == nil
	return status, nil
}

func (a *OutOfBand) read(ctx context.Context, req run.Request) (Status, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return Status{}, err
	}
	if r.Decided() {
		return statusOf(r, nil) // An earlier attempt stored the report, or the run was aborted.
	}
	n, err := a.Nodes.Node(ctx, req.Node)
	if err != nil {
		return Status{}, err
	}
	began := time.Now()
	reading, err := a.Reader.ReadHardware(ctx, n)
	if err != nil {
		return Status{}, err
	}
	message := fmt.Sprintf("hardware read from the BMC with %d requests in %s", reading.Requests, time.Since(began).Round(100*time.Millisecond))
	events := append(warningEvents(ReadBMC, reading.Warnings), run.Event{Step: "report", Message: message})
	r, _, err = a.Store.AcceptReport(ctx, r.ID, run.Report{Body: reading.Report}, events...)
	return statusOf(r, err)
}
