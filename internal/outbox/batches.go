package outbox

import (
	"context"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"muster/internal/run"
	"muster/internal/store"
)

type batchStore interface {
	Batch(ctx context.Context, id string) (run.Batch, error)
	OpenBatches(ctx context.Context) ([]run.Batch, error)
	ChangeBatch(ctx context.Context, id string, edit func(tx *store.Store, b *run.Batch) error) (run.Batch, error)
	MarkBatchDelivered(ctx context.Context, b run.Batch) error
}

// SendBatch asks for a batch's workflow to be started or woken soon. It never blocks.
func (o *Outbox) SendBatch(id string) { o.enqueue(message{batchKind, id}, true) }

func (o *Outbox) scanBatches(ctx context.Context) error {
	batches, err := o.store.OpenBatches(ctx)
	for _, b := range batches {
		if b.Version > b.DeliveredVersion {
			o.enqueue(message{batchKind, b.ID}, false)
		}
	}
	return err
}

func (o *Outbox) deliverBatch(ctx context.Context, id string) error {
	b, err := o.store.Batch(ctx, id)
	if err != nil {
		return err
	}
	if !b.Open() || b.Version == b.DeliveredVersion {
		return nil
	}
	return o.wakeBatch(ctx, b)
}

func (o *Outbox) wakeBatch(ctx context.Context, b run.Batch) error {
	err := o.withKeywords(keywords{run.BatchAttribute: b.ID}, func(attributes temporal.SearchAttributes) error {
		options := client.StartWorkflowOptions{TaskQueue: run.TaskQueue, StaticSummary: b.Summary(), TypedSearchAttributes: attributes}
		_, err := o.temporal.SignalWithStartWorkflow(ctx, b.WorkflowID(), run.SignalContinue, nil, options, run.BatchWorkflow, b.ID)
		return err
	})
	if err != nil {
		return err
	}
	return o.store.MarkBatchDelivered(ctx, b)
}

// repairBatch gives a batch a new workflow if its own has gone. Whoever terminated one wanted it to stop, so that batch is paused.
func (o *Outbox) repairBatch(ctx context.Context, b run.Batch) (repaired bool, err error) {
	if b.DeliveredVersion == 0 {
		return false, nil
	}
	workflow, err := o.describe(ctx, b.WorkflowID())
	if err != nil || workflow.running() {
		return false, err
	}
	b, err = o.store.ChangeBatch(ctx, b.ID, func(_ *store.Store, b *run.Batch) error {
		if workflow.status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED {
			b.Pause("its Temporal workflow was terminated")
		}
		return nil
	})
	if err != nil || !b.Open() {
		return false, err
	}
	o.log.Warn("a batch had no workflow, and gets a new one", "batch", b.ID, "state", b.State)
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return true, o.wakeBatch(ctx, b)
}
