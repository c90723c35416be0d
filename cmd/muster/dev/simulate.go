package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"muster/api/native"
	"muster/cmd/muster/cli"
	"muster/cmd/muster/roles"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/sim"
)

const maxSimulated = 10000

// simulate enrols simulated servers, inspects those that have not been, and keeps their BMCs running until ctx ends.
func simulate(ctx context.Context, p *roles.Process, count int, out io.Writer) error {
	nodes, isBuiltIn := p.BuiltIn()
	if !isBuiltIn || p.Config.API.CertFile != "" {
		return errors.New("--simulate needs the built-in registry and plain HTTP; unset ironic.url and api.cert_file")
	}
	fleet, err := sim.Start(sim.Options{
		Count: count, CallbackURL: p.IntrospectionURL + "/v1/continue", BootTime: time.Second, BootSpread: 2 * time.Second, LoseDisk: true,
	})
	if err != nil {
		return err
	}
	defer fleet.Close()
	fmt.Fprintf(out, "Inspecting %d simulated servers (not real hardware)...\n\n", count)
	if err := inspectAll(ctx, p, nodes, fleet.Servers(), out); err != nil && ctx.Err() == nil {
		return fmt.Errorf("simulation: %w", err)
	}
	<-ctx.Done()
	return nil
}

func inspectAll(ctx context.Context, p *roles.Process, nodes *builtin.Registry, servers []*sim.Server, out io.Writer) error {
	uuids := make([]string, len(servers))
	for i, server := range servers {
		n, err := enrol(ctx, p, nodes, server)
		if err == nil {
			err = startUnlessDone(ctx, p, n)
		}
		if err != nil {
			return err
		}
		uuids[i] = n.UUID
	}
	var results []native.NodeSummary
	for _, uuid := range uuids {
		result, err := awaitEnd(ctx, p, uuid)
		if errors.Is(err, fault.NotFound) {
			continue // the operator has deleted it meanwhile
		}
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	if err := cli.PrintResults(out, results); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\nStill serving. In another terminal, try `muster show %s` or `muster fleet outliers`.\n", servers[0].Node().Name)
	return err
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
	last, err := p.Service.Status(ctx, n.UUID)
	switch {
	case errors.Is(err, fault.NotFound):
	case err != nil:
		return err
	case last.Outcome == run.Reported:
		return nil
	default:
		// The machine that an open run waits for ended with the last process.
		if last, err = p.Service.Abort(ctx, n.UUID); err != nil || last.Outcome == run.Reported {
			return err
		}
	}
	if !n.ProvisionState.Inspectable() {
		return nil
	}
	_, err = p.Service.Start(ctx, inspection.Start{Node: n.UUID, ManageBoot: true})
	return err
}

func awaitEnd(ctx context.Context, p *roles.Process, uuid string) (native.NodeSummary, error) {
	for {
		r, err := p.Service.Status(ctx, uuid)
		if err != nil {
			return native.NodeSummary{}, err
		}
		if !r.Open() {
			n, err := p.Registry.Node(ctx, uuid)
			return native.Summarise(n, r, p.IntrospectionURL), err
		}
		select {
		case <-ctx.Done():
			return native.NodeSummary{}, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
