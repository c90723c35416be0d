package roles

import (
	"errors"
	"fmt"

	"muster/internal/bmc"
	"muster/internal/registry"
)

func (p *Parts) chooseRegistry() error {
	if p.Config.Ironic.URL != "" {
		return errors.New("setting ironic.url: this build has only the built-in registry; unset it")
	}
	if discovery := p.Config.AutoDiscovery; discovery.Enabled {
		if _, err := bmc.Lookup(discovery.Driver); err != nil {
			return fmt.Errorf("setting auto_discovery.driver: %w", err)
		}
	}
	p.BuiltIn = &registry.Registry{Store: p.Store, BMC: p.Config.BMC, Courier: p.Courier, Inspections: p.Service}
	p.Registry = p.BuiltIn
	return nil
}
