package ipmi

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	ipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// ipmiSends is how often a datagram is sent within bmc.timeout.
const ipmiSends = 5

var ipmiSelectors = map[string]types.BootDeviceSelector{
	protocol.PXE:   types.BootDeviceSelectorForcePXE,
	protocol.Disk:  types.BootDeviceSelectorForceHardDrive,
	protocol.CDROM: types.BootDeviceSelectorForceCDROM,
	protocol.BIOS:  types.BootDeviceSelectorForceBIOSSetup,
}

var ipmiControls = map[node.PowerState]chassis.ChassisControl{
	node.PowerOn:      chassis.ChassisControlPowerUp,
	node.PowerOff:     chassis.ChassisControlPowerDown,
	node.SoftPowerOff: chassis.ChassisControlSoftShutdown,
}

type ipmiBMC struct {
	ipmiEndpoint
	client *ipmi.Client
}

// dialed hands go-ipmi a socket of ours: its own dialing knows neither contexts nor
// IPv6, and leaves the socket open after a failed login.
type dialed struct{ net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.Conn, nil }

func (e ipmiEndpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	var err error
	for _, suite := range e.cipherSuites {
		var client *ipmi.Client
		if client, err = e.login(ctx, settings.Timeout, suite); err == nil {
			return &ipmiBMC{e, client}, nil
		}
		// Only a refused suite is worth a second login: wrong passwords lock accounts.
		if !errors.Is(err, fault.Invalid) {
			break
		}
	}
	return nil, err
}

func (e ipmiEndpoint) login(ctx context.Context, timeout time.Duration, suite types.CipherSuiteID) (*ipmi.Client, error) {
	client, err := ipmi.NewClient("", 0, e.username, e.password)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "udp", e.address)
	if err != nil {
		return nil, e.explain("log in", err)
	}
	client.WithUDPProxy(dialed{socket}).WithCipherSuiteID(suite).WithMaxPrivilegeLevel(e.privilege).
		WithTimeout(timeout / ipmiSends).WithRetry(ipmiSends - 1)
	if e.version15 {
		client.WithInterface(ipmi.InterfaceLan)
	}
	if err := client.Connect(ctx); err != nil {
		socket.Close()
		return nil, e.explainLogin(err)
	}
	return client, nil
}

// explainLogin has to read the error's text, as go-ipmi flattens the causes of a failed handshake.
func (e ipmiEndpoint) explainLogin(err error) error {
	says := func(codes ...types.RmcpStatusCode) bool {
		for _, code := range codes {
			if strings.Contains(err.Error(), types.NewRmcpStatusError(code).Error()) {
				return true
			}
		}
		return false
	}
	refusal, refused := errors.AsType[*types.ResponseError](err)
	switch {
	case strings.Contains(err.Error(), ipmi.ErrRAKPAuthentication.Error()),
		says(types.RmcpStatusCodeUnauthorizedName, types.RmcpStatusCodeInvalidIntegrityCheckValue):
		return protocol.LoginRefused(e.address, "ipmi")
	case says(types.RmcpStatusCodeInvalidRole, types.RmcpStatusCodeUnauthorizedRoleOfPriLevel),
		refused && !e.version15 && refusal.CompletionCode() == types.CodeSetSessionPrivilegeLevelExceedsLimit:
		return fault.Unauthorized.Errorf("the BMC at %s refused the privilege level; check ipmi_priv_level and ipmi_username in driver_info", e.address)
	case says(types.RmcpStatusCodeInvalidAuthAlg, types.RmcpStatusCodeInvalidIntegrityAlg,
		types.RmcpStatusCodeInvalidConfidentAlg, types.RmcpStatusCodeNoCipherSuiteMatch, types.RmcpStatusCodeIllegalParameter),
		strings.Contains(err.Error(), "unpack session setup response failed"): // a refusal in a short form
		return fault.Invalid.Errorf("the BMC at %s refused the cipher suite; enable suite 3 or 17 on it, and check driver_info.ipmi_cipher_suite", e.address)
	case refused && e.version15 && refusal.CompletionCode() == invalidUserName:
		return protocol.LoginRefused(e.address, "ipmi")
	}
	return e.explain("log in", err)
}

// Completion codes.
const (
	invalidUserName       types.CompletionCode = 0x81 // of IPMI 1.5's session challenge
	invalidCommand        types.CompletionCode = 0xc1
	invalidField          types.CompletionCode = 0xcc
	insufficientPrivilege types.CompletionCode = 0xd4
)

func (e ipmiEndpoint) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	refusal, refused := errors.AsType[*types.ResponseError](err)
	if !refused {
		return fault.Unavailable.Errorf("the BMC at %s did not answer the request to %s: %w", e.address, action, rootCause(err))
	}
	kind := fault.Unavailable
	switch refusal.CompletionCode() {
	case insufficientPrivilege:
		return fault.Unauthorized.Errorf("the BMC at %s does not let this account %s; check ipmi_priv_level and ipmi_username in driver_info", e.address, action)
	case invalidCommand, invalidField:
		kind = fault.Invalid
	}
	return kind.Errorf("the BMC at %s refused to %s: %w", e.address, action, refusal)
}

// rootCause drops the many layers of "failed, err:" that go-ipmi adds.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if at := strings.LastIndex(err.Error(), "err: "); at >= 0 {
		return errors.New(err.Error()[at+len("err: "):])
	}
	return err
}

func (b *ipmiBMC) Power(ctx context.Context) (protocol.PowerReading, error) {
	status, err := b.client.GetChassisStatus(ctx)
	switch {
	case err != nil:
		return protocol.PowerReading{}, b.explain("read the power state", err)
	case status.PowerIsOn:
		return protocol.PowerReading{State: node.PowerOn}, nil
	default:
		return protocol.PowerReading{State: node.PowerOff}, nil
	}
}

func (b *ipmiBMC) RequestPower(ctx context.Context, target node.PowerState) error {
	_, err := b.client.ChassisControl(ctx, ipmiControls[target])
	return b.explain(string(target), err)
}

func (b *ipmiBMC) BootDevice(ctx context.Context) (string, bool, error) {
	var flags types.BootOptionParam_BootFlags
	if err := b.client.GetSystemBootOptionsParamFor(ctx, &flags); err != nil {
		return "", false, b.explain("read the boot device", err)
	}
	return protocol.DeviceNamed(ipmiSelectors, flags.BootDeviceSelector), flags.Persist, nil
}

func (b *ipmiBMC) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	action := "set the boot device to " + device
	if b.keepBootDevice {
		// A node may wait longer than 60 s for its turn to power on. Not every BMC has the parameter.
		err := b.client.SetSystemBootOptionsParamFor(ctx, &types.BootOptionParam_BMCBootFlagValidBitClear{DontClearOnCommandReceivedTimeout: true})
		if err != nil && !errors.As(err, new(*types.ResponseError)) {
			return b.explain(action, err)
		}
	}
	return b.explain(action, b.client.SetBootDevice(ctx, ipmiSelectors[device], b.bootType, persistent))
}

func (b *ipmiBMC) Logout(ctx context.Context) {
	_ = b.client.Close(ctx) // The session expires by itself otherwise.
}
