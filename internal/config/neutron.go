package config

// Neutron says how nodes are attached to networks.
type Neutron struct {
	URL               string `key:"url" help:"Neutron's API."`
	InspectionNetwork string `key:"inspection_network" help:"The network that a node joins while it is inspected."`
}
