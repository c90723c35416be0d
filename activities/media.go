package activities

import (
	"context"
	"errors"

	"muster/internal/platform/fence"
	"muster/internal/run"
)

// MediaStore holds the ISOs of runs that boot by virtual media.
type MediaStore interface {
	Media(ctx context.Context, runID string) (run.Media, error)
	MarkInserting(ctx context.Context, runID string) (bool, error)
	MediaToEject(ctx context.Context, nodeUUID string) ([]run.Media, error)
	MarkEjected(ctx context.Context, runID string, ejected []run.Media, event run.Event) error
}

// oweEject comes just before the first write to the BMC. So one that was never reached,
// or that refused the password, is not logged in to again at the run's end.
func (b *bootAttempt) oweEject(ctx context.Context) error {
	if !b.media.Exists() || b.media.OwesEject {
		return nil
	}
	stillWanted, err := b.Store.MarkInserting(ctx, b.runID)
	if err != nil {
		return err
	}
	if !stillWanted {
		return errNotDue
	}
	b.media.OwesEject = true
	return nil
}

// insertMedia leaves the machine off and set to boot the run's ISO.
func (b *bootAttempt) insertMedia(ctx context.Context) error {
	began := run.Now() // The BMC reads the ISO before it answers.
	slot, err := b.Machines.PrepareMediaBoot(ctx, b.reading.node, b.media.URL())
	if err != nil {
		return err
	}
	return b.Store.Record(ctx, b.runID, run.Event{
		At: began, Step: run.StepInsertMedia, Message: "inserted the ISO from " + b.media.BaseURL + " into the BMC's slot " + slot,
	})
}

// EjectMedia takes out the ISOs of this run and of the node's earlier ones. Like PowerOff,
// it leaves alone a node that has gone into service, and one that has a later run.
func (a *Power) EjectMedia(ctx context.Context, req run.Request) error {
	owed, err := a.Store.MediaToEject(ctx, req.Node)
	if err != nil {
		return err
	}
	if len(owed) == 0 {
		return nil
	}
	files := make([]string, len(owed))
	for i, media := range owed {
		files[i] = media.File
	}
	if err := a.awaitOperation(ctx, req.Node); err != nil && !errors.Is(err, errNotYet) {
		return err
	}
	reading := nodeReading{source: a.Machines, uuid: req.Node}
	check := func(ctx context.Context) error {
		return a.checkSettling(ctx, req.Run, &reading, func(run.Run) bool { return true })
	}
	held := false
	err = fence.Guard(ctx, check, func(ctx context.Context) (err error) {
		held, err = a.Machines.EjectMedia(ctx, reading.node, files)
		return err
	})
	if errors.Is(err, errNotDue) {
		return nil
	}
	if left, ok := errors.AsType[leftAlone](err); ok {
		return a.Store.Record(ctx, req.Run, run.Event{Level: run.Warning, Step: run.StepEjectMedia, Message: "the ISO was not ejected: " + left.reason})
	}
	if err != nil {
		return err
	}
	event := run.Event{Step: run.StepEjectMedia, Message: "ejected the ISO"}
	if !held {
		event.Message = "the BMC does not hold the ISO"
	}
	return a.Store.MarkEjected(ctx, req.Run, owed, event)
}
