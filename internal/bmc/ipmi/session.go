package ipmi

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	goipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
)

// sendsPerTimeout is how many times an unanswered datagram is sent within bmc.timeout.
const sendsPerTimeout = 5

var bootSelectors = map[string]types.BootDeviceSelector{
	protocol.PXE:   types.BootDeviceSelectorForcePXE,
	protocol.Disk:  types.BootDeviceSelectorForceHardDrive,
	protocol.CDROM: types.BootDeviceSelectorForceCDROM,
	protocol.BIOS:  types.BootDeviceSelectorForceBIOSSetup,
}

var chassisControls = map[node.PowerState]chassis.ChassisControl{
	node.PowerOn:      chassis.ChassisControlPowerUp,
	node.PowerOff:     chassis.ChassisControlPowerDown,
	node.SoftPowerOff: chassis.ChassisControlSoftShutdown,
}

// session implements protocol.Session.
type session struct {
	endpoint
	client *goipmi.Client
	socket *fencedSocket
}

// fencedSocket sends no datagram of a write on an old reading. go-ipmi sends an unanswered one
// again, and would do that after a stall of any length.
type fencedSocket struct {
	net.Conn
	writing atomic.Pointer[context.Context] // of the write under way, if any
}

func (s *fencedSocket) Write(datagram []byte) (int, error) {
	if ctx := s.writing.Load(); ctx != nil {
		if err := fence.Check(*ctx); err != nil {
			return 0, err
		}
	}
	return s.Conn.Write(datagram)
}

// fenceWith puts each datagram under the fence of ctx, until end is called.
func (s *fencedSocket) fenceWith(ctx context.Context) (end func()) {
	s.writing.Store(&ctx)
	return func() { s.writing.Store(nil) }
}

// openSocket is a dialer that gives go-ipmi a socket which we have already opened. go-ipmi's own
// dialing supports neither contexts nor IPv6, and leaves the socket open after a failed login.
type openSocket struct{ conn net.Conn }

func (o openSocket) Dial(string, string) (net.Conn, error) { return o.conn, nil }

func (e endpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	var err error
	for _, suite := range e.cipherSuites {
		var s *session
		s, err = e.login(ctx, settings.Timeout, suite)
		if err == nil {
			return s, nil
		}
		// Only a refused suite is worth a second login: wrong passwords lock accounts.
		if !errors.Is(err, fault.Invalid) {
			break
		}
	}
	return nil, err
}

func (e endpoint) login(ctx context.Context, timeout time.Duration, suite types.CipherSuiteID) (*session, error) {
	client, err := goipmi.NewClient("", 0, e.username, e.password)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	dialer := net.Dialer{Timeout: timeout}
	conn, err := dialer.DialContext(ctx, "udp", e.address)
	if err != nil {
		return nil, e.explain("log in", err)
	}
	socket := &fencedSocket{Conn: conn}
	client.WithUDPProxy(openSocket{conn: socket})
	client.WithCipherSuiteID(suite)
	client.WithMaxPrivilegeLevel(e.privilege)
	client.WithTimeout(timeout / sendsPerTimeout)
	client.WithRetry(sendsPerTimeout - 1)
	if e.version15 {
		client.WithInterface(goipmi.InterfaceLan)
	}
	if err := client.Connect(ctx); err != nil {
		socket.Close()
		return nil, e.explainLogin(err)
	}
	return &session{endpoint: e, client: client, socket: socket}, nil
}

func (s *session) Power(ctx context.Context) (protocol.PowerReading, error) {
	status, err := s.client.GetChassisStatus(ctx)
	switch {
	case err != nil:
		return protocol.PowerReading{}, s.explain("read the power state", err)
	case status.PowerIsOn:
		return protocol.PowerReading{State: node.PowerOn}, nil
	default:
		return protocol.PowerReading{State: node.PowerOff}, nil
	}
}

func (s *session) RequestPower(ctx context.Context, target node.PowerState) error {
	endFence := s.socket.fenceWith(ctx)
	defer endFence()
	_, err := s.client.ChassisControl(ctx, chassisControls[target])
	return s.explain(string(target), err)
}

func (s *session) BootDevice(ctx context.Context) (string, bool, error) {
	var flags types.BootOptionParam_BootFlags
	if err := s.client.GetSystemBootOptionsParamFor(ctx, &flags); err != nil {
		return "", false, s.explain("read the boot device", err)
	}
	return protocol.DeviceNamed(bootSelectors, flags.BootDeviceSelector), flags.Persist, nil
}

func (s *session) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	endFence := s.socket.fenceWith(ctx)
	defer endFence()
	action := "set the boot device to " + device
	if s.keepBootDevice {
		// A node may wait longer than 60 s for its turn to power on. Not every BMC has the parameter.
		err := s.client.SetSystemBootOptionsParamFor(ctx, &types.BootOptionParam_BMCBootFlagValidBitClear{DontClearOnCommandReceivedTimeout: true})
		_, refused := errors.AsType[*types.ResponseError](err)
		if err != nil && !refused {
			return s.explain(action, err)
		}
	}
	err := s.client.SetBootDevice(ctx, bootSelectors[device], s.bootType, persistent)
	return s.explain(action, err)
}

func (s *session) Check(context.Context) (string, []protocol.Problem) {
	if s.privilege >= types.PrivilegeLevelOperator {
		return "", nil
	}
	return "", []protocol.Problem{{
		Cause:   protocol.Privilege,
		Message: "driver_info.ipmi_priv_level is too low to boot the machine; it takes OPERATOR or ADMINISTRATOR",
	}}
}

func (s *session) Logout(ctx context.Context) {
	_ = s.client.Close(ctx) // The session expires by itself otherwise.
}
