package bmc

import (
	"context"
	"time"

	"muster/internal/bmc/redfish/tree"
	"muster/internal/platform/fault"
)

// treeSession is a session whose BMC describes the machine's hardware.
type treeSession interface {
	tree.BMC
	TreeRequest(limit time.Duration) tree.Request
}

// ReadHardware reads the machine's inventory from its BMC, within limit. It sends nothing but reads.
func (c *Conn) ReadHardware(ctx context.Context, limit time.Duration) (_ tree.Reading, err error) {
	defer recoverInto(&err)
	session, ok := c.session.next.(treeSession)
	if !ok {
		return tree.Reading{}, fault.Invalid.Errorf("the %s driver cannot read the hardware from a BMC; only redfish can", c.driver.Name)
	}
	return tree.Read(ctx, recoveringTree{next: session}, session.TreeRequest(limit))
}

// recoveringTree recovers in each call, since the reader makes them from goroutines of its own.
type recoveringTree struct{ next tree.BMC }

func (t recoveringTree) Get(ctx context.Context, path string) (_ []byte, err error) {
	defer recoverInto(&err)
	return t.next.Get(ctx, path)
}
