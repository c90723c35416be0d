package roles

import "muster/api/native"

// auditFeature only reads the trail. The router and the store write it.
func auditFeature(p *Parts, _ Set) (feature, error) {
	return feature{introspection: native.Audit{Store: p.Store, Nodes: p.Registry}.Routes()}, nil
}
