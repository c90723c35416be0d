package redfish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// resetTypes lists, best first, the resets that lead to each target. Those for a power state
// neither restart nor toggle, so one that arrives twice cannot boot a machine twice.
var resetTypes = map[node.PowerState][]string{
	node.PowerOn:      {"On", "ForceOn"},
	node.PowerOff:     {"ForceOff", "GracefulShutdown"},
	node.SoftPowerOff: {"GracefulShutdown", "Off"},         // Off is Cray's.
	node.Reboot:       {"ForceRestart", "GracefulRestart"}, // PowerCycle would cut the power.
	node.SoftReboot:   {"GracefulRestart"},
}

var powerReadings = map[string]protocol.PowerReading{
	"On":          {State: node.PowerOn},
	"Paused":      {State: node.PowerOn},
	"PoweringOn":  {State: node.PowerOn, Changing: true},
	"Off":         {State: node.PowerOff},
	"PoweringOff": {State: node.PowerOff, Changing: true},
}

type resetAction struct {
	Target     string   `json:"target"`
	Types      []string `json:"ResetType@Redfish.AllowableValues"`
	ActionInfo string   `json:"@Redfish.ActionInfo"`
}

func (s *session) Power(ctx context.Context) (protocol.PowerReading, error) {
	system, err := s.readSystem(ctx)
	if err != nil {
		return protocol.PowerReading{}, err
	}
	reading, known := powerReadings[system.PowerState]
	if !known { // iLO shows Reset, Unknown or null for a while.
		return reading, protocol.Busy(fmt.Errorf("the BMC at %s reports the unknown power state %q", s.root.Host, s.client.quote(system.PowerState)))
	}
	return reading, nil
}

func (s *session) RequestPower(ctx context.Context, target node.PowerState) error {
	system, err := s.knownSystem(ctx)
	if err != nil {
		return err
	}
	resetType, err := s.chooseReset(ctx, system.Actions.Reset, target)
	if err != nil {
		return err
	}
	reset := request{
		method:   http.MethodPost,
		link:     cmp.Or(system.Actions.Reset.Target, strings.TrimRight(system.path, "/")+"/Actions/ComputerSystem.Reset"),
		body:     fmt.Appendf(nil, `{"ResetType":%q}`, resetType),
		sendOnce: true,
	}
	if target == node.Reboot || target == node.SoftReboot {
		// No reading shows whether a restart whose reply was lost has happened, so it is not sent again.
		_, err = s.write(ctx, reset, "", nil)
		return s.explainReset(target, err)
	}
	isUnderWay := func() bool {
		reading, err := s.Power(ctx)
		return err == nil && (reading.State == node.PowerOn) == (target == node.PowerOn)
	}

	// An action has its own URL, to which the system's ETag does not apply.
	_, err = s.write(ctx, reset, "", isUnderWay)
	if errors.Is(err, errConnectionLost) {
		if isUnderWay() {
			return nil // Only the reply was lost.
		}
		s.client.connections.CloseIdleConnections() // The reading has used the new connection.
		_, err = s.write(ctx, reset, "", isUnderWay)
	}
	return s.explainReset(target, err)
}

func (s *session) explainReset(target node.PowerState, err error) error {
	if statusOf(err) == http.StatusConflict {
		// iDRAC10 answers so for up to a minute after a power-off.
		return protocol.Busy(s.client.explain(string(target), err))
	}
	return s.client.explain(string(target), err)
}

// chooseReset returns the best reset type that the BMC offers, or the best of all if it does not say.
func (s *session) chooseReset(ctx context.Context, action resetAction, target node.PowerState) (string, error) {
	offered := action.Types
	if len(offered) == 0 && action.ActionInfo != "" {
		offered = s.resetTypesAt(ctx, action.ActionInfo)
	}
	for _, resetType := range resetTypes[target] {
		if len(offered) == 0 || slices.Contains(offered, resetType) {
			return resetType, nil
		}
	}
	return "", fault.Invalid.Errorf("the BMC at %s cannot %s; it offers only %s", s.root.Host, target, s.client.quote(fmt.Sprint(offered)))
}

// resetTypesAt returns the reset types in an ActionInfo resource, or none if it cannot be read.
func (s *session) resetTypesAt(ctx context.Context, path string) []string {
	var info struct {
		Parameters []struct {
			Name            string
			AllowableValues []string
		}
	}
	if _, err := s.client.get(ctx, path, &info); err != nil {
		return nil
	}
	for _, parameter := range info.Parameters {
		if parameter.Name == "ResetType" {
			return parameter.AllowableValues
		}
	}
	return nil
}
