package bmc

import (
	"context"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// withMedia calls work for as long as the BMC is busy.
func (c *Conn) withMedia(ctx context.Context, work func(protocol.MediaSession) error) (err error) {
	defer recoverInto(&err)
	session, ok := c.session.next.(protocol.MediaSession)
	if !ok {
		return fault.Invalid.Errorf("the %s driver has no virtual media; only redfish has", c.driver.Name)
	}
	return protocol.WhileBusy(ctx, c.settings, func() error { return work(session) })
}

// InsertMedia empties the BMC's CD drives, and puts the ISO at a URL into one of them. It returns the name of that slot.
func (c *Conn) InsertMedia(ctx context.Context, url string) (slot string, err error) {
	err = c.withMedia(ctx, func(session protocol.MediaSession) (err error) {
		slot, err = session.InsertMedia(ctx, url)
		return err
	})
	return slot, err
}

// BootFromMedia sets the machine to boot from the virtual CD drive, once.
func (c *Conn) BootFromMedia(ctx context.Context) error {
	if c.leavesBootDevice {
		return nil
	}
	return c.withMedia(ctx, func(session protocol.MediaSession) error { return session.BootFromMedia(ctx) })
}

// EjectMedia ejects the ISOs with these file names, and reports whether the BMC held any.
func (c *Conn) EjectMedia(ctx context.Context, files []string) (held bool, err error) {
	err = c.withMedia(ctx, func(session protocol.MediaSession) error {
		found, err := session.EjectMedia(ctx, files)
		held = held || found
		return err
	})
	return held, err
}
