package tree

import (
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// The limits of one walk. The largest recorded server, a DGX H100, needs a third of each or less.
const (
	maxRequests     = 3000
	maxResources    = 5000 // whether each took a request or came inside another
	maxBytes        = 16 << 20
	maxDecodedBytes = 64 << 20 // of all replies, by the estimate of jsondoc.Cost
	maxMembers      = 1024     // of one collection, array or list in the report
	maxPathLength   = 512
	maxTextLength   = 200
	maxUnread       = 32 // paths that the report names for one list

	defaultTimeLimit  = 5 * time.Minute
	defaultRetryPause = 500 * time.Millisecond
)

// maxInFlight is how many requests one BMC gets at a time, from all the walks of this process together.
const maxInFlight = 4

// hosts has an entry for each BMC that is being read. The nodes of a blade chassis share one.
var hosts = struct {
	sync.Mutex
	byName map[string]*host
}{byName: map[string]*host{}}

type host struct {
	inFlight *semaphore.Weighted
	walks    int
}

// shareHost returns the semaphore of a BMC's requests, and the function that ends its use.
func shareHost(name string) (inFlight *semaphore.Weighted, leave func()) {
	name = strings.ToLower(name)
	hosts.Lock()
	defer hosts.Unlock()
	h := hosts.byName[name]
	if h == nil {
		h = &host{inFlight: semaphore.NewWeighted(maxInFlight)}
		hosts.byName[name] = h
	}
	h.walks++
	return h.inFlight, func() {
		hosts.Lock()
		defer hosts.Unlock()
		h.walks--
		if h.walks == 0 {
			delete(hosts.byName, name)
		}
	}
}
