package config

// Auth says who may call the APIs.
type Auth struct {
	Strategy string `key:"strategy" default:"none" oneof:"none" help:"How callers are authenticated."`
}
