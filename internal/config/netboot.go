package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"time"
)

// Netboot says how muster netboot answers machines. Its interface is pxe_filter.interface.
type Netboot struct {
	Mode          string        `key:"mode" default:"server" oneof:"server,proxy" help:"A server gives out addresses. A proxy leaves that to the site's own DHCP server, and only says what to boot."`
	Address       string        `key:"address" help:"Which of the interface's IPv4 addresses to serve from. By default its first."`
	Pools         []string      `key:"pools" help:"The addresses to give out, a range for each subnet, such as 198.51.100.20-198.51.100.200/24. Add \" via 198.51.100.1\" for a router other than the relay. By default, the upper half of the interface's subnet."`
	LeaseTime     time.Duration `key:"lease_time" default:"10m" help:"How long an address is leased for."`
	NameServers   []string      `key:"name_servers" help:"The DNS servers to tell machines of, for a boot.callback_url that has a host name."`
	ServeUnknown  bool          `key:"serve_unknown" default:"false" help:"While any inspection waits, also answer machines that have no port in the registry. It is for nodes that are enrolled without a MAC."`
	UEFILoader    string        `key:"uefi_loader" default:"auto" oneof:"auto,grub,ipxe" help:"What UEFI machines boot. GRUB is signed for Secure Boot; iPXE is not, but fetches by HTTP. auto is GRUB, except for PXE behind a proxy."`
	HTTPPort      int           `key:"http_port" default:"5051" help:"The port for boot files and the ramdisk's callback, on the interface's address."`
	TFTPBlockSize int           `key:"tftp_block_size" default:"1468" help:"The largest TFTP block, in bytes. Lower it if a tunnel on the way drops full-sized packets."`
}

// IsProxy reports whether another server gives out the addresses.
func (n Netboot) IsProxy() bool { return n.Mode == "proxy" }

func (n Netboot) check(c *Config) error {
	switch {
	case n.UEFILoader == "grub" && c.Boot.Kernel != "":
		return errors.New("netboot.uefi_loader=grub boots only the kernel in boot.dir, and never boot.kernel; unset one of them")
	case n.IsProxy() && len(n.Pools) > 0:
		return errors.New("netboot.mode=proxy gives out no addresses, so netboot.pools would do nothing; unset one of them")
	case n.HTTPPort < 1 || n.HTTPPort > 65535:
		return fmt.Errorf("setting netboot.http_port: %d is not a port from 1 to 65535", n.HTTPPort)
	case n.TFTPBlockSize < 576 || n.TFTPBlockSize > 8968:
		return fmt.Errorf("setting netboot.tftp_block_size: %d is not from 576 to 8968", n.TFTPBlockSize)
	case n.LeaseTime > 24*time.Hour:
		return fmt.Errorf("setting netboot.lease_time: %s is too long; give at most 24h", n.LeaseTime)
	case n.Address != "" && !isIPv4(n.Address):
		return fmt.Errorf("setting netboot.address: %q is not an IPv4 address", n.Address)
	case len(n.NameServers) > 8:
		return fmt.Errorf("setting netboot.name_servers: give at most 8, not %d", len(n.NameServers))
	}
	for _, server := range n.NameServers {
		if !isIPv4(server) {
			return fmt.Errorf("setting netboot.name_servers: %q is not an IPv4 address", server)
		}
	}
	if _, err := n.ParsePools(); err != nil {
		return err
	}
	return atLeast("netboot.lease_time", n.LeaseTime, time.Minute)
}

func isIPv4(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4()
}

// Pool is the range of addresses that is given out in one subnet.
type Pool struct {
	Subnet      netip.Prefix
	First, Last netip.Addr
	Router      netip.Addr // may be unset
}

// maxPoolAddresses bounds the leases of all pools together.
const maxPoolAddresses = 1 << 16

func (p Pool) String() string { return fmt.Sprintf("%s-%s/%d", p.First, p.Last, p.Subnet.Bits()) }

// Size is the number of addresses.
func (p Pool) Size() int {
	return int(binary.BigEndian.Uint32(p.Last.AsSlice())-binary.BigEndian.Uint32(p.First.AsSlice())) + 1
}

// Contains reports whether an address is in the range.
func (p Pool) Contains(address netip.Addr) bool {
	return p.First.Compare(address) <= 0 && address.Compare(p.Last) <= 0
}

// ParsePools reads netboot.pools.
func (n Netboot) ParsePools() (pools []Pool, err error) {
	addresses := 0
	for _, text := range n.Pools {
		pool, err := parsePool(text)
		if err != nil {
			return nil, fmt.Errorf("setting netboot.pools: %q %w", text, err)
		}
		for _, other := range pools {
			if other.Subnet.Overlaps(pool.Subnet) {
				return nil, fmt.Errorf("setting netboot.pools: %s and %s share a subnet; give each subnet one range", other, pool)
			}
		}
		addresses += pool.Size()
		pools = append(pools, pool)
	}
	if addresses > maxPoolAddresses {
		return nil, fmt.Errorf("setting netboot.pools: %d addresses are over the limit of %d", addresses, maxPoolAddresses)
	}
	return pools, nil
}

var poolPattern = regexp.MustCompile(`^([\d.]+) *- *([\d.]+/\d+)(?: +via +([\d.]+))?$`)

// parsePool's error continues a sentence that begins with the text.
func parsePool(text string) (Pool, error) {
	errForm := errors.New("is not a range; write it like 198.51.100.20-198.51.100.200/24")
	parts := poolPattern.FindStringSubmatch(text)
	if parts == nil {
		return Pool{}, errForm
	}
	first, firstErr := netip.ParseAddr(parts[1])
	last, lastErr := netip.ParsePrefix(parts[2])
	if firstErr != nil || lastErr != nil {
		return Pool{}, errForm
	}
	pool := Pool{Subnet: last.Masked(), First: first, Last: last.Addr()}
	pool.Router, _ = netip.ParseAddr(parts[3]) // If it is malformed, it is not in the subnet.
	switch {
	case !pool.First.IsGlobalUnicast() || !pool.Last.IsGlobalUnicast():
		return Pool{}, errors.New("has addresses that no machine can have")
	case !pool.Subnet.Contains(first):
		return Pool{}, errors.New("does not lie in one subnet")
	case pool.Last.Less(first):
		return Pool{}, errors.New("ends before it begins")
	case first == pool.Subnet.Addr() || !pool.Subnet.Contains(pool.Last.Next()):
		return Pool{}, fmt.Errorf("includes the first or the last address of %s, which no machine can have", pool.Subnet)
	case parts[3] != "" && !pool.Subnet.Contains(pool.Router):
		return Pool{}, fmt.Errorf("has a router outside %s", pool.Subnet)
	}
	return pool, nil
}
