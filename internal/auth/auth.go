// Package auth finds out who a caller is, and what they may do.
package auth

import (
	"net/http"

	"muster/internal/node/audit"
)

// Role is what a caller may do, and what a route asks of its callers. Each includes the ones before it.
type Role int

// The roles.
const (
	Anyone Role = iota + 1
	Reader      // sees statuses, timelines and nodes
	Viewer      // also sees hardware and findings
	Admin
)

// Allows reports whether a caller of this role may use a route. A route that names no role is for admins.
func (r Role) Allows(needs Role) bool { return r == Admin || needs != 0 && r >= needs }

// Caller is who sent a request.
type Caller struct {
	audit.Actor
	Role Role
}

// Strategy authenticates callers.
type Strategy interface {
	// Authenticate returns the caller, or fault.Unauthorized. The role Anyone means a known
	// caller with no rights here.
	Authenticate(r *http.Request) (Caller, error)
	// Challenge is the WWW-Authenticate header of a 401.
	Challenge() string
}

// None makes every caller an admin.
type None struct{}

// Authenticate implements Strategy.
func (None) Authenticate(*http.Request) (Caller, error) {
	return Caller{Actor: audit.Anonymous, Role: Admin}, nil
}

// Challenge implements Strategy.
func (None) Challenge() string { return "" }
