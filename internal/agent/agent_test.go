package agent_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"muster/internal/agent"
	"muster/internal/hardware/inventory"
)

// serve answers with each status in turn, and with the last from then on.
func serve(t *testing.T, statuses ...int) (agent.Callback, chan string) {
	bodies := make(chan string, 100)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.WriteHeader(statuses[min(len(bodies), len(statuses))-1])
		_, _ = io.WriteString(w, `{"uuid": "the-node", "error": {"message": "the reason"}}`)
	}))
	t.Cleanup(service.Close)
	return agent.Callback{URLs: []string{service.URL}}, bodies
}

func TestDeliverRepeatsTheSameBytes(t *testing.T) {
	callback, bodies := serve(t, http.StatusServiceUnavailable, http.StatusConflict, http.StatusAccepted)
	uuid, err := callback.Deliver(t.Context(), agent.Report{})
	if uuid != "the-node" || err != nil || len(bodies) != 3 {
		t.Fatalf("got %q, %v after %d tries", uuid, err, len(bodies))
	}
	if first, second := <-bodies, <-bodies; first != second {
		t.Errorf("a retry sent %s, not %s", second, first)
	}
}

func TestDeliverStopsAtARefusal(t *testing.T) {
	callback, bodies := serve(t, http.StatusNotFound)
	_, err := callback.Deliver(t.Context(), agent.Report{})
	if err == nil || !strings.HasSuffix(err.Error(), "404 Not Found: the reason") || len(bodies) != 1 {
		t.Errorf("got %v after %d tries", err, len(bodies))
	}
}

func TestDeliverGivesUpWithItsContext(t *testing.T) {
	callback, _ := serve(t, http.StatusBadGateway)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := callback.Deliver(ctx, agent.Report{}); err == nil || !strings.Contains(err.Error(), "gave up") {
		t.Errorf("got %v", err)
	}
}

func TestRootDiskIsTheSmallestOfUsableSize(t *testing.T) {
	disks := []inventory.Disk{{Name: "/dev/sda", Size: 1 << 30}, {Name: "/dev/sdd", Size: 9 << 30}, {Name: "/dev/sdc", Size: 8 << 30}, {Name: "/dev/sdb", Size: 8 << 30}}
	if root := agent.NewReport("", inventory.Inventory{Disks: disks}, nil).RootDisk; root.Name != "/dev/sdb" {
		t.Errorf("root disk = %s", root.Name)
	}
	if root := agent.NewReport("", inventory.Inventory{Disks: disks[:1]}, nil).RootDisk; root != nil {
		t.Errorf("root disk = %s, want none", root.Name)
	}
}
