package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"muster/api/client"
	"muster/cmd/muster/roles"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/sim"
)

// simulate enrols simulated servers, inspects those that have not been, and keeps their BMCs running until ctx ends.
func simulate(ctx context.Context, p *roles.Process, demo simulation, out io.Writer) error {
	nodes, isBuiltIn := p.BuiltIn()
	if !isBuiltIn || p.Config.API.CertFile != "" {
		return errors.New("--simulate needs the built-in registry and plain HTTP; unset ironic.url and api.cert_file")
	}
	fleet, err := sim.Start(sim.Options{
		Count:       demo.count,
		Delivery:    demo.delivery,
		CallbackURL: p.IntrospectionURL + "/v1/continue",
		BootTime:    time.Second,
		BootSpread:  2 * time.Second,
		LoseDisk:    true,
		OwnBMCs:     true,
	})
	if err != nil {
		return err
	}
	defer fleet.Close()
	fmt.Fprintf(out, "Inspecting %d simulated servers (not real hardware)...\n\n", demo.count)
	results, err := inspectAll(ctx, p, nodes, fleet.Servers())
	if err == nil {
		err = demo.printResults(ctx, p, results, out)
	}
	interrupted := ctx.Err() != nil
	if err != nil && !interrupted {
		return fmt.Errorf("simulation: %w", err)
	}
	<-ctx.Done()
	return nil
}

func inspectAll(ctx context.Context, p *roles.Process, nodes *builtin.Registry, servers []*sim.Server) (results []client.NodeSummary, err error) {
	uuids := make([]string, len(servers))
	for i, server := range servers {
		n, err := enrol(ctx, p, nodes, server)
		if err != nil {
			return nil, err
		}
		if err := startUnlessDone(ctx, p, n); err != nil {
			return nil, err
		}
		uuids[i] = n.UUID
	}
	for _, uuid := range uuids {
		result, err := awaitEnd(ctx, p, uuid)
		if errors.Is(err, fault.NotFound) {
			continue // the operator has deleted it meanwhile
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// enrol adds a server, or gives the node of an earlier start its BMC's new address.
func enrol(ctx context.Context, p *roles.Process, nodes *builtin.Registry, server *sim.Server) (node.Node, error) {
	wanted := server.Node()
	n, err := p.Store.UpdateNode(ctx, wanted.Name, func(n *node.Node) error {
		if n.DriverInfo["redfish_system_id"] != wanted.DriverInfo["redfish_system_id"] {
			return fmt.Errorf("a node named %s exists and is not simulated; use another data directory", n.Name)
		}
		maps.Copy(n.DriverInfo, wanted.DriverInfo)
		return nil
	})
	if errors.Is(err, fault.NotFound) {
		wanted.ProvisionState = node.Manageable
		return nodes.CreateMachine(ctx, wanted, server.Ports())
	}
	return n, err
}

func startUnlessDone(ctx context.Context, p *roles.Process, n node.Node) error {
	reported, err := abortUnlessReported(ctx, p, n.UUID)
	if err != nil {
		return err
	}
	if reported || !n.ProvisionState.Startable() {
		return nil
	}
	_, err = p.Service.Start(ctx, inspection.Start{Node: n.UUID, ManageBoot: true})
	return err
}

// abortUnlessReported says whether a node's last run got its report, and aborts the run if not.
// That report will never come: the simulated machine ended with the previous process.
func abortUnlessReported(ctx context.Context, p *roles.Process, uuid string) (reported bool, err error) {
	last, err := p.Service.Status(ctx, uuid)
	if errors.Is(err, fault.NotFound) {
		return false, nil // It was never inspected.
	}
	if err != nil {
		return false, err
	}
	if last.Outcome == run.Reported {
		return true, nil
	}
	last, err = p.Service.Abort(ctx, uuid)
	if err != nil {
		return false, err
	}
	return last.Outcome == run.Reported, nil
}

// awaitEnd waits for a node's latest run to end, and returns the node with its results.
func awaitEnd(ctx context.Context, p *roles.Process, uuid string) (client.NodeSummary, error) {
	var latest run.Run
	hasEnded := func() (bool, error) {
		var err error
		latest, err = p.Service.Status(ctx, uuid)
		if err != nil {
			return false, err
		}
		return !latest.Open(), nil
	}
	if _, err := retry.Every(100*time.Millisecond).Poll(ctx, hasEnded); err != nil {
		return client.NodeSummary{}, err
	}
	n, err := p.Registry.Node(ctx, uuid)
	if err != nil {
		return client.NodeSummary{}, err
	}
	return client.Summarise(n, latest, p.IntrospectionURL), nil
}
