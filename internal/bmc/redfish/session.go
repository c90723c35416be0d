package redfish

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

var redfishTargets = map[string]redfish.BootSourceOverrideTarget{
	protocol.PXE:   redfish.PxeBootSourceOverrideTarget,
	protocol.Disk:  redfish.HddBootSourceOverrideTarget,
	protocol.CDROM: redfish.CdBootSourceOverrideTarget,
	protocol.BIOS:  redfish.BiosSetupBootSourceOverrideTarget,
}

// redfishResets lists, best first, the resets that lead to each target.
var redfishResets = map[node.PowerState][]redfish.ResetType{
	node.PowerOn:      {redfish.OnResetType, redfish.ForceOnResetType},
	node.PowerOff:     {redfish.ForceOffResetType, redfish.GracefulShutdownResetType},
	node.SoftPowerOff: {redfish.GracefulShutdownResetType},
}

type redfishBMC struct {
	redfishEndpoint
	transport *redfishTransport
	client    *gofish.APIClient
	session   string // its path, if there is one
}

func (e redfishEndpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	tlsConfig, err := e.tlsConfig()
	if err != nil {
		return nil, err
	}
	b := &redfishBMC{redfishEndpoint: e, transport: &redfishTransport{
		next: &http.Transport{TLSClientConfig: tlsConfig, TLSHandshakeTimeout: settings.Timeout},
		root: e.root, timeout: settings.Timeout, ctx: ctx, credentials: http.Header{},
	}}
	if err = b.login(); err == nil {
		err = b.findSystem()
	}
	if err != nil {
		protocol.Close(b, settings)
		return nil, err
	}
	return b, nil
}

func (b *redfishBMC) login() (err error) {
	if b.authType == "basic" {
		b.useBasicAuth()
	}
	b.client, err = gofish.Connect(gofish.ClientConfig{Endpoint: b.root.String(), HTTPClient: &http.Client{Transport: b.transport}})
	if statusOf(err) == http.StatusUnauthorized && b.authType == "auto" {
		// The service root should be open to all, but some BMCs guard it.
		b.authType = "basic"
		return b.login()
	}
	if err != nil {
		return b.explain("read the Redfish service root", err)
	}
	if b.authType == "basic" || b.username == "" {
		return nil
	}

	session, err := b.client.Service.CreateSession(b.username, b.password)
	switch status := statusOf(err); {
	case err == nil && session.Token != "":
		b.session = session.Session
		b.transport.credentials.Set("X-Auth-Token", session.Token)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return protocol.LoginRefused(b.root.Host, "redfish")
	case errors.As(err, new(*url.Error)):
		return b.explain("log in", err)
	case b.authType == "auto": // It has no sessions, or none to spare.
		b.useBasicAuth()
	case status == 0:
		return fault.Invalid.Errorf("the BMC at %s offers no sessions; set driver_info.redfish_auth_type to basic", b.root.Host)
	default:
		return b.explain("log in", err)
	}
	return nil
}

func (b *redfishBMC) useBasicAuth() {
	b.transport.credentials.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(b.username+":"+b.password)))
}

func (b *redfishBMC) findSystem() error {
	if b.system != "" {
		return nil
	}
	systems, err := common.GetCollection(b.client, systemsPath)
	if err != nil {
		return b.explain("list the systems", err)
	}
	if links := systems.ItemLinks; len(links) != 1 {
		return fault.Invalid.Errorf("the BMC at %s manages %d systems; name one in driver_info.redfish_system_id, such as %s",
			b.root.Host, len(links), append(links, systemsPath+"/1")[0])
	}
	b.system = systems.ItemLinks[0]
	return nil
}

func (b *redfishBMC) readSystem(ctx context.Context) (*redfish.ComputerSystem, error) {
	b.transport.ctx = ctx
	system, err := redfish.GetComputerSystem(b.client, b.system)
	if statusOf(err) == http.StatusNotFound {
		return nil, fault.Invalid.Errorf("the BMC at %s has no system %s; check driver_info.redfish_system_id", b.root.Host, b.system)
	}
	return system, b.explain("read the system", err)
}

func (b *redfishBMC) Power(ctx context.Context) (protocol.PowerReading, error) {
	system, err := b.readSystem(ctx)
	if err != nil {
		return protocol.PowerReading{}, err
	}
	switch state := system.PowerState; state {
	case redfish.OnPowerState, redfish.PausedPowerState, redfish.PoweringOnPowerState:
		return protocol.PowerReading{node.PowerOn, state == redfish.PoweringOnPowerState}, nil
	case redfish.OffPowerState, redfish.PoweringOffPowerState:
		return protocol.PowerReading{node.PowerOff, state == redfish.PoweringOffPowerState}, nil
	default:
		return protocol.PowerReading{}, fault.Unavailable.Errorf("the BMC at %s reports the unknown power state %q", b.root.Host, state)
	}
}

func (b *redfishBMC) RequestPower(ctx context.Context, target node.PowerState) error {
	system, err := b.readSystem(ctx)
	if err != nil {
		return err
	}
	// An action has its own URL, to which the system's ETag does not apply.
	system.DisableEtagMatch(true)
	for _, reset := range redfishResets[target] {
		if len(system.SupportedResetTypes) == 0 || slices.Contains(system.SupportedResetTypes, reset) {
			return b.explain(string(target), system.Reset(reset))
		}
	}
	return fault.Invalid.Errorf("the BMC at %s cannot %s; it offers only %v", b.root.Host, target, system.SupportedResetTypes)
}

func (b *redfishBMC) BootDevice(ctx context.Context) (string, bool, error) {
	system, err := b.readSystem(ctx)
	if err != nil || system.Boot.BootSourceOverrideEnabled == redfish.DisabledBootSourceOverrideEnabled {
		return "", false, err
	}
	return protocol.DeviceNamed(redfishTargets, system.Boot.BootSourceOverrideTarget),
		system.Boot.BootSourceOverrideEnabled == redfish.ContinuousBootSourceOverrideEnabled, nil
}

func (b *redfishBMC) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	system, err := b.readSystem(ctx)
	if err != nil {
		return err
	}
	boot := redfish.Boot{BootSourceOverrideTarget: redfishTargets[device], BootSourceOverrideEnabled: redfish.OnceBootSourceOverrideEnabled}
	if persistent {
		boot.BootSourceOverrideEnabled = redfish.ContinuousBootSourceOverrideEnabled
	}
	if err = system.SetBoot(boot); statusOf(err) == http.StatusPreconditionFailed {
		// Some BMCs refuse the very ETag that they sent.
		system.DisableEtagMatch(true)
		err = system.SetBoot(boot)
	}
	return b.explain("set the boot device to "+device, err)
}

func (b *redfishBMC) Logout(ctx context.Context) {
	if b.session != "" {
		b.transport.ctx = ctx
		_ = b.client.Service.DeleteSession(b.session) // It expires by itself otherwise.
	}
	b.transport.next.CloseIdleConnections()
}

// statusOf returns the HTTP status behind an error of gofish, or 0.
func statusOf(err error) int {
	if reply, ok := errors.AsType[*common.Error](err); ok {
		return reply.HTTPReturnedStatusCode
	}
	return 0
}

// explain gives an error of gofish its kind, and words that an operator can act on.
func (b *redfishBMC) explain(action string, err error) error {
	host := b.root.Host
	if reply, ok := errors.AsType[*common.Error](err); ok {
		return b.explainRefusal(action, reply)
	}
	failed, ok := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fault.Invalid.Errorf("could not %s: the reply of %s is not Redfish (%w); check driver_info.redfish_address", action, host, err)
	case errors.Is(err, fault.Invalid):
		return failed.Err
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault.Invalid.Errorf("the certificate of the BMC at %s is not trusted (%w); set driver_info.redfish_verify_ca to the path of its CA, or to false", host, failed.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Invalid.Errorf("the BMC at %s speaks plain HTTP; begin driver_info.redfish_address with http://", host)
	case errors.Is(err, context.DeadlineExceeded) && b.transport.ctx.Err() == nil:
		return fault.Unavailable.Errorf("the BMC at %s did not answer within %s (bmc.timeout)", host, b.transport.timeout)
	default:
		return fault.Unavailable.Errorf("the BMC at %s did not answer: %w", host, failed.Err)
	}
}

func (b *redfishBMC) explainRefusal(action string, reply *common.Error) error {
	status, kind := reply.HTTPReturnedStatusCode, fault.Invalid
	switch {
	case status == http.StatusUnauthorized && b.session != "":
		return fault.Unavailable.Errorf("the BMC at %s dropped the session", b.root.Host)
	case status == http.StatusUnauthorized:
		return protocol.LoginRefused(b.root.Host, "redfish")
	case status == http.StatusForbidden:
		return fault.Unauthorized.Errorf("the BMC at %s does not let this account %s; check the role of driver_info.redfish_username", b.root.Host, action)
	case status >= 500, status == http.StatusConflict, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		kind = fault.Unavailable
	}
	reason := reply.Message
	if len(reply.ExtendedInfos) > 0 {
		reason = cmp.Or(reply.ExtendedInfos[0].Message, reason)
	}
	reason = strings.Join(strings.Fields(withoutPassword(b.password, reason)), " ")
	if action == "log in" { // An echo of that request could spell the password in any escaped form.
		reason = ""
	}
	return kind.Errorf("the BMC at %s refused to %s: HTTP %d: %.200s", b.root.Host, action, status, cmp.Or(reason, http.StatusText(status)))
}

// withoutPassword removes a password from text that a BMC wrote, since some echo the request.
func withoutPassword(password, text string) string {
	if password == "" {
		return text
	}
	return strings.ReplaceAll(text, password, secret.Masked)
}
