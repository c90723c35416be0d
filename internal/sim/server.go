package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// Server is one simulated machine. Its methods may be called at any time.
type Server struct {
	fleet  *Fleet
	number int // from 1
	name   string
	// What an operator would enrol it with, besides the usual.
	extra            jsondoc.Object
	enrolledPassword string

	mu          sync.Mutex
	hardware    Hardware
	on          bool
	change      *time.Timer // a slow power change under way
	switchedAt  time.Time   // when the power last changed
	override    bootOverride
	bootMode    string
	locatorOn   bool
	stopRamdisk context.CancelFunc
	boots       int
	powerOns    []time.Time
	replies     []int
	writes      []Write
	writtenAt   time.Time // when the last write took effect
	revision    int       // counts those writes, for ETags
	task        *task     // the latest

	discs           map[string]disc // by slot
	bootedDiscs     []string
	firstBootDevice string // for the next boot, as an iDRAC's attribute
	machine         Machine

	quirks           Quirks
	neverReport      bool
	ramdiskError     string
	silent           bool
	powerDelay       time.Duration
	refuseBootDevice bool
	latency          time.Duration
	nonsense         bool
	nonsenseGiven    int
}

func newServer(f *Fleet, number int) *Server {
	s := &Server{fleet: f, number: number, name: serverName(number), hardware: buildHardware(number), override: noOverride, bootMode: "UEFI", discs: map[string]disc{}}
	if f.options.Delivery != nil {
		f.options.Delivery.deliver(s)
	}
	return s
}

func serverName(number int) string { return fmt.Sprintf("sim-%03d", number) }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Node is the server as an operator would enrol it. It has no UUID yet.
func (s *Server) Node() node.Node {
	extra := jsondoc.Object{"simulated": true}
	maps.Copy(extra, s.extra)
	return node.Node{
		Name:   s.name,
		Driver: "redfish",
		DriverInfo: jsondoc.Object{
			"redfish_address":   s.bmcURL(),
			"redfish_system_id": s.path(),
			"redfish_username":  Username,
			"redfish_password":  cmp.Or(s.enrolledPassword, Password),
		},
		Extra: extra,
	}
}

// Ports is what an operator would enrol with the node: the NIC that it boots from.
func (s *Server) Ports() []node.Port {
	return []node.Port{{Address: macAddress(s.number, 0), PXEEnabled: true}}
}

// Power is the state that the machine is in, whatever its BMC would say.
func (s *Server) Power() node.PowerState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.on {
		return node.PowerOn
	}
	return node.PowerOff
}

// Boots counts the boots from the network.
func (s *Server) Boots() (count int) {
	s.locked(func() { count = s.boots })
	return count
}

// PowerOnTimes lists when the machine came on, whatever it then booted from.
func (s *Server) PowerOnTimes() (times []time.Time) {
	s.locked(func() { times = slices.Clone(s.powerOns) })
	return times
}

// Replies lists the HTTP statuses that the server's reports were answered with.
func (s *Server) Replies() (statuses []int) {
	s.locked(func() { statuses = slices.Clone(s.replies) })
	return statuses
}

// SetNeverReport makes later network boots hang before the ramdisk reports.
func (s *Server) SetNeverReport(never bool) { s.locked(func() { s.neverReport = never }) }

// SetRamdiskError puts an error into the report; "" takes it out.
func (s *Server) SetRamdiskError(text string) { s.locked(func() { s.ramdiskError = text }) }

// SetSilent makes the BMC leave every request about this server unanswered.
func (s *Server) SetSilent(silent bool) { s.locked(func() { s.silent = silent }) }

// SetPowerDelay makes each power change take this long.
func (s *Server) SetPowerDelay(delay time.Duration) { s.locked(func() { s.powerDelay = delay }) }

// SetRefuseBootDevice makes the BMC answer 400 to a change of the boot device.
func (s *Server) SetRefuseBootDevice(refuse bool) { s.locked(func() { s.refuseBootDevice = refuse }) }

// EditHardware changes, or replaces, what later reports describe.
func (s *Server) EditHardware(edit func(*Hardware)) { s.locked(func() { edit(&s.hardware) }) }

// SetPower presses the power button, which works at once and without the BMC.
func (s *Server) SetPower(on bool) { s.locked(func() { s.switchPower(on) }) }

// requestPower changes the power after the delay that SetPowerDelay gave. The caller holds s.mu.
func (s *Server) requestPower(on bool) {
	if s.powerDelay == 0 || on == s.on {
		s.switchPower(on)
		return
	}
	if s.change != nil {
		return
	}
	var change *time.Timer
	change = time.AfterFunc(s.powerDelay, func() {
		s.locked(func() {
			if s.change == change {
				s.switchPower(on)
			}
		})
	})
	s.change = change
}

// switchPower changes the power now, and cancels a delayed change. The caller holds s.mu.
func (s *Server) switchPower(on bool) {
	s.change = nil
	if on == s.on {
		return
	}
	if on && s.fleet.ctx.Err() != nil {
		return // The fleet is closing, so no new ramdisk may start.
	}
	s.on = on
	s.switchedAt = time.Now()
	if on {
		s.boot()
	} else if s.stopRamdisk != nil {
		s.stopRamdisk()
	}
}

func (s *Server) boot() {
	s.powerOns = append(s.powerOns, time.Now())
	fromNetwork := s.quirks.NoOverride || s.override.Target == "Pxe" && s.override.Enabled != "Disabled"
	image := s.discToBoot()
	s.firstBootDevice = ""
	if s.override.Enabled == "Once" {
		s.override = noOverride
	}
	switch {
	case image != "":
		s.bootedDiscs = append(s.bootedDiscs, image)
		if s.machine != nil {
			s.machine.BootFromCD(image)
			s.stopRamdisk = s.machine.PowerOff
			return
		}
		s.startRamdisk(func(ctx context.Context) { s.runDisc(ctx, image) })
	case fromNetwork:
		s.boots++
		s.startRamdisk(func(ctx context.Context) { s.runRamdisk(ctx, s.fleet.options.CallbackURL) })
	}
}

func (s *Server) startRamdisk(run func(context.Context)) {
	if s.boots+len(s.bootedDiscs) == 2 && s.number == losesDisk && s.fleet.options.LoseDisk {
		removeLastDisk(&s.hardware)
	}
	if !s.neverReport {
		ctx, stop := context.WithCancel(s.fleet.ctx)
		s.stopRamdisk = stop
		s.fleet.ramdisks.Go(func() { run(ctx) })
	}
}
