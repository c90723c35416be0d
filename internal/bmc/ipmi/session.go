package ipmi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
)

// logoutTimeout is short because a BMC drops a session that has been idle for a minute.
const logoutTimeout = 10 * time.Second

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
	node.Reboot:       chassis.ChassisControlHardReset,
}

// session implements protocol.Session.
type session struct {
	endpoint
	client client
	socket *fencedSocket
}

// fencedSocket sends no datagram of a write on an old reading. An unanswered one is
// sent again, and that could be after a stall of any length.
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

func (s *session) Power(ctx context.Context) (protocol.PowerReading, error) {
	var status chassis.GetChassisStatusResponse
	err := s.client.Exchange(ctx, &chassis.GetChassisStatusRequest{}, &status)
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
	control, exists := chassisControls[target]
	if !exists {
		return fault.Invalid.Errorf("IPMI has no command for %s that leaves the power on", target)
	}
	endFence := s.socket.fenceWith(ctx)
	defer endFence()
	err := s.client.Exchange(ctx, &chassis.ChassisControlRequest{ChassisControl: control}, &chassis.ChassisControlResponse{})
	return s.explain(string(target), err)
}

func (s *session) BootDevice(ctx context.Context) (string, bool, error) {
	const action = "read the boot device"
	var flags types.BootOptionParam_BootFlags
	selector, _, _ := flags.BootOptionParameter()
	var response chassis.GetSystemBootOptionsParamResponse
	if err := s.client.Exchange(ctx, &chassis.GetSystemBootOptionsParamRequest{ParamSelector: selector}, &response); err != nil {
		return "", false, s.explain(action, err)
	}
	if err := flags.Unpack(response.ParamData); err != nil {
		return "", false, protocol.Nonsense("could not %s: the reply of the BMC at %s is too short", action, s.address)
	}
	return protocol.DeviceNamed(bootSelectors, flags.BootDeviceSelector), flags.Persist, nil
}

func (s *session) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	endFence := s.socket.fenceWith(ctx)
	defer endFence()
	action := "set the boot device to " + device
	if s.keepBootDevice {
		// A node may wait longer than 60 s for its turn to power on. Not every BMC has the parameter.
		err := s.setBootOption(ctx, &types.BootOptionParam_BMCBootFlagValidBitClear{DontClearOnCommandReceivedTimeout: true})
		_, refused := errors.AsType[*types.ResponseError](err)
		if err != nil && !refused {
			return s.explain(action, err)
		}
	}
	return s.explain(action, s.setBootOption(ctx, &types.BootOptionParam_BootFlags{
		BootFlagsValid:     true,
		Persist:            persistent,
		BIOSBootType:       s.bootType,
		BootDeviceSelector: bootSelectors[device],
	}))
}

func (s *session) setBootOption(ctx context.Context, option types.BootOptionParameter) error {
	selector, _, _ := option.BootOptionParameter()
	request := &chassis.SetSystemBootOptionsParamRequest{ParamSelector: selector, ParamData: option.Pack()}
	return s.client.Exchange(ctx, request, &chassis.SetSystemBootOptionsParamResponse{})
}

// Check has no model to tell, and nothing of Secure Boot, which IPMI does not know.
func (s *session) Check(ctx context.Context) (string, []protocol.Problem) {
	err := s.checkBootOptions(ctx)
	if err != nil {
		return "", []protocol.Problem{protocol.ProblemOf(err)}
	}
	return "", nil
}

func (s *session) checkBootOptions(ctx context.Context) error {
	if s.privilege < types.PrivilegeLevelOperator {
		return protocol.Privilege.Mark(errors.New("driver_info.ipmi_priv_level is too low to boot the machine; it takes OPERATOR or ADMINISTRATOR"))
	}
	_, _, err := s.BootDevice(ctx)
	if errors.Is(err, fault.Invalid) {
		return protocol.NoBootOverride.Mark(fmt.Errorf("%w; %s", err, protocol.LeaveBootDevice))
	}
	return err
}

func (s *session) Logout(ctx context.Context) {
	defer s.socket.Close()
	ctx, cancel := context.WithTimeout(ctx, logoutTimeout)
	defer cancel()
	_ = s.client.Close(ctx) // The session expires by itself otherwise.
}
