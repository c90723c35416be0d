package activities

import (
	"context"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fence"
)

// NodeSource reads nodes. Package registry has each method's contract.
type NodeSource interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	LocalNode(ctx context.Context, uuid string) (n node.Node, isLocal bool, err error)
}

// remoteReadingLife is how long a node that another service showed is taken to be unchanged.
// An activity's writes mostly follow each other within it, so that one call serves them all.
const remoteReadingLife = 5 * time.Second

// nodeReading is the node as an activity last read it.
type nodeReading struct {
	source NodeSource
	uuid   string

	node   node.Node
	readAt time.Time // of a node that another service showed
}

// refresh reads the node again. One in our own database is read every time.
func (r *nodeReading) refresh(ctx context.Context) error {
	n, isLocal, err := r.source.LocalNode(ctx, r.uuid)
	if err != nil {
		return err
	}
	if isLocal {
		r.node = n
		return nil
	}
	if fence.Age(r.readAt) < remoteReadingLife {
		return nil
	}
	began := time.Now()
	n, err = r.source.Node(ctx, r.uuid)
	if err != nil {
		return err
	}
	r.node = n
	r.readAt = began
	return nil
}

// expire makes the next refresh ask, however recent the last was.
func (r *nodeReading) expire() { r.readAt = time.Time{} }
