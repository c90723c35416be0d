package dev

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"muster/api"
	"muster/api/introspection"
	"muster/internal/config"
	temporaldev "muster/temporal-dev"
)

// serveUI serves Temporal's Web UI until stop is called.
func serveUI(listener net.Listener, settings config.Config) (stop func(), err error) {
	ui, err := temporaldev.UI(settings.Temporal.Address, settings.Temporal.Namespace)
	if err != nil {
		return nil, err
	}
	// The UI has no authentication, whatever auth.strategy says.
	guard := api.SiteGuard{
		CheckHost:    settings.API.ChecksHost(listener.Addr().String()),
		AllowedHosts: slices.Clone(settings.API.AllowedHosts),
	}
	if public, err := url.Parse(settings.Temporal.UIURL); err == nil {
		guard.AllowedHosts = append(guard.AllowedHosts, public.Host)
	}
	server := &http.Server{Handler: guard.Wrap(introspection.Dialect{}, ui), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // returns only once stopped
	return func() { _ = server.Close() }, nil
}
