package config

// Ironic makes an existing Ironic the registry.
type Ironic struct {
	URL string `key:"url" help:"Ironic's API. When set, nodes and ports live there."`
}
