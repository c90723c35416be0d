package outbox

import (
	"context"
	"errors"
	"maps"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"muster/internal/outbox/cluster"
	"muster/internal/run"
)

// keywords are a workflow's search attributes. An empty one is left out.
type keywords map[string]string

// maxKeyword is what Temporal's databases hold.
const maxKeyword = 255

func (k keywords) attributes() temporal.SearchAttributes {
	var values []temporal.SearchAttributeUpdate
	for name, value := range k {
		if value != "" {
			values = append(values, temporal.NewSearchAttributeKeyKeyword(name).ValueSet(run.Shorten(value, maxKeyword)))
		}
	}
	return temporal.NewSearchAttributes(values...)
}

// startWorkflow reports false if the workflow is running already.
func (o *Outbox) startWorkflow(ctx context.Context, workflow string, input any, options client.StartWorkflowOptions, wanted keywords) (started bool, err error) {
	options.TaskQueue = run.TaskQueue
	options.EnableEagerStart = true
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	err = o.withKeywords(wanted, func(attributes temporal.SearchAttributes) error {
		options.TypedSearchAttributes = attributes
		_, err := o.temporal.ExecuteWorkflow(ctx, options, workflow, input)
		return err
	})
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return false, nil
	}
	return err == nil, err
}

// withKeywords calls start, and again without the optional attributes if Temporal refuses it, since the
// namespace may lack those. A refusal costs little, so each start tries them, and they are used as soon as they exist.
func (o *Outbox) withKeywords(wanted keywords, start func(temporal.SearchAttributes) error) error {
	all := wanted.attributes()
	refusal := start(all)
	if _, refused := errors.AsType[*serviceerror.InvalidArgument](refusal); !refused {
		return refusal
	}
	required := maps.Clone(wanted)
	for name := range cluster.OptionalAttributes {
		delete(required, name)
	}
	fewer := required.attributes()
	if fewer.Size() == all.Size() {
		return refusal
	}
	if err := start(fewer); err != nil {
		return err
	}
	o.warnOfAttributes.Do(func() {
		o.log.Warn("workflows cannot be filtered by rack and batch until the Temporal namespace has the keyword search attributes "+
			run.RackAttribute+" and "+run.BatchAttribute+"; `muster migrate` adds them", "error", refusal)
	})
	return nil
}
