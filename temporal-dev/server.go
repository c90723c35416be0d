// Package temporaldev runs the real Temporal server and its Web UI in this process.
// It is the only importer of either, as they triple the time of a cold build.
package temporaldev

import (
	"fmt"
	"net"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
)

const clusterName = "active"

// Options describe a server.
type Options struct {
	Address     string // of the frontend; the other services take free ports on loopback
	LogFile     string
	Persistence config.Persistence
}

// Server is a running Temporal server.
type Server struct{ temporal temporal.Server }

// Start starts all four of Temporal's services.
func Start(options Options) (*Server, error) {
	settings := &config.Config{
		Persistence:  options.Persistence,
		PublicClient: config.PublicClient{HostPort: options.Address},
		Global:       config.Global{Membership: config.Membership{BroadcastAddress: "127.0.0.1"}},
		Services:     map[string]config.Service{},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: options.Address},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
	hosts, err := placeServices(settings, options.Address)
	if err != nil {
		return nil, err
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(tuning),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "error", OutputFile: options.LogFile}))),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting Temporal: %w", err)
	}
	return &Server{temporal: server}, nil
}

// Stop stops the server.
func (s *Server) Stop() error { return s.temporal.Stop() }

// tuning sizes the server for one machine.
var tuning = dynamicconfig.StaticClient{
	dynamicconfig.EnableServerVersionCheck.Key(): false,
	// One machine gains nothing from partitions, and a task then waits for its poller.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
	// A workflow that replaces a lost one starts at once.
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),
	// The search index takes 100 changes a second. In a burst it falls behind, and then skips those of
	// workflows that have closed since. Only the Web UI's list reads it.
	dynamicconfig.VisibilityProcessorMaxPollRPS.Key(): 1,
	// No payload of ours is stored outside Temporal, so it need not search every event for one.
	dynamicconfig.ExternalPayloadsEnabled.Key(): false,
	// The defaults are sized for a cluster. Here more workers would only queue for the database.
	dynamicconfig.HistoryCacheHostLevelMaxSize.Key():                        4096,
	dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  64,
	dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               64,
	dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             16,
	dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
	dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
}

// placeServices chooses an address for each of Temporal's services, and writes it into settings.
func placeServices(settings *config.Config, frontend string) (map[primitives.ServiceName]static.Hosts, error) {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		service := primitives.ServiceName(name)
		address := "127.0.0.1:0"
		if service == primitives.FrontendService {
			address = frontend
		}
		// Each listener stays open until all four ports are chosen, so that no two services get the same one.
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		bound := listener.Addr().(*net.TCPAddr)
		settings.Services[name] = config.Service{RPC: config.RPC{GRPCPort: bound.Port, BindOnIP: bound.IP.String()}}
		hosts[service] = static.SingleLocalHost(bound.String())
	}
	return hosts, nil
}
