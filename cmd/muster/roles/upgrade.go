package roles

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/internal/platform/fault"
)

var errUpgradeIncomplete = fault.Conflict.Errorf("this is not available until the upgrade is complete; once every process runs this release, run `muster migrate --finalize`")

func (p *Parts) checkUpgraded(ctx context.Context) error {
	complete, err := p.Store.UpgradeComplete(ctx)
	if err != nil {
		return err
	}
	if !complete {
		return errUpgradeIncomplete
	}
	return nil
}

// upgradeFeature shows an upgrade that somebody has yet to finalize.
func upgradeFeature(p *Parts, _ Set) (feature, error) {
	options := prometheus.GaugeOpts{Name: "muster_upgrade_incomplete", Help: "1 between `muster migrate` and `muster migrate --finalize`."}
	incomplete := func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if errors.Is(p.checkUpgraded(ctx), errUpgradeIncomplete) {
			return 1
		}
		return 0
	}
	remind := func(context.Context) {
		if incomplete() == 1 {
			p.Log.Warn("the upgrade is not complete; once every process runs this release, run `muster migrate --finalize`")
		}
	}
	return feature{metrics: prometheus.NewGaugeFunc(options, incomplete), background: remind}, nil
}
