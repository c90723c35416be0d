package netboot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"golang.org/x/net/ipv4"

	"muster/internal/config"
)

const tftpPort = 69

// ports are the open sockets on the provisioning network.
type ports struct {
	address netip.Addr
	dhcp    map[int]*net.UDPConn // by port
	tftp    *net.UDPConn
	http    net.Listener
}

// openPorts opens as many as it can, and says what to do about each of the others.
func openPorts(l link, settings config.Netboot) (p ports, problems []error) {
	p = ports{address: l.prefix.Addr(), dhcp: map[int]*net.UDPConn{}}
	lacksRights := false
	check := func(err error, inUse string) {
		switch {
		case errors.Is(err, syscall.EADDRINUSE):
			problems = append(problems, errors.New(inUse))
		case errors.Is(err, os.ErrPermission):
			lacksRights = true
		case err != nil:
			problems = append(problems, err)
		}
	}
	listenUDP := func(what string, address netip.Addr, port int) *net.UDPConn {
		listener := net.ListenConfig{Control: onlyOn(l.Name)}
		conn, err := listener.ListenPacket(context.Background(), "udp4", netip.AddrPortFrom(address, uint16(port)).String())
		check(err, fmt.Sprintf("another program serves %s on %s (UDP port %d); `ss -ulpn sport = %[3]d` names it. Stop it, or keep it off this interface", what, l.Name, port))
		udp, _ := conn.(*net.UDPConn)
		return udp
	}

	// Only a socket without an address hears broadcasts.
	p.dhcp[dhcpv4.ServerPort] = listenUDP("DHCP", netip.IPv4Unspecified(), dhcpv4.ServerPort)
	if settings.IsProxy() {
		p.dhcp[bootServerPort] = listenUDP("proxy DHCP", netip.IPv4Unspecified(), bootServerPort)
	}
	p.tftp = listenUDP("TFTP", p.address, tftpPort)
	httpAddress := netip.AddrPortFrom(p.address, uint16(settings.HTTPPort))
	var err error
	p.http, err = net.Listen("tcp4", httpAddress.String())
	check(err, fmt.Sprintf("%s is already in use; stop what listens there, or choose another port with --set netboot.http_port=PORT", httpAddress))

	if lacksRights {
		program, _ := os.Executable()
		problems = append(problems, fmt.Errorf("this user may not open the ports of DHCP and TFTP; run it as root, or allow it with: setcap cap_net_bind_service,cap_net_raw+ep %s", program))
	}
	return p, problems
}

// send sends a DHCP reply from our address, which need not be the interface's first.
func (p ports) send(fromPort int, packet []byte, to netip.AddrPort) error {
	source := ipv4.ControlMessage{Src: p.address.AsSlice()}
	_, _, err := p.dhcp[fromPort].WriteMsgUDPAddrPort(packet, source.Marshal(), to)
	return err
}

func (p ports) close() {
	p.closeUDP()
	if p.http != nil {
		p.http.Close()
	}
}

// closeUDP leaves the HTTP listener to its server, which drains it.
func (p ports) closeUDP() {
	for _, conn := range p.dhcp {
		if conn != nil {
			conn.Close()
		}
	}
	if p.tftp != nil {
		p.tftp.Close()
	}
}
