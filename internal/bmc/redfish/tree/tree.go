// Package tree reads a server's hardware from the tree of resources that its Redfish BMC shows.
//
// walk.go, links.go and members.go fetch resources. A file for each kind of hardware says where its
// facts are. machine.go calls those, and report.go is the shape of the result.
package tree

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// BMC is a login to one Redfish service.
type BMC interface {
	// Get returns the JSON object at a path, which may have a query. Several goroutines may call it at once.
	// A 404 is fault.NotFound. A refused login is fault.Unauthorized. Trouble that may pass is fault.Unavailable.
	Get(ctx context.Context, path string) ([]byte, error)
}

// Request says what to read.
type Request struct {
	Scheme string // of the BMC's URL
	Host   string // likewise, with its port if it has one
	System string // the path of the ComputerSystem
	// Limit is how long the whole reading may take; five minutes if it is zero.
	Limit time.Duration
	// RetryPause is the wait before a failed request is repeated; half a second if it is zero.
	RetryPause time.Duration
}

// Reading is what a BMC told.
type Reading struct {
	// Report is JSON in the shape of a ramdisk's report.
	Report   []byte
	Requests int
	// Warnings tell the operator what is not measured.
	Warnings []string
}

// Read walks the tree. It fails only if the system itself cannot be read, the login is refused, ctx ends
// or the trouble is Muster's own. Whatever else cannot be read is listed in the report as unread.
func Read(ctx context.Context, bmc BMC, request Request) (Reading, error) {
	request.Limit = cmp.Or(request.Limit, defaultTimeLimit)
	request.RetryPause = cmp.Or(request.RetryPause, defaultRetryPause)
	w := startWalk(ctx, bmc, request)
	defer w.close()

	m, err := w.readMachine()
	if err := cmp.Or(w.failure(), err, ctx.Err()); err != nil {
		return Reading{}, err
	}
	result := w.assemble(m)
	body, err := json.Marshal(result)
	if err != nil {
		return Reading{}, fmt.Errorf("could not write the report: %w", err)
	}
	return Reading{Report: body, Requests: int(w.requests.Load()), Warnings: warnings(result)}, nil
}
