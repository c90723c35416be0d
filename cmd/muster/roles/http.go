package roles

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/baremetal"
	"muster/api/introspection"
	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/watched"
)

type server struct {
	http     *http.Server
	listener net.Listener
}

// Listen opens a port, or says in one line which setting to change.
func Listen(key, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use; stop what listens there, or choose another port with --set %s=HOST:PORT", address, key)
	case err != nil:
		return nil, fmt.Errorf("%w; choose another address with --set %s=HOST:PORT", err, key)
	}
	return listener, nil
}

// Routes returns the routes of the two APIs.
func (p *Process) Routes() (introspectionRoutes, baremetalRoutes []api.Route) {
	for _, f := range p.features {
		introspectionRoutes = append(introspectionRoutes, f.introspection...)
		baremetalRoutes = append(baremetalRoutes, f.baremetal...)
	}
	health := p.health.Routes()
	return append(p.onceMigrated(introspectionRoutes), health...), append(p.onceMigrated(baremetalRoutes), health...)
}

// onceMigrated keeps requests away from a schema that is not known to be ours.
func (p *Process) onceMigrated(routes []api.Route) []api.Route {
	for i, route := range routes {
		routes[i].Handle = func(c *gin.Context) error {
			if !p.migrated.Load() {
				return fault.Unavailable.Errorf("the service is waiting for its database")
			}
			if route.NeedsUpgrade {
				if err := p.checkUpgraded(c.Request.Context()); err != nil {
					return err
				}
			}
			return route.Handle(c)
		}
	}
	return routes
}

func (p *Process) listen() (err error) {
	settings := p.Config.API
	if !p.roles.API {
		if settings.HealthListen != "" {
			_, err = p.open("api.health_listen", settings.HealthListen, introspection.Dialect{}, p.health.Routes())
		}
		return err
	}
	for key, address := range map[string]string{"api.introspection_listen": settings.IntrospectionListen, "api.baremetal_listen": settings.BaremetalListen} {
		if p.Config.Auth.Strategy == "none" && !p.Config.Auth.AllowUnauthenticated && !config.IsLoopback(address) {
			return fmt.Errorf("%s=%s would let anyone on the network power servers off; set auth.strategy, or auth.allow_unauthenticated=true", key, address)
		}
	}
	introspectionRoutes, baremetalRoutes := p.Routes()
	p.IntrospectionURL, err = p.open("api.introspection_listen", settings.IntrospectionListen, introspection.Dialect{}, introspectionRoutes)
	if err != nil {
		return err
	}
	p.BaremetalURL, err = p.open("api.baremetal_listen", settings.BaremetalListen, baremetal.Dialect{}, slices.Concat(baremetalRoutes, baremetal.Refusals()))
	return err
}

func (p *Process) open(key, address string, dialect api.Dialect, routes []api.Route) (url string, err error) {
	strategy, err := p.authStrategy()
	if err != nil {
		return "", err
	}
	security, err := p.tlsConfig()
	if err != nil {
		return "", err
	}
	listener, err := Listen(key, address)
	if err != nil {
		return "", err
	}
	url = "http://" + listener.Addr().String()
	if security != nil {
		url = "https://" + listener.Addr().String()
		listener = tls.NewListener(listener, security)
	}
	guard := api.SiteGuard{
		CheckHost:    p.Config.Auth.Strategy == "none" && p.Config.API.ChecksHost(listener.Addr().String()),
		AllowedHosts: p.Config.API.AllowedHosts,
	}
	handler := guard.Wrap(dialect, api.NewHandler(dialect, strategy, p.Log, routes))
	p.servers = append(p.servers, server{listener: listener, http: p.newHTTPServer(handler)})
	return url, nil
}

func (p *Process) newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: time.Minute, ReadTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(p.Log.Handler(), slog.LevelDebug),
	}
}

func (p *Process) tlsConfig() (*tls.Config, error) {
	cert, key := p.Config.API.CertFile, p.Config.API.KeyFile
	if cert == "" {
		return nil, nil
	}
	pair, err := watched.New(p.Log, func() (tls.Certificate, error) { return tls.LoadX509KeyPair(cert, key) }, cert, key)
	if err != nil {
		return nil, fmt.Errorf("settings api.cert_file and api.key_file: %w", err)
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return new(pair.Get()), nil },
	}, nil
}

// serve answers requests until drain is called, which waits for those under way.
func (p *Process) serve() (drain func()) {
	for _, s := range p.servers {
		p.Log.Info("listening", "address", s.listener.Addr().String())
		go func() {
			if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
				p.Log.Error("no longer serving", "address", s.listener.Addr().String(), "error", err)
			}
		}()
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainLimit)
		defer cancel()
		var draining sync.WaitGroup
		for _, s := range p.servers {
			draining.Go(func() {
				if s.http.Shutdown(ctx) != nil {
					s.http.Close()
				}
			})
		}
		draining.Wait()
	}
}
