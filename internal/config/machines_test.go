package config_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/config"
)

func TestMediaURL(t *testing.T) {
	for settings, want := range map[string]string{
		"boot.callback_url=http://a/c":                          "",
		"boot.media_url=http://a/muster/":                       "http://a/muster",
		"boot.dir=d":                                            "http://127.0.0.1:5050",
		"boot.dir=d boot.callback_url=https://a:1/c,http://b/c": "https://a:1",
		"boot.dir=d api.introspection_listen=0.0.0.0:1 auth.allow_unauthenticated=1": "",
	} {
		loaded, err := config.Load(config.Sources{Set: strings.Fields(settings)})
		if got := loaded.MediaURL(); got != want || err != nil {
			t.Errorf("%s: got %q, %v", settings, got, err)
		}
	}
	for _, url := range []string{"192.0.2.1:5050", "nfs://a", "http://a?b", "http://user:hunter2@a"} {
		_, err := config.Load(config.Sources{Set: []string{"boot.media_url=" + url}})
		if text := fmt.Sprint(err); !strings.Contains(text, "boot.media_url") || strings.Contains(text, "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestSignedNetboot(t *testing.T) {
	const netboot = "pxe_filter.driver=netboot pxe_filter.interface=eth1 "
	for settings, want := range map[string]bool{
		"":                                       false,
		netboot:                                  true,
		netboot + "netboot.uefi_loader=ipxe":     false,
		netboot + "boot.kernel=k boot.ramdisk=r": false,
		netboot + "netboot.mode=proxy":           false,
		netboot + "netboot.mode=proxy netboot.uefi_loader=grub": true,
	} {
		loaded, err := config.Load(config.Sources{Set: strings.Fields(settings)})
		if got := loaded.SignedNetboot(); got != want || err != nil {
			t.Errorf("%s: got %v, %v", settings, got, err)
		}
	}
}
