// Package native serves Muster's own routes: those that neither ironic-inspector nor Ironic has.
// They share the introspection API's port, versions and error format. Their wire types are in package client.
package native
