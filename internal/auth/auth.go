// Package auth finds out what a caller may do.
package auth

import "net/http"

// Role is what a caller may do, and what a route asks of its callers. Each includes the ones before it.
type Role int

// The roles.
const (
	Anyone Role = iota + 1
	Reader
	Admin
)

// Strategy authenticates callers.
type Strategy interface {
	// Authenticate returns the caller's role, or fault.Unauthorized. Anyone means a known
	// caller with no rights here.
	Authenticate(r *http.Request) (Role, error)
	// Challenge is the WWW-Authenticate header of a 401.
	Challenge() string
}

// None makes every caller an admin.
type None struct{}

// Authenticate implements Strategy.
func (None) Authenticate(*http.Request) (Role, error) { return Admin, nil }

// Challenge implements Strategy.
func (None) Challenge() string { return "" }
