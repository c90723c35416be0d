package ironic

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/retry"
	"muster/internal/platform/secret"
	"muster/internal/run"
)

// CheckPower asks Ironic to validate a node that names no BMC. Any other mistake
// shows when the boot device is set, so asking about every node would be a wasted call.
func (r *Registry) CheckPower(ctx context.Context, n node.Node) error {
	if n.Text("power_interface") == "fake" || namesBMC(n) {
		return nil
	}
	var reply struct {
		Power struct {
			Result bool
			Reason string
		}
	}
	if err := r.api.read(ctx, request{path: "nodes/" + n.UUID + "/validate", into: &reply}); err != nil {
		return err
	}
	if reply.Power.Result {
		return nil
	}
	return fault.Invalid.Errorf("the power of node %s cannot be controlled: %s", n.Label(), secret.MaskText(reply.Power.Reason))
}

func namesBMC(n node.Node) bool {
	for key, value := range n.DriverInfo {
		if text, _ := value.(string); text != "" && (strings.HasSuffix(key, "_address") || key == "drac_host") {
			return true
		}
	}
	return false
}

// PrepareBoot sets the machine to boot from the network, and powers it off if Ironic shows it as on.
func (r *Registry) PrepareBoot(ctx context.Context, n node.Node) error {
	setting := fmt.Sprint(n.DriverInfo["force_persistent_boot_device"])
	persistent, _ := jsondoc.ParseBool(setting)
	device := jsondoc.Object{"boot_device": "pxe", "persistent": persistent || setting == "Always"}
	err := r.whenFree(ctx, n, powerRetries, func(current node.Node) error {
		n = current
		return r.put(ctx, n, "management/boot_device", device)
	})
	if err != nil {
		return fmt.Errorf("setting the boot device: %w", err)
	}
	if n.StaysOn() || !isOnOrComingOn(n) {
		return nil
	}
	if err := r.requestPower(ctx, n, node.PowerOff); err != nil {
		return err
	}
	return r.awaitOff(ctx, n)
}

func isOnOrComingOn(n node.Node) bool {
	return n.PowerState == node.PowerOn || n.TargetPowerState == node.PowerOn
}

// powerPolls is for a change of power, which Ironic makes in the background and gives a minute by default.
var powerPolls = retry.Policy{FirstPause: 200 * time.Millisecond, LongestPause: 2 * time.Second, Limit: 2 * time.Minute}

func (r *Registry) awaitOff(ctx context.Context, n node.Node) error {
	_, err := powerPolls.Poll(ctx, func() (done bool, err error) {
		n, err = r.Node(ctx, n.UUID)
		return n.TargetPowerState == "", err
	})
	if err != nil {
		return err
	}
	if isOnOrComingOn(n) {
		return fault.Unavailable.Errorf("Ironic has not powered the machine off: %s", cmp.Or(secret.MaskText(n.LastError), "it gives no reason"))
	}
	return nil
}

// Boot has Ironic reboot the machine, which starts one that is off, and one that is on without
// Ironic's knowledge. A prepared machine shows as on only once an earlier attempt has booted it.
func (r *Registry) Boot(ctx context.Context, n node.Node) (err error) {
	if isOnOrComingOn(n) { // The caller may have read that before PrepareBoot.
		n, err = r.Node(ctx, n.UUID)
		if err != nil {
			return err
		}
	}
	return r.whenFree(ctx, n, powerRetries, func(current node.Node) error {
		if isOnOrComingOn(current) {
			return nil
		}
		return r.put(ctx, current, "states/power", jsondoc.Object{"target": node.Reboot})
	})
}

// PowerOff has Ironic power the machine off.
func (r *Registry) PowerOff(ctx context.Context, n node.Node) error {
	if err := r.keepLastError(ctx, n); err != nil {
		return err
	}
	return r.requestPower(ctx, n, node.PowerOff)
}

// Restart has Ironic reboot the machine. Ironic does that without a power-off if the node has disable_power_off.
func (r *Registry) Restart(ctx context.Context, n node.Node) error {
	if err := r.keepLastError(ctx, n); err != nil {
		return err
	}
	return r.requestPower(ctx, n, node.Reboot)
}

func (r *Registry) requestPower(ctx context.Context, n node.Node, target node.PowerState) error {
	return r.whenFree(ctx, n, powerRetries, func(node.Node) error {
		return r.put(ctx, n, "states/power", jsondoc.Object{"target": target})
	})
}

// keepLastError saves what may be the cause of a timeout. Ironic reboots in the background,
// shows a failure only in last_error, and clears that at the next power request.
func (r *Registry) keepLastError(ctx context.Context, n node.Node) error {
	if n.LastError == "" {
		return nil
	}
	current, err := r.store.LatestRun(ctx, n.UUID)
	if err != nil {
		return err
	}
	if current.Outcome != run.TimedOut {
		return nil
	}
	return r.store.Record(ctx, current.ID, run.Event{Level: run.Warning, Step: "power-on", Message: "Ironic's last error for the node: " + secret.MaskText(n.LastError)})
}

func (r *Registry) put(ctx context.Context, n node.Node, path string, body jsondoc.Object) error {
	return r.api.write(ctx, http.MethodPut, "nodes/"+n.UUID+"/"+path, body)
}

// whenFree repeats a change that Ironic is too busy for. Whoever held the node's lock may
// have put it into service, so each new attempt is given the node as it is then.
func (r *Registry) whenFree(ctx context.Context, seen node.Node, retries retry.Policy, change func(node.Node) error) error {
	first := true
	return retries.Do(ctx, func() error {
		if first {
			first = false
			return change(seen)
		}
		n, err := r.Node(ctx, seen.UUID)
		if err != nil {
			return err
		}
		if seen.ProvisionState.Inspectable() && !n.ProvisionState.Inspectable() {
			return fault.Locked.Errorf("node %s became %q while Ironic had it locked", n.Label(), n.ProvisionState)
		}
		if r.CheckNotInUse(seen) == nil && r.CheckNotInUse(n) != nil {
			return fault.Locked.Errorf("Ironic began to inspect node %s while it had it locked", n.Label())
		}
		return change(n)
	}, isBusy)
}

// BootsByMedia is false, as Ironic has no call that inserts another service's ISO. It boots its own when it manages the boot.
func (r *Registry) BootsByMedia(node.Node) bool { return false }

// errNoMedia is for a run that began before ironic.url was set.
var errNoMedia = fault.Invalid.Errorf("ironic.url is set, so only Ironic inserts and ejects virtual media")

// PrepareMediaBoot always fails.
func (r *Registry) PrepareMediaBoot(context.Context, node.Node, string) (string, error) {
	return "", errNoMedia
}

// EjectMedia always fails.
func (r *Registry) EjectMedia(context.Context, node.Node, []string) (bool, error) {
	return false, errNoMedia
}
