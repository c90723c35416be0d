package netboot

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/run"
)

const (
	// maxWaiting bounds the requests that wait for an answer. Machines repeat those that are dropped.
	maxWaiting = 4096
	// maxBatch bounds the requests whose leases share one commit.
	maxBatch = 500
	// batchTimeout is about when a machine asks again anyway.
	batchTimeout = 4 * time.Second
)

var dhcpPackets = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "muster_netboot_dhcp_packets_total",
	Help: "DHCP packets that arrived, by what became of them.",
}, []string{"result"})

// responder is the server or the proxy.
type responder interface {
	answerAll(ctx context.Context, requests []request) ([]answer, error)
}

// dhcpService passes the requests that the gate admits to a responder, and sends its replies.
type dhcpService struct {
	gate      *Gate
	responder responder
	recorder  *recorder
	log       *slog.Logger
	warnings  *warnings
	send      func(fromPort int, packet []byte, to netip.AddrPort) error
	waiting   chan request
}

// read takes packets from a socket until that is closed.
func (d *dhcpService) read(conn *net.UDPConn, port int) {
	buffer := make([]byte, maxPacket+1) // One more shows that a packet was too long.
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			d.warnings.log("cannot read DHCP requests", "error", err)
			continue
		}
		d.receive(buffer[:n], from, port)
	}
}

// receive does no I/O, so that the kernel's buffer empties quickly during a burst.
func (d *dhcpService) receive(packet []byte, from netip.AddrPort, port int) {
	r, err := parseRequest(packet, from, port)
	if err != nil {
		dhcpPackets.WithLabelValues("malformed").Inc()
		d.log.Debug("a DHCP packet is ignored", "from", from, "reason", err)
		return
	}
	admitted := d.gate.admit(r.mac)
	if !admitted.served() || r.ClassIdentifier() == probeClass {
		dhcpPackets.WithLabelValues("filtered").Inc()
		d.noteFiltered(r, admitted)
		return
	}
	select {
	case d.waiting <- r:
	default:
		dhcpPackets.WithLabelValues("dropped").Inc()
	}
}

func (d *dhcpService) noteFiltered(r request, admitted admission) {
	if !r.client.boots() || r.MessageType() != dhcpv4.MessageTypeDiscover {
		return
	}
	d.log.Debug("not answered, as it is not being inspected or this host is a standby", "request", r.describe())
	if admitted == unknown {
		d.recorder.addUnanswered(run.UnansweredRequest{MAC: r.mac, Relay: r.relay.describe(), HeardAt: r.heardAt})
	}
}

// run answers until ctx ends. Requests that arrive during one commit share the next.
func (d *dhcpService) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-d.waiting:
			d.answerBatch(ctx, takeWaiting(d.waiting, []request{first}, maxBatch))
		}
	}
}

func (d *dhcpService) answerBatch(ctx context.Context, requests []request) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	answers, err := d.responder.answerAll(ctx, requests)
	if err != nil {
		dhcpPackets.WithLabelValues("dropped").Add(float64(len(requests)))
		d.warnings.log("DHCP requests are not answered", "error", err)
		return
	}
	for _, a := range answers {
		dhcpPackets.WithLabelValues(d.deliver(a)).Inc()
	}
}

// deliver sends and records an answer, and returns the label to count it under.
func (d *dhcpService) deliver(a answer) (result string) {
	mac := a.request.mac
	// The gate is asked again, as the commit may have outlasted the inspection or this host's lease.
	if !d.gate.admit(mac).served() {
		return "filtered"
	}
	result = "no_reply"
	if a.reply != nil {
		result = strings.ToLower(a.reply.MessageType().String())
		if err := d.send(a.request.port, a.reply.ToBytes(), a.destination()); err != nil {
			d.warnings.log("a DHCP reply cannot be sent", "error", err)
			a.warn(run.StepDHCPUnsent, "the reply to %s cannot be sent: %v; check this host's route to that address", a.destination().Addr(), err)
			result = "dropped"
		}
	}
	for _, event := range a.events {
		d.recorder.addStep(mac, event)
	}
	return result
}

// takeWaiting appends what is in a channel now, up to a limit.
func takeWaiting[T any](queue <-chan T, taken []T, limit int) []T {
	for len(taken) < limit {
		select {
		case item := <-queue:
			taken = append(taken, item)
		default:
			return taken
		}
	}
	return taken
}
