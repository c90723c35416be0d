package ironic_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fence"
	"muster/internal/run"
)

// ironicPower keeps a node's power state as Ironic does, for a machine that switches at once.
type ironicPower struct {
	mu    sync.Mutex
	state node.PowerState
}

func (p *ironicPower) answer(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if strings.HasSuffix(r.URL.Path, "/states/power") {
		p.state = node.PowerOn
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("power off")) {
			p.state = node.PowerOff
		}
	}
	fmt.Fprintf(w, `{"uuid": %q, "power_state": %q}`, nodeUUID, p.state)
}

func TestS02ARetriedBootDoesNotRebootAgain(t *testing.T) {
	const (
		device = `PUT /v1/nodes/N/management/boot_device {"boot_device":"pxe","persistent":false}`
		off    = `PUT /v1/nodes/N/states/power {"target":"power off"}`
		reboot = `PUT /v1/nodes/N/states/power {"target":"rebooting"}`
	)
	for state, want := range map[node.PowerState][]string{
		"":            {device, reboot},
		node.PowerOff: {device, reboot},
		node.PowerOn:  {device, off, reboot},
	} {
		b := newBench(t, (&ironicPower{state: state}).answer)
		n := node.Node{UUID: nodeUUID, PowerState: state}
		equal(t, errors.Join(b.PrepareBoot(t.Context(), n), b.Boot(t.Context(), n)), nil)
		n, err := b.Node(t.Context(), nodeUUID)
		equal(t, errors.Join(err, b.Boot(t.Context(), n)), nil)
		equal(t, b.writes, want)
	}
}

func TestS01NoWriteReachesIronicOnceTheFenceRefuses(t *testing.T) {
	errInService := errors.New("in service")
	n := node.Node{UUID: nodeUUID}
	for name, write := range map[string]func(context.Context, *bench) error{
		"boot device": func(ctx context.Context, b *bench) error { return b.PrepareBoot(ctx, n) },
		"boot":        func(ctx context.Context, b *bench) error { return b.Boot(ctx, n) },
		"power off":   func(ctx context.Context, b *bench) error { return b.PowerOff(ctx, n) },
		"enrol":       func(ctx context.Context, b *bench) error { return b.Enroll(ctx, n) },
		"delete a port": func(ctx context.Context, b *bench) error {
			_, err := b.Apply(ctx, "run", n, plan.Plan{DeletePorts: []node.Port{{UUID: "p"}}})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, accept)
			b.addRun(t, run.Run{})
			var state error
			// The reading is a call to Ironic too, made while the write holds its place.
			read := func(ctx context.Context) error {
				_, err := b.Node(ctx, nodeUUID)
				return errors.Join(err, state)
			}
			err := fence.Guard(t.Context(), read, func(ctx context.Context) error {
				state = errInService
				return write(ctx, b)
			})
			if !errors.Is(err, errInService) || len(b.writes) > 0 {
				t.Errorf("wrote %v, and got %v", b.writes, err)
			}
		})
	}
}

func TestS01WritesThatReadFirstDoNotWaitForEachOther(t *testing.T) {
	b := newBench(t, accept)
	read := func(ctx context.Context) error {
		_, err := b.Node(ctx, nodeUUID)
		return err
	}
	var writers sync.WaitGroup
	for range 20 { // ten times as many as may be in flight
		writers.Go(func() {
			equal(t, fence.Guard(t.Context(), read, func(ctx context.Context) error { return b.Boot(ctx, node.Node{UUID: nodeUUID}) }), nil)
		})
	}
	writers.Wait()
	equal(t, len(b.writes), 20)
}

func TestAMachineThatStaysOnIsKnownFromTheFirstReading(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-OpenStack-Ironic-API-Maximum-Version", "1.101")
		field := ""
		if r.Header.Get("X-OpenStack-Ironic-API-Version") == "1.95" {
			field = `, "disable_power_off": true`
		}
		fmt.Fprintf(w, `{"uuid": %q, "power_state": "power on"%s}`, nodeUUID, field)
	})
	n, err := b.Node(t.Context(), nodeUUID)
	equal(t, errors.Join(err, b.PrepareBoot(t.Context(), n), b.Restart(t.Context(), n)), nil)
	equal(t, n.StaysOn(), true)
	equal(t, b.writes, []string{
		`PUT /v1/nodes/N/management/boot_device {"boot_device":"pxe","persistent":false}`,
		`PUT /v1/nodes/N/states/power {"target":"rebooting"}`,
	})
}
