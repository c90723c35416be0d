package config

// Policies says where the Rego policies come from.
type Policies struct {
	Source string `key:"source" help:"A directory or a git URL."`
}

// Rules says how JSON rules behave.
type Rules struct {
	Revert *bool `key:"revert" help:"Whether a new rule's effects are undone when it stops matching. Unset means true, or false with ironic.url."`
}
