package roles

import (
	"time"

	"muster/api/baremetal"
	"muster/api/introspection"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/worker"
)

// networkFeature is there without Neutron too, so that a node which needs it is told what is missing.
func networkFeature(p *Parts, _ Set) (feature, error) {
	settings := p.Config.Neutron
	networks := &network.Service{Store: p.Store, Courier: p.Courier, Config: settings, Log: p.Log}
	var routes introspection.Networks
	var repairPeriod time.Duration
	if p.BuiltIn != nil {
		routes.Service = networks
	}
	if p.BuiltIn != nil && settings.URL != "" {
		client, err := neutron.New(settings)
		if err != nil {
			return feature{}, err
		}
		networks.Neutron, repairPeriod = client, settings.RepairPeriod
	}
	return feature{
		catalog:       worker.Networks(networks, repairPeriod),
		introspection: routes.Routes(),
		baremetal:     baremetal.Events{network.EventType: network.Events{Service: networks, OnlyLog: p.BuiltIn == nil}}.Routes(),
	}, nil
}
