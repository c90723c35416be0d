package pxefilter

import (
	"context"
	"time"

	"muster/internal/config"
	"muster/internal/platform/fault"
)

// Driver enforces a state on this host. Its methods may be called at the same time.
type Driver interface {
	// Apply sets who is served while the host is serving. It writes only what has
	// changed, unless repair is set: then it assumes that someone has altered its rules.
	Apply(ctx context.Context, state State, repair bool) error
	// Serve lets the host answer until the given time.
	Serve(ctx context.Context, until time.Time) error
	// Block stops the host from answering anyone.
	Block(ctx context.Context) error
	// Close lets another process take over. The filter stays as it is.
	Close() error
}

// OpenDriver takes charge of this host's filter and blocks it. The error is
// fault.Conflict if another process is in charge.
func OpenDriver(ctx context.Context, settings config.PXEFilter) (driver Driver, err error) {
	switch settings.Driver {
	case "iptables":
		driver, err = openIPTables(settings)
	case "dnsmasq":
		driver, err = openDnsmasq(settings)
	case "netboot":
		err = fault.Invalid.Errorf("with pxe_filter.driver=netboot there is no dnsmasq to filter: run muster netboot")
	default:
		err = fault.Invalid.Errorf("no PXE filter is configured: set pxe_filter.driver to iptables or dnsmasq")
	}
	if err != nil {
		return nil, err
	}
	if err := driver.Block(ctx); err != nil {
		driver.Close()
		return nil, err
	}
	return driver, nil
}
