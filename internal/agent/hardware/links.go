//go:build linux

package hardware

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"muster/internal/hardware/inventory"
)

// linkWatch waits for links to come up, and for their switches to describe themselves.
type linkWatch struct {
	options Options
	nics    func() []inventory.Interface
	// listen passes on each LLDP frame that a NIC receives, until the context ends.
	listen func(ctx context.Context, nic string, receive func([]inventory.TLV)) error
}

// heard is a frame that a NIC received, or the reason why it cannot listen.
type heard struct {
	nic   string
	frame []inventory.TLV
	err   error
}

// watchedLink is what is known of one NIC so far.
type watchedLink struct {
	upSince     time.Time // zero while it has had no carrier
	frame       []inventory.TLV
	heardSwitch bool
	isDeaf      bool
}

// run returns the frame that each NIC heard, by its name. It ends once each NIC has a link or has had its time
// to get one, and each link has heard its switch or has been listened on for the whole LLDP timeout.
func (w linkWatch) run(ctx context.Context) map[string][]inventory.TLV {
	ctx, cancel := context.WithTimeout(ctx, w.options.LinkWait+w.options.LLDPTimeout)
	defer cancel()
	started := time.Now()
	links := map[string]*watchedLink{}
	frames := make(chan heard)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for machine := w.look(ctx, links, frames); ctx.Err() == nil && w.mustWait(machine, links, started); {
		select {
		case h := <-frames:
			links[h.nic].record(h, machine)
		case <-poll.C:
			machine = w.look(ctx, links, frames)
		case <-ctx.Done():
		}
	}
	received := map[string][]inventory.TLV{}
	for name, link := range links {
		received[name] = link.frame
	}
	return received
}

// look notes the carriers, and starts to listen on the NICs that are new.
func (w linkWatch) look(ctx context.Context, links map[string]*watchedLink, frames chan<- heard) *inventory.Report {
	machine := &inventory.Report{Inventory: inventory.Inventory{Interfaces: w.nics(), Boot: inventory.Boot{PXEInterface: w.options.BootInterface}}}
	for _, nic := range machine.Inventory.Interfaces {
		if links[nic.Name] == nil {
			links[nic.Name] = &watchedLink{}
			if w.options.LLDPTimeout > 0 {
				go w.forward(ctx, nic.Name, frames)
			}
		}
		if nic.HasCarrier && links[nic.Name].upSince.IsZero() {
			links[nic.Name].upSince = time.Now()
		}
	}
	return machine
}

func (w linkWatch) forward(ctx context.Context, nic string, frames chan<- heard) {
	send := func(h heard) {
		select {
		case frames <- h:
		case <-ctx.Done():
		}
	}
	_, err := guarded(ctx, w.options.LinkWait+w.options.LLDPTimeout+readLimit, func() (struct{}, error) {
		return struct{}{}, w.listen(ctx, nic, func(frame []inventory.TLV) { send(heard{nic: nic, frame: frame}) })
	})
	if ctx.Err() == nil {
		send(heard{nic: nic, err: cmp.Or(err, errors.New("its socket was closed"))})
	}
}

// record keeps a switch's frame, or else any. The firmware of some NICs sends frames too, and more often.
func (l *watchedLink) record(h heard, machine *inventory.Report) {
	switch {
	case h.err != nil:
		slog.Warn("cannot listen for LLDP", "interface", h.nic, "error", h.err)
		l.isDeaf = true
	case !l.heardSwitch:
		l.frame = h.frame
		l.heardSwitch = len(machine.Neighbours().SwitchTLVs(inventory.Interface{LLDP: h.frame})) > 0
	}
}

// mustWait passes over the links that lead to no switch: those to the BMC, and InfiniBand.
func (w linkWatch) mustWait(machine *inventory.Report, links map[string]*watchedLink, started time.Time) bool {
	for _, nic := range machine.NICs() {
		link := links[nic.Name]
		switch {
		case nic.Medium() != "":
		case link.upSince.IsZero():
			if time.Since(started) < w.options.LinkWait {
				return true
			}
		case !link.heardSwitch && !link.isDeaf && time.Since(link.upSince) < w.options.LLDPTimeout:
			return true
		}
	}
	return false
}
