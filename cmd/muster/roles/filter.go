package roles

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	"muster/activities"
	"muster/internal/boot/pxefilter"
	"muster/internal/config"
	"muster/internal/run"
	"muster/worker"
)

// filterFeature blocks DHCP at once, before the database is known to be up.
func filterFeature(p *Parts, roles Set) (feature, error) {
	if !roles.Filter {
		return feature{}, nil
	}
	settings := p.Config.PXEFilter
	driver, err := pxefilter.OpenDriver(context.Background(), settings)
	if err != nil {
		return feature{}, err
	}
	return feature{background: p.filterOn(driver, settings)}, nil
}

// filterOn returns the function that runs the filter on a driver, and closes the driver at its end.
func (p *Parts) filterOn(driver pxefilter.Driver, settings config.PXEFilter) func(context.Context) {
	host, _ := os.Hostname() // It is only a label.
	records := &pxefilter.Records{Store: p.Store, States: p.choice.remoteStates, Holder: host + "/" + rand.Text()}
	if !p.choice.portsInStore || len(settings.EthoIBInterfaces) > 0 {
		records.Registry = p.Registry
	}
	filter := &pxefilter.Filter{
		Driver: driver, Lease: records, Machines: records,
		Settings: settings, Discovery: p.Config.AutoDiscovery.Enabled, Log: p.Log,
		Lead: func(ctx context.Context, term *pxefilter.Term) {
			catalog := worker.Filter(&activities.Filter{Leader: term, Store: p.Store, Host: host})
			w := worker.Worker{Temporal: p.Temporal, Queue: run.FilterQueue, Catalog: catalog, Store: p.Store, Log: p.Log, Drain: time.Second}
			w.Run(ctx)
		},
	}
	return func(ctx context.Context) {
		defer driver.Close()
		if err := filter.Run(ctx); err != nil {
			p.Log.Error("DHCP could not be blocked on the way out", "error", err)
		}
	}
}
