package temporaldev

import (
	"net"

	"github.com/temporalio/ui-server/v2/server"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"
)

// ServeUI serves the Web UI until stop is called. Check the address first: the UI
// ends the process if it cannot listen.
func ServeUI(listen *net.TCPAddr, frontend, namespace string) (stop func()) {
	ui := server.NewServer(server_options.WithConfigProvider(&config.Config{
		Host:                listen.IP.String(),
		Port:                listen.Port,
		TemporalGRPCAddress: frontend,
		DefaultNamespace:    namespace,
		EnableUI:            true,
		HideLogs:            true,
		DisableNewsFetch:    true,
		CORS:                config.CORS{CookieInsecure: true},
	}))
	go func() { _ = ui.Start() }() // returns only once stopped
	return ui.Stop
}
