package redfish

import (
	"context"
	"fmt"
	"net/http"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

// locator is what we read of a system or a chassis for its light.
type locator struct {
	LocationIndicatorActive *bool
	IndicatorLED            property // deprecated, and all that older BMCs have
	Links                   struct{ Chassis []link }

	path string
	etag string
}

func (l locator) state() node.LocatorState {
	active, led := l.LocationIndicatorActive, l.IndicatorLED.value
	switch {
	case active != nil && *active, active == nil && (led == "Lit" || led == "Blinking"):
		return node.LocatorOn
	case active != nil, led == "Off":
		return node.LocatorOff
	case l.IndicatorLED.present:
		return node.LocatorUnknown
	default:
		return ""
	}
}

// patches lists the bodies that may switch the light, best first. Some BMCs can only make it blink.
func (l locator) patches(on bool) (bodies [][]byte) {
	if l.LocationIndicatorActive != nil {
		bodies = append(bodies, fmt.Appendf(nil, `{"LocationIndicatorActive":%t}`, on))
	}
	if !l.IndicatorLED.present {
		return bodies
	}
	values := []string{"Off"}
	if on {
		values = []string{"Lit", "Blinking"}
	}
	for _, value := range values {
		bodies = append(bodies, fmt.Appendf(nil, `{"IndicatorLED":%q}`, value))
	}
	return bodies
}

// readLocator reads the system's light, or that of its first chassis if the system does not tell of one.
func (s *session) readLocator(ctx context.Context) (locator, error) {
	read := func(path string) (l locator, err error) {
		l.path = path
		l.etag, err = s.client.get(ctx, path, &l)
		return l, s.client.explain("read the locator light", err)
	}
	system, err := read(s.systemPath)
	if err != nil {
		return locator{}, err
	}
	isKnown := system.state() == node.LocatorOn || system.state() == node.LocatorOff
	if isKnown || len(system.Links.Chassis) == 0 {
		return system, nil
	}
	chassis, err := read(system.Links.Chassis[0].Path)
	if err == nil && chassis.state() == "" {
		return system, nil
	}
	return chassis, err
}

func (s *session) Locator(ctx context.Context) (node.LocatorState, error) {
	light, err := s.readLocator(ctx)
	return light.state(), err
}

func (s *session) SetLocator(ctx context.Context, on bool) error {
	light, err := s.readLocator(ctx)
	if err != nil {
		return err
	}
	if light.state() == "" {
		return fault.Invalid.Errorf("the BMC at %s shows no locator light, on the system or on its chassis", s.root.Host)
	}
	for _, body := range light.patches(on) {
		_, err = s.write(ctx, request{method: http.MethodPatch, link: light.path, body: body}, light.etag, nil)
		if statusOf(err) != http.StatusBadRequest {
			break
		}
	}
	return s.client.explain("switch the locator light", err)
}
