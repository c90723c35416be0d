package roles

import "muster/api/introspection"

func fleetFeature(p *Parts, _ Set) (feature, error) {
	hardware := introspection.Hardware{Service: p.Service}
	nodeFiles := introspection.Import{BuiltIn: p.BuiltIn, Spool: p.Spool}
	return feature{introspection: append(hardware.Routes(), nodeFiles.Routes()...)}, nil
}
