package redfish

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

var bootTargets = map[string]redfish.BootSourceOverrideTarget{
	protocol.PXE:   redfish.PxeBootSourceOverrideTarget,
	protocol.Disk:  redfish.HddBootSourceOverrideTarget,
	protocol.CDROM: redfish.CdBootSourceOverrideTarget,
	protocol.BIOS:  redfish.BiosSetupBootSourceOverrideTarget,
}

// resetTypes lists, best first, the resets that lead to each target.
var resetTypes = map[node.PowerState][]redfish.ResetType{
	node.PowerOn:      {redfish.OnResetType, redfish.ForceOnResetType},
	node.PowerOff:     {redfish.ForceOffResetType, redfish.GracefulShutdownResetType},
	node.SoftPowerOff: {redfish.GracefulShutdownResetType},
}

// session implements protocol.Session.
type session struct {
	endpoint
	transport   *transport
	client      *gofish.APIClient
	sessionPath string // of the BMC's session resource; empty with basic authentication
}

func (e endpoint) Connect(ctx context.Context, settings config.BMC) (protocol.Session, error) {
	tlsConfig, err := e.tlsConfig()
	if err != nil {
		return nil, err
	}
	return e.connectOver(ctx, settings, &http.Transport{
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    settings.Timeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	})
}

func (e endpoint) connectOver(ctx context.Context, settings config.BMC, next connections) (protocol.Session, error) {
	s := &session{
		endpoint: e,
		transport: &transport{
			next:        next,
			root:        e.root,
			timeout:     settings.Timeout,
			ctx:         ctx,
			credentials: http.Header{},
			secrets:     []string{e.password},
		},
	}
	if err := s.login(); err != nil {
		protocol.Close(s, settings)
		return nil, err
	}
	if err := s.findSystem(); err != nil {
		protocol.Close(s, settings)
		return nil, err
	}
	return s, nil
}

func (s *session) login() (err error) {
	if s.authType == "basic" {
		s.useBasicAuth()
	}
	httpClient := &http.Client{Transport: s.transport, CheckRedirect: s.transport.checkRedirect}
	s.client, err = gofish.Connect(gofish.ClientConfig{Endpoint: s.root.String(), HTTPClient: httpClient})
	if statusOf(err) == http.StatusUnauthorized && s.authType == "auto" {
		// The service root should be open to all, but some BMCs ask for credentials there.
		s.authType = "basic"
		return s.login()
	}
	if err != nil {
		return s.explain("read the Redfish service root", err)
	}
	if s.authType == "basic" || s.username == "" {
		return nil
	}
	return s.createSession()
}

// createSession asks the BMC for a token. With the auth type auto, it falls back to basic authentication.
func (s *session) createSession() error {
	created, err := s.client.Service.CreateSession(s.username, s.password)
	status := statusOf(err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case err == nil && created.Token != "":
		s.sessionPath = created.Session
		s.transport.credentials.Set("X-Auth-Token", created.Token)
		s.transport.secrets = append(s.transport.secrets, created.Token)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return protocol.LoginRefused(s.root.Host, "redfish")
	case unreachable:
		return s.explain("log in", err)
	case s.authType == "auto": // The BMC does not support sessions, or all are in use.
		s.useBasicAuth()
	case status == 0:
		return fault.Invalid.Errorf("the BMC at %s offers no sessions; set driver_info.redfish_auth_type to basic", s.root.Host)
	default:
		return s.explain("log in", err)
	}
	return nil
}

func (s *session) useBasicAuth() {
	encoded := base64.StdEncoding.EncodeToString([]byte(s.username + ":" + s.password))
	s.transport.credentials.Set("Authorization", "Basic "+encoded)
	s.transport.secrets = append(s.transport.secrets, encoded)
}

// findSystem asks the BMC for its only system, unless driver_info names one.
func (s *session) findSystem() error {
	if s.systemPath != "" {
		return nil
	}
	systems, err := common.GetCollection(s.client, systemsPath)
	if err != nil {
		return s.explain("list the systems", err)
	}
	links := systems.ItemLinks
	if len(links) != 1 {
		example := systemsPath + "/1"
		if len(links) > 0 {
			example = s.transport.quote(links[0])
		}
		return fault.Invalid.Errorf("the BMC at %s manages %d systems; name one in driver_info.redfish_system_id, such as %s",
			s.root.Host, len(links), example)
	}
	s.systemPath = links[0]
	return nil
}

func (s *session) readSystem(ctx context.Context) (*redfish.ComputerSystem, error) {
	s.transport.ctx = ctx
	system, err := redfish.GetComputerSystem(s.client, s.systemPath)
	if statusOf(err) == http.StatusNotFound {
		return nil, fault.Invalid.Errorf("the BMC at %s has no system %s; check driver_info.redfish_system_id", s.root.Host, s.transport.quote(s.systemPath))
	}
	return system, s.explain("read the system", err)
}

func (s *session) Power(ctx context.Context) (protocol.PowerReading, error) {
	system, err := s.readSystem(ctx)
	if err != nil {
		return protocol.PowerReading{}, err
	}
	switch state := system.PowerState; state {
	case redfish.OnPowerState, redfish.PausedPowerState, redfish.PoweringOnPowerState:
		return protocol.PowerReading{State: node.PowerOn, Changing: state == redfish.PoweringOnPowerState}, nil
	case redfish.OffPowerState, redfish.PoweringOffPowerState:
		return protocol.PowerReading{State: node.PowerOff, Changing: state == redfish.PoweringOffPowerState}, nil
	default:
		return protocol.PowerReading{}, fault.Unavailable.Errorf("the BMC at %s reports the unknown power state %q", s.root.Host, s.transport.quote(string(state)))
	}
}

func (s *session) RequestPower(ctx context.Context, target node.PowerState) error {
	system, err := s.readSystem(ctx)
	if err != nil {
		return err
	}
	// An action has its own URL, to which the system's ETag does not apply.
	system.DisableEtagMatch(true)
	for _, reset := range resetTypes[target] {
		if len(system.SupportedResetTypes) == 0 || slices.Contains(system.SupportedResetTypes, reset) {
			return s.explain(string(target), system.Reset(reset))
		}
	}
	offered := s.transport.quote(fmt.Sprint(system.SupportedResetTypes))
	return fault.Invalid.Errorf("the BMC at %s cannot %s; it offers only %s", s.root.Host, target, offered)
}

func (s *session) BootDevice(ctx context.Context) (string, bool, error) {
	system, err := s.readSystem(ctx)
	if err != nil {
		return "", false, err
	}
	enabled := system.Boot.BootSourceOverrideEnabled
	if enabled == redfish.DisabledBootSourceOverrideEnabled {
		return "", false, nil // The machine follows its own boot order.
	}
	device := protocol.DeviceNamed(bootTargets, system.Boot.BootSourceOverrideTarget)
	return device, enabled == redfish.ContinuousBootSourceOverrideEnabled, nil
}

func (s *session) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	system, err := s.readSystem(ctx)
	if err != nil {
		return err
	}
	boot := redfish.Boot{BootSourceOverrideTarget: bootTargets[device], BootSourceOverrideEnabled: redfish.OnceBootSourceOverrideEnabled}
	if persistent {
		boot.BootSourceOverrideEnabled = redfish.ContinuousBootSourceOverrideEnabled
	}
	err = system.SetBoot(boot)
	if statusOf(err) == http.StatusPreconditionFailed {
		// Some BMCs refuse the very ETag that they sent.
		system.DisableEtagMatch(true)
		err = system.SetBoot(boot)
	}
	return s.explain("set the boot device to "+device, err)
}

func (s *session) Logout(ctx context.Context) {
	if s.sessionPath != "" {
		s.transport.ctx = ctx
		_ = s.client.Service.DeleteSession(s.sessionPath) // It expires by itself otherwise.
	}
	s.transport.next.CloseIdleConnections()
}
