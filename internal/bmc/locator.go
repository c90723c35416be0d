package bmc

import (
	"context"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Locator reads the locator light. It is "" if the machine has none.
func (c *Conn) Locator(ctx context.Context) (state node.LocatorState, err error) {
	defer recoverInto(&err)
	session, ok := c.session.next.(protocol.LocatorSession)
	if !ok {
		return "", nil
	}
	err = protocol.WhileBusy(ctx, c.settings, func() (err error) {
		state, err = session.Locator(ctx)
		return err
	})
	return state, err
}

// SetLocator switches the locator light.
func (c *Conn) SetLocator(ctx context.Context, on bool) (err error) {
	defer recoverInto(&err)
	session, ok := c.session.next.(protocol.LocatorSession)
	if !ok {
		return fault.Invalid.Errorf("the %s driver has no locator light", c.driver.Name)
	}
	return protocol.WhileBusy(ctx, c.settings, func() error { return session.SetLocator(ctx, on) })
}
