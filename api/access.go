package api

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/internal/auth"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
)

const roleKey = "role"

// Role returns the caller's role. On an open route it is auth.Anyone, whoever calls.
func Role(c *gin.Context) auth.Role {
	role, _ := c.Value(roleKey).(auth.Role)
	return role
}

// admit checks that the caller may use the route. Unless the request is a GET, it
// puts its origin in its context, and the store then records whatever it changes.
func (r router) admit(c *gin.Context, route Route) (err error) {
	caller := auth.Caller{Actor: audit.Anonymous, Role: auth.Anyone}
	if route.Needs != auth.Anyone {
		caller, err = r.auth.Authenticate(c.Request)
		if err != nil {
			return err
		}
	}
	if !caller.Role.Allows(route.Needs) {
		return fault.Forbidden.Errorf("your role does not allow this")
	}
	c.Set(roleKey, caller.Role)
	if route.Method == http.MethodGet {
		return nil
	}
	origin := audit.Origin{Actor: caller.Actor, From: c.RemoteIP(), Request: route.Method + " " + route.Path}
	if claimed := Caller(c); claimed != origin.From {
		origin.ForwardedFor = claimed
	}
	c.Request = c.Request.WithContext(audit.WithOrigin(c.Request.Context(), origin))
	return nil
}
