package registry

import "muster/internal/store"

// Missing lists the nodes that have runs here, and that a registry in another service no longer shows.
type Missing struct {
	Nodes []store.MissingNode
	// Alarm says that most nodes have gone missing. Nothing is then removed unasked.
	Alarm bool
}
