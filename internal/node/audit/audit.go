// Package audit is the model of the audit trail: who changed what, in words that hold no secret.
//
// The API puts each request's Origin in its context. The store then writes an Entry in every
// transaction that changes something under that context, so a route has nothing to remember.
package audit

import (
	"cmp"
	"context"
	"time"
)

// Actor is who made a change.
type Actor struct {
	User string `json:"user"`
	// Auth is what vouches for User: basic, keystone, schedule, or none.
	Auth string `json:"auth"`
	// These are Keystone's, whose names are unique only within a domain.
	UserID    string `json:"user_id,omitempty"`
	Project   string `json:"project,omitempty"`
	ProjectID string `json:"project_id,omitempty"`
}

// Anonymous is the caller of an open route, and any caller where there is no authentication.
var Anonymous = Actor{User: "anonymous", Auth: "none"}

// Origin is where a change came from.
type Origin struct {
	Actor
	From string `json:"from,omitempty"` // the address of the connection
	// ForwardedFor is the address that a proxy's header gives, which a caller can forge.
	ForwardedFor string `json:"forwarded_for,omitempty"`
	// Request is the method and the route. It has no value from the path or the query.
	Request string `json:"request,omitempty"`
}

// OfSchedule is the origin of what a schedule starts. No user of an htpasswd file has a colon in their name.
func OfSchedule(name string) Origin {
	return Origin{Actor: Actor{User: "schedule:" + name, Auth: "schedule"}}
}

type originKey struct{}

// WithOrigin returns a context whose changes are recorded.
func WithOrigin(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// WithoutOrigin returns a context for Muster's own work in the course of somebody's request.
func WithoutOrigin(ctx context.Context) context.Context {
	return context.WithValue(ctx, originKey{}, nil)
}

// OriginOf reports false for Muster's own work, which is not recorded.
func OriginOf(ctx context.Context) (Origin, bool) {
	origin, ok := ctx.Value(originKey{}).(Origin)
	return origin, ok
}

// Outcome says whether a change was made. Only one that was sent to Ironic or to a BMC can be other than Done.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Failed  Outcome = "failed"  // it was answered with an error
	Unknown Outcome = "unknown" // no answer was recorded, so it may have been made
)

// Entry is what one transaction changed.
type Entry struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Origin
	Outcome Outcome `json:"outcome"`
	What    string  `json:"what"`
	// NodeCount counts all the entry's nodes, of which a query may ask for only some.
	NodeCount int    `json:"node_count"`
	Nodes     []Node `json:"nodes"`
}

// Node is one node of an entry.
type Node struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`           // before the change
	What string `json:"what,omitempty"` // empty if the entry's own says it all
}

// Label is the node's name, or else its UUID.
func (n Node) Label() string { return cmp.Or(n.Name, n.UUID) }

// Query selects entries. An empty field matches all.
type Query struct {
	// Node is a UUID, or a name that a node has or had. The entries then show no other nodes.
	Node         string
	User         string // a name, or Keystone's ID
	Since, Until time.Time
	Marker       string // the ID of the last entry seen
	Limit        int
	// MaxNodes is how many nodes of each entry are wanted.
	MaxNodes int
}

// Page is some entries, newest first.
type Page struct {
	Entries []Entry `json:"entries"`
	// Next is the marker of the next page, and is empty on the last.
	Next string `json:"next,omitempty"`
}
