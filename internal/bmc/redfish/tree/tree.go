// Package tree reads a server's hardware from the tree of resources that its Redfish BMC shows.
package tree

import (
	"context"
	"time"

	"muster/internal/platform/fault"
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
	// Limit is how long the whole reading may take.
	Limit time.Duration
}

// Reading is what a BMC told.
type Reading struct {
	// Report is JSON in the shape of a ramdisk's report.
	Report   []byte
	Requests int
	// Warnings tell the operator what is not measured.
	Warnings []string
}

// Read walks the tree. It fails only if the system itself cannot be read.
func Read(_ context.Context, _ BMC, _ Request) (Reading, error) {
	return Reading{}, fault.Invalid.Errorf("reading the hardware from a BMC is not built yet")
}
