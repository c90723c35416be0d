//go:build linux

package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	ipmi "github.com/bougou/go-ipmi/pkg/client"

	"muster/internal/agent/hardware/bmc"
	"muster/internal/hardware/health"
	"muster/internal/node/finding"
)

// bmcLimit bounds the reading of the sensors, and then that of the event log. The local interface passes a byte at a time.
const bmcLimit = 30 * time.Second

var errNoBMC = errors.New("there is no BMC")

// withBMC calls read with a connection through the kernel's IPMI device. Its context ends after bmcLimit,
// so that it can return what it has. If it does not return then, it is given up.
func withBMC[T any](ctx context.Context, t tree, read func(context.Context, *ipmi.Client) (T, error)) (T, error) {
	const commandLimit = 6 * time.Second // The kernel gives up after 5 s.
	return guarded(ctx, bmcLimit+2*commandLimit, func() (nothing T, err error) {
		if !t.has("dev/ipmi0") {
			if t.smbios().ListsBMC() {
				return nothing, errors.New("the firmware lists a BMC, but the kernel found none that answers")
			}
			return nothing, errNoBMC
		}
		ctx, cancel := context.WithTimeoutCause(ctx, bmcLimit, fmt.Errorf("the BMC took over %v", bmcLimit))
		defer cancel()
		client, err := ipmi.NewOpenClient()
		if err != nil {
			return nothing, err
		}
		if err := client.WithTimeout(commandLimit).Connect(ctx); err != nil {
			return nothing, err
		}
		defer client.Close(ctx)
		return read(ctx, client)
	})
}

// bmcHealth reads the BMC's sensors and then its event log.
func (t tree) bmcHealth(ctx context.Context) health.Readings {
	type sensorResult struct {
		list     []bmc.Sensor
		readings health.Readings
	}
	sensors, err := withBMC(ctx, t, func(ctx context.Context, client *ipmi.Client) (r sensorResult, err error) {
		var listErr error
		r.list, listErr = bmc.ListSensors(ctx, client)
		r.readings.Sensors, r.readings.NotMeasured, err = bmc.ReadSensors(ctx, client, r.list)
		return r, cmp.Or(listErr, err)
	})
	readings := sensors.readings
	// A gap without a part keeps earlier findings of any sensor standing. That is right only if the BMC has failed.
	switch {
	case errors.Is(err, errNoBMC):
		readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckSensors, Part: "BMC", Reason: err.Error()})
	case err != nil:
		readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckSensors, Reason: err.Error()})
	case len(readings.Sensors) == 0:
		readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckSensors, Part: "BMC", Reason: "it has no sensor with a reading"})
	}

	readings.EventLog, err = withBMC(ctx, t, func(ctx context.Context, client *ipmi.Client) (*health.EventLog, error) {
		return bmc.ReadEventLog(ctx, client, sensors.list)
	})
	if err != nil {
		readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: health.CheckEventLog, Reason: err.Error()})
	}
	return readings
}
