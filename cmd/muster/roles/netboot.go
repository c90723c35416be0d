package roles

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"muster/api"
	"muster/api/introspection"
	"muster/api/native"
	"muster/internal/auth"
	"muster/internal/boot/netboot"
)

// netbootFeature opens the ports on the provisioning network. They answer nobody until this host holds the filter's lease.
// It comes before bootFeature, which uses its server.
func netbootFeature(p *Parts, roles Set) (feature, error) {
	if !roles.Netboot {
		return feature{}, nil
	}
	settings := p.Config.PXEFilter
	if !settings.IsNetboot() {
		return feature{}, fmt.Errorf("muster netboot is itself the PXE filter, so it cannot run with pxe_filter.driver=%s; set that to netboot, here and on every API and worker", settings.Driver)
	}
	server, err := netboot.Open(p.Config, p.Store, p.Log)
	if err != nil {
		return feature{}, err
	}
	p.Netboot = server
	settings.DenyUnknownMACs = !p.Config.AutoDiscovery.Enabled && !p.Config.Netboot.ServeUnknown
	runFilter := p.filterOn(server.Gate, settings)
	return feature{background: func(ctx context.Context) {
		var work sync.WaitGroup
		work.Go(func() { server.Run(ctx) })
		runFilter(ctx)
		work.Wait()
	}}, nil
}

// bootSteps is where fetches of boot files are recorded. Netboot batches them, as hundreds at once
// would take every connection to the database, and so cost it the filter's lease.
func (p *Parts) bootSteps() native.BootStepRecorder {
	if p.Netboot != nil {
		return p.Netboot
	}
	return p.Store
}

// listenForMachines serves the boot files and the callback on the provisioning network, if this process boots machines.
func (p *Process) listenForMachines() {
	if p.Netboot == nil {
		return
	}
	routes, _ := p.Routes()
	routes = slices.DeleteFunc(routes, func(route api.Route) bool { return !isForMachines(route) })
	dialect := introspection.Dialect{}
	handler := api.SiteGuard{}.Wrap(dialect, api.NewHandler(dialect, auth.None{}, p.Log, routes))
	machines := p.newHTTPServer(p.Netboot.Handler(handler))
	// Anyone on that network can connect, and the connections are limited, so none may linger.
	machines.ReadHeaderTimeout = netboot.HeaderTimeout
	machines.IdleTimeout = netboot.HeaderTimeout
	machines.WriteTimeout = netboot.TransferTimeout
	listener := p.Netboot.Listener()
	p.servers = append(p.servers, server{listener: listener, http: machines})
	if p.Config.Boot.MediaURL == "" {
		p.Service.Media.BaseURL = "http://" + listener.Addr().String()
	}
}

// isForMachines picks the boot files, and the callback, which also takes the progress of tests.
func isForMachines(route api.Route) bool {
	isCallback := route.Method == http.MethodPost && route.Path == "/v1/continue"
	return route.Needs == auth.Anyone && (isCallback || strings.HasPrefix(route.Path, "/boot/"))
}
