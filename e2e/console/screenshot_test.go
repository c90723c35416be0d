//go:build screenshot

package console_test

import (
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/testenv/needs"
)

// TestScreenshot makes the README's picture. `make screenshot` runs it.
func TestScreenshot(t *testing.T) {
	dev := harness.StartDevIn(t, t.TempDir(), "--simulate-delivery")
	harness.Eventually(t, "the racks to be inspected", func() bool { return strings.Contains(dev.Output(), "Still serving") })
	b := newBrowser(t, dev.Introspection)
	b.open("/ui/")
	b.shows(".tiles", "32 fail")
	b.saveScreenshot(needs.Checkout("docs", "console.png"), desktop.width, 1000)
}
