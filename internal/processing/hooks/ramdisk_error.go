package hooks

import (
	"fmt"

	"muster/internal/hardware/inventory"
)

const maxRamdiskError = 2000

// ramdiskError fails the run if one of the ramdisk's collectors failed.
var ramdiskError = hook{name: "ramdisk-error", preprocess: true, step: quoteRamdiskError}

func quoteRamdiskError(s *state) error {
	if s.report.Error == "" {
		return nil
	}
	return fmt.Errorf("the ramdisk reported an error: %s", inventory.Excerpt(s.report.Error, maxRamdiskError))
}
