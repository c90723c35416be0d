package ramdisk_test

import (
	"strings"
	"testing"

	"muster/internal/boot/ramdisk"
)

func TestGRUBReadsNoParameterAsItsOwnSyntax(t *testing.T) {
	entry := ramdisk.Entry{Kernel: "/k", Ramdisk: "/r", CallbackURL: "http://192.0.2.1/?a=1&b=2", ExtraParams: ` x="a b"  y=it's;$z`}
	config := entry.GRUBConfig()
	for _, want := range []string{
		`linux '/k' BOOTIF=${net_default_mac} 'ipa-inspection-callback-url=http://192.0.2.1/?a=1&b=2' `,
		` 'x=a b' 'y=it'\''s;$z'; then`,
		`initrd '/r'`,
	} {
		if !strings.Contains(config, want) {
			t.Errorf("no %s in:\n%s", want, config)
		}
	}
}
