package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

// longestLag is how long a BMC may take to show an override that it has accepted.
const longestLag = 5 * time.Second

// bootResources are the resources that may hold a system's boot override.
type bootResources struct {
	system   *system
	settings *system // the settings object, for changes that apply at the next boot; nil if there is none
}

// inOrder lists the resources by where the override belongs. Some BMCs have a settings object for other things only.
func (r bootResources) inOrder() []*system {
	switch {
	case r.settings == nil:
		return []*system{r.system}
	case r.settings.Boot.Target.present:
		return []*system{r.settings, r.system}
	default:
		return []*system{r.system, r.settings}
	}
}

func (s *session) readBootResources(ctx context.Context) (bootResources, error) {
	system, err := s.readSystem(ctx)
	if err != nil {
		return bootResources{}, err
	}
	path := system.Settings.SettingsObject.Path
	if path == "" {
		return bootResources{system: system}, nil
	}
	settings, err := s.readResource(ctx, path)
	err = s.client.explain("read the system's settings", err)
	if err != nil && fault.KindOf(err).Retryable() {
		return bootResources{}, err
	}
	// A settings object that is missing or forbidden is as good as none.
	return bootResources{system: system, settings: settings}, nil
}

func (s *session) BootDevice(ctx context.Context) (string, bool, error) {
	resources, err := s.readBootResources(ctx)
	if err != nil {
		return "", false, err
	}
	for _, resource := range resources.inOrder() {
		if device := resource.Boot.device(); device != "" {
			return device, resource.Boot.Enabled.value == continuous, nil
		}
	}
	return "", false, nil
}

func (s *session) SetBootDevice(ctx context.Context, device string, persistent bool) error {
	resources, err := s.readBootResources(ctx)
	if err != nil {
		return err
	}
	return s.setOverride(ctx, resources, bootChange{device: device, persistent: persistent})
}

// modeFor returns the mode of the next boot: the node's, else the present one, else "".
func (s *session) modeFor(resources bootResources) string {
	return cmp.Or(s.bootMode, resources.inOrder()[0].Boot.Mode.value, resources.system.Boot.Mode.value)
}

// setOverride tries each body on each resource, until one is accepted and reads back right.
// If none is, the first failure is the one to tell, as that was the likeliest to work.
func (s *session) setOverride(ctx context.Context, resources bootResources, change bootChange) error {
	places := resources.inOrder()
	if !places[0].Boot.exists() {
		return s.noBootOverride("has no boot override")
	}
	current := resources.system.Boot
	change.mode = s.modeFor(resources)
	change.alwaysSendMode = needsMode(s.service, resources.system)
	action := "set the boot device to " + change.device
	var firstFailure error
	for _, place := range places {
		for _, patch := range change.patches(place.Boot, current) {
			err := s.tryPatch(ctx, place, patch, change)
			if !mayTakeAnotherPatch(err) {
				return s.client.explain(action, err)
			}
			firstFailure = cmp.Or(firstFailure, err)
		}
	}
	return s.client.explain(action, firstFailure)
}

var errNotShown = errors.New("accepted the boot override, but does not show it")

// mayTakeAnotherPatch reports whether the BMC minded the body or the resource, and not the account or the moment.
func mayTakeAnotherPatch(err error) bool {
	refused, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		return errors.Is(err, errNotShown)
	}
	if refused.isBusy() {
		return false
	}
	return refused.status == http.StatusBadRequest || refused.status == http.StatusMethodNotAllowed || refused.status/100 == 2
}

// tryPatch writes the override and reads it back. It keeps place up to date.
func (s *session) tryPatch(ctx context.Context, place *system, patch bootPatch, change bootChange) error {
	body, err := json.Marshal(struct{ Boot bootPatch }{patch})
	if err != nil {
		return err
	}
	result, writeErr := s.write(ctx, request{method: http.MethodPatch, link: place.path, body: body}, place.etag, nil)
	if !result.accepted {
		return writeErr
	}
	// A BMC may be busy because of this very write, so only the reading is repeated.
	isShown := func() (shown bool, err error) {
		err = protocol.WhileBusy(ctx, s.settings, func() (err error) {
			shown, err = s.readBack(ctx, place, change, result.pending && patch.Mode != "")
			return err
		})
		return shown, err
	}
	if writeErr != nil {
		// The complaint may be about one property only, or about a task that we may not read.
		if shown, _ := isShown(); shown {
			return nil
		}
		return writeErr
	}
	pauses := retry.Policy{FirstPause: 100 * time.Millisecond, LongestPause: time.Second, Limit: min(longestLag, s.settings.PowerTimeout)}
	shown, err := pauses.Poll(ctx, func() (bool, error) {
		shown, err := isShown()
		// With the device right and the mode wrong, the write has landed, and waiting is of no use.
		if err == nil && !shown && change.hasDeviceIn(place.Boot) {
			return false, s.notShown(place.Boot)
		}
		return shown, err
	})
	switch {
	case shown:
		return nil
	case err != nil && ctx.Err() == nil:
		return err
	case err != nil:
		return fault.Unavailable.Errorf("stopped reading the boot device back: %w", err)
	case result.taskIsLate: // Another body would only start another task.
		return fault.Unavailable.Errorf("the task in which the BMC at %s sets the boot override did not end within %s (bmc.power_timeout)",
			s.root.Host, s.settings.PowerTimeout)
	default:
		return s.notShown(place.Boot)
	}
}

// readBack reads place again, and reports whether the change shows.
func (s *session) readBack(ctx context.Context, place *system, change bootChange, modeIsPending bool) (bool, error) {
	fresh, err := s.readResource(ctx, place.path)
	if err != nil {
		return false, s.client.explain("read the boot device back", err)
	}
	*place = *fresh
	if place.path == s.systemPath || place.Boot.Target.value != "" {
		return change.isShownBy(place.Boot, modeIsPending), nil
	}
	// A BMC may empty its settings object once it has applied it to the system.
	system, err := s.readSystem(ctx)
	if err != nil {
		return false, err
	}
	return change.isShownBy(system.Boot, modeIsPending), nil
}

func (s *session) notShown(shown bootOverride) error {
	values := fmt.Sprintf("target %q, enabled %q, mode %q", shown.Target.value, shown.Enabled.value, shown.Mode.value)
	return fault.Invalid.Errorf("the BMC at %s %w: it has %s", s.root.Host, errNotShown, s.client.quote(values))
}

func (s *session) noBootOverride(what string) error {
	return protocol.NoBootOverride.Mark(fault.Invalid.Errorf("the system at %s %s; %s", s.root.Host, what, protocol.LeaveBootDevice))
}
