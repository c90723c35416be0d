package console

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/inspection"
	"muster/internal/inspection/batch"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// inspect starts the inspection of a node that was named by itself, and otherwise a batch.
func (ui *Console) inspect(ctx context.Context, t target, form url.Values) (page, error) {
	options, err := optionsOf(t, form)
	if err != nil {
		return page{}, err
	}
	if t.IsBatch() {
		return ui.startBatch(ctx, t, options)
	}
	uuid := t.Nodes[0].UUID
	if options.Method == run.FromBMC {
		_, err = ui.Inspections.StartOutOfBand(ctx, uuid)
	} else {
		duration := time.Duration(options.TestSeconds) * time.Second
		_, err = ui.Inspections.Start(ctx, inspection.Start{Node: uuid, ManageBoot: true, Tests: options.Tests, TestDuration: duration})
	}
	return t.afterwards(t.Back()), err
}

func optionsOf(t target, form url.Values) (batch.Options, error) {
	o := batch.Options{Method: run.FromRamdisk}
	if t.Name == "read" {
		o.Method = run.FromBMC
	}
	for _, name := range form["tests"] {
		o.Tests = append(o.Tests, health.Test(name))
	}
	for name, into := range map[string]*int32{"test_seconds": &o.TestSeconds, "at_once": &o.AtOnce, "per_rack": &o.PerRack, "max_failures": &o.MaxFailures} {
		value, err := strconv.ParseUint(cmp.Or(form.Get(name), "0"), 10, 31)
		if err != nil {
			return o, fault.Invalid.Errorf("%s must be a whole number", name)
		}
		*into = int32(value)
	}
	if o.Tests == nil {
		o.TestSeconds = 0
	}
	return o, nil
}

func (ui *Console) startBatch(ctx context.Context, t target, options batch.Options) (page, error) {
	req := batch.Request{Request: t.Filter.request().Request, All: true, Options: options}
	var guard batch.Guard
	var labels []string
	for _, n := range t.Nodes {
		guard.Confirmed = append(guard.Confirmed, n.UUID)
		labels = append(labels, n.Label())
	}
	if t.Filter.Get("cause") != "" { // A selection has no such key.
		req.Nodes = labels
	}
	started, err := ui.Batches.Start(ctx, req, guard)
	return page{redirect: "/ui/batches/" + started.ID}, err
}
