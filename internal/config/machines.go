package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/secret"
)

// BMC holds the timeouts of the BMC drivers.
type BMC struct {
	Timeout      time.Duration `key:"timeout" default:"60s" help:"How long one request to a BMC may take."`
	PowerTimeout time.Duration `key:"power_timeout" default:"60s" help:"How long a power change may take to show."`
	BusyTimeout  time.Duration `key:"busy_timeout" default:"90s" help:"How long a BMC that says it is busy, or does not know the power state, is asked again before the attempt fails."`
}

func (b BMC) check(*Config) error {
	const least = 10 * time.Millisecond
	return errors.Join(atLeast("bmc.timeout", b.Timeout, least), atLeast("bmc.power_timeout", b.PowerTimeout, least))
}

// Boot says what is served to machines that boot from the network.
type Boot struct {
	Dir          string `key:"dir" help:"The directory that muster ramdisk build wrote. It turns on the /boot routes of the introspection API, and holds the ISO for virtual media."`
	Kernel       string `key:"kernel" help:"The kernel file to serve to iPXE, in place of boot.dir's. With boot.ramdisk, it too turns on the /boot routes."`
	Ramdisk      string `key:"ramdisk" help:"The ramdisk file to serve: Muster's own, or ironic-python-agent's."`
	KernelParams string `key:"kernel_params" help:"More kernel parameters, such as console=ttyS0. They come last, so they win."`
	CallbackURL  string `key:"callback_url" help:"Where the ramdisk posts its report. By default, /v1/continue at the address that the boot script was fetched from."`
	MediaURL     string `key:"media_url" help:"Where BMCs reach the introspection API to read an ISO, such as http://192.0.2.1:5050. With boot.dir it is by default the address of muster dev --interface, else the host of boot.callback_url, else api.introspection_listen."`
}

// MediaURL is boot.media_url or its default, without a final slash. It is "" if there is no telling.
func (c Config) MediaURL() string {
	if c.Boot.MediaURL != "" || c.Boot.Dir == "" {
		return strings.TrimRight(c.Boot.MediaURL, "/")
	}
	firstCallback, _, _ := strings.Cut(c.Boot.CallbackURL, ",")
	if u, err := url.Parse(firstCallback); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	listen, err := netip.ParseAddrPort(c.API.IntrospectionListen)
	switch {
	case err != nil || listen.Addr().IsUnspecified() || listen.Port() == 0:
		return ""
	case c.API.CertFile != "":
		return "https://" + listen.String()
	}
	return "http://" + listen.String()
}

// SignedNetboot reports whether a UEFI machine that boots by PXE is given shim and GRUB, rather than iPXE.
func (c Config) SignedNetboot() bool {
	byDefault := c.Netboot.UEFILoader == "auto" && !c.Netboot.IsProxy() && c.Boot.Kernel == ""
	return c.PXEFilter.IsNetboot() && (byDefault || c.Netboot.UEFILoader == "grub")
}

func (b Boot) checkMediaURL() error {
	if b.MediaURL == "" {
		return nil
	}
	u, err := url.Parse(b.MediaURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(b.MediaURL, " @?#") {
		return fmt.Errorf("setting boot.media_url: %q is not an http(s) URL without a user or a query; write it like http://192.0.2.1:5050", secret.MaskAddress(b.MediaURL))
	}
	return nil
}

func (b Boot) check(*Config) error {
	if (b.Kernel == "") != (b.Ramdisk == "") {
		return errors.New("boot.kernel and boot.ramdisk go together: set both; muster ramdisk build makes them")
	}
	if strings.ContainsAny(strings.TrimSpace(b.KernelParams), "\r\n") {
		return errors.New("setting boot.kernel_params: write it on one line")
	}
	if err := b.checkMediaURL(); err != nil {
		return err
	}
	if b.CallbackURL == "" {
		return nil
	}
	u, err := url.Parse(b.CallbackURL)
	if err != nil || u.Host == "" || strings.Contains(b.CallbackURL, " ") {
		return fmt.Errorf("setting boot.callback_url: %q is not a URL; write it like http://192.0.2.1:5050/v1/continue", secret.MaskAddress(b.CallbackURL))
	}
	return nil
}

// PXEFilter says how the inspection DHCP server is kept from answering other machines.
type PXEFilter struct {
	Driver           string        `key:"driver" default:"none" oneof:"none,netboot,iptables,dnsmasq" help:"How DHCP is filtered: netboot is Muster's own DHCP server, and the other two stand in front of dnsmasq. Give every API and worker the same value."`
	Interface        string        `key:"interface" help:"The interface that DHCP is served on. The netboot and iptables drivers need it. With any driver, a leader that loses its link makes way for a standby."`
	Chain            string        `key:"chain" default:"muster" help:"The name of the iptables driver's chain, with which its other chains' names begin."`
	IPVersions       []string      `key:"ip_versions" default:"4,6" help:"The IP versions whose DHCP the iptables driver filters."`
	Hostsdir         string        `key:"hostsdir" help:"dnsmasq's dhcp-hostsdir, for the dnsmasq driver."`
	DnsmasqPIDFile   string        `key:"dnsmasq_pid_file" help:"dnsmasq's pid-file. With it, the dnsmasq driver deletes leftover files at start and makes dnsmasq read the directory again after a bulk change."`
	DenyUnknownMACs  bool          `key:"deny_unknown_macs" default:"false" help:"Never serve a machine that has no port in the registry."`
	EthoIBInterfaces []string      `key:"ethoib_interfaces" help:"Ethernet-over-InfiniBand interfaces, whose neighbour tables map a port's client-id to the MAC that DHCP sees."`
	SyncPeriod       time.Duration `key:"sync_period" default:"15s" help:"How often the whole filter is written again; 0 never does."`
}

// Enabled reports whether a filter is configured.
func (f PXEFilter) Enabled() bool { return f.Driver != "none" }

// IsNetboot reports whether Muster serves DHCP itself.
func (f PXEFilter) IsNetboot() bool { return f.Driver == "netboot" }

// iptables allows 28 characters, and the longest suffix takes 6.
var chainName = regexp.MustCompile(`^[A-Za-z][\w-]{0,21}$`)

func (f PXEFilter) check(c *Config) error {
	switch {
	case f.DenyUnknownMACs && c.AutoDiscovery.Enabled:
		return errors.New("pxe_filter.deny_unknown_macs keeps out the very machines that auto_discovery.enabled is for: turn one of them off")
	case f.DenyUnknownMACs && c.Netboot.ServeUnknown:
		return errors.New("pxe_filter.deny_unknown_macs and netboot.serve_unknown contradict each other: turn one of them off")
	case !chainName.MatchString(f.Chain):
		return fmt.Errorf("setting pxe_filter.chain: %q is not a name of up to 22 letters, digits and dashes", f.Chain)
	case len(f.IPVersions) == 0 || slices.ContainsFunc(f.IPVersions, func(v string) bool { return v != "4" && v != "6" }):
		return fmt.Errorf("setting pxe_filter.ip_versions: %q is not 4, 6 or 4,6", strings.Join(f.IPVersions, ","))
	}
	return nil
}
