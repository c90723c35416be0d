// Package netboot boots machines from the network: it is a DHCP server or proxy, a TFTP server and the server
// for UEFI HTTP boot. It is also a driver of the PXE filter, so it answers only the machines that the filter
// serves, and only while this host holds the filter's lease.
package netboot

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"muster/internal/config"
)

// Store is the part of the database that netboot uses.
type Store interface {
	LeaseStore
	Timelines
}

// Server has its ports open. It answers once it runs and its Gate is opened.
type Server struct {
	// Gate is for a pxefilter.Filter to drive.
	Gate *Gate

	setup
	store    Store
	log      *slog.Logger
	warnings *warnings
	recorder *recorder
	files    files
}

// Open checks this host, and opens the ports. If anything is wrong, the error is Problems.
func Open(settings config.Config, store Store, log *slog.Logger) (*Server, error) {
	prepared, problems := prepare(settings)
	if len(problems) > 0 {
		return nil, problems
	}
	return newServer(prepared, store, log), nil
}

func newServer(prepared setup, store Store, log *slog.Logger) *Server {
	s := &Server{Gate: &Gate{}, setup: prepared, store: store, log: log, warnings: newWarnings(log)}
	s.recorder = newRecorder(s.Gate, store, s.warnings)
	s.files = files{loaders: s.loaders, gate: s.Gate}
	return s
}

// Describe says what is served, in lines for an operator.
func (s *Server) Describe() string {
	addresses := "from the site's DHCP server; this is a proxy"
	if !s.settings.IsProxy() {
		addresses = strings.Trim(fmt.Sprint(s.pools), "[]")
	}
	udpPorts := "67, 69"
	if s.settings.IsProxy() {
		udpPorts += ", 4011"
	}
	ways, _ := s.loaders.offered()
	return fmt.Sprintf("Machines under inspection boot from %s, %s.\n  Addresses          %s\n  Boots              %s\n  Ports to let in    UDP %s; TCP %d\n",
		s.link.Name, s.link.prefix.Addr(), addresses, strings.Join(ways, "; "), udpPorts, s.settings.HTTPPort)
}

// Run serves DHCP and TFTP until ctx ends.
func (s *Server) Run(ctx context.Context) {
	s.log.Info("booting machines", "interface", s.link.Name, "address", s.link.prefix.Addr(), "mode", s.settings.Mode, "pools", fmt.Sprint(s.pools))
	_, gaps := s.loaders.offered()
	for _, gap := range gaps {
		s.log.Warn(gap)
	}
	if s.link.Flags&net.FlagRunning == 0 {
		s.log.Warn("the interface has no link; check its cable and its switch port", "interface", s.link.Name)
	}

	var work sync.WaitGroup
	defer work.Wait()
	defer s.ports.closeUDP()
	work.Go(func() { s.recorder.run(ctx) })
	// A block must fit one frame, with the headers of IP, UDP and TFTP.
	blockSize := min(s.settings.TFTPBlockSize, s.link.MTU-32)
	work.Go(func() { s.newTFTP().serve(ctx, s.ports.tftp, blockSize) })
	if !s.settings.IsProxy() {
		work.Go(func() { s.warnOfOtherServer(ctx) })
	}
	dhcp := s.newDHCP(s.neighbours(ctx))
	for port, conn := range s.ports.dhcp {
		work.Go(func() { dhcp.read(conn, port) })
	}
	dhcp.run(ctx)
}

func (s *Server) newTFTP() *tftpService {
	return &tftpService{files: s.files, recorder: s.recorder, warnings: s.warnings, byAddress: map[netip.Addr]int{}}
}

func (s *Server) newDHCP(neighbours map[netip.Addr]string) *dhcpService {
	address := s.link.prefix.Addr()
	dhcp := &dhcpService{gate: s.Gate, recorder: s.recorder, log: s.log, warnings: s.warnings, send: s.ports.send, waiting: make(chan request, maxWaiting)}
	if s.settings.IsProxy() {
		dhcp.responder = dhcpProxy{address: address, loaders: s.loaders}
		return dhcp
	}
	dhcp.responder = &dhcpServer{
		address: address, ranges: s.pools, neighbours: neighbours, settings: s.settings, loaders: s.loaders, gate: s.Gate, store: s.store, now: time.Now,
	}
	return dhcp
}
