//go:build linux

package pxefilter

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) {
	lab.Isolate()
	storetest.Main(m)
}

// site is a filter host with dnsmasq, and a client.
type site struct {
	t        testing.TB
	host     *lab.Host
	client   lab.Client
	dnsmasq  lab.Dnsmasq
	settings config.PXEFilter
}

func newSite(t testing.TB, driver string) site {
	network := lab.NewNetwork(t)
	s := site{t: t, host: network.Self(), client: network.Client(), settings: config.Default().PXEFilter}
	s.dnsmasq = s.host.StartDnsmasq()
	s.settings.Driver, s.settings.Interface, s.settings.Hostsdir = driver, lab.Interface, s.dnsmasq.Hostsdir
	return s
}

func (s site) open() Driver {
	driver, err := OpenDriver(s.t.Context(), s.settings)
	must(s.t, err)
	s.t.Cleanup(func() { driver.Close() })
	return driver
}

func (s site) serve(state State) Driver {
	driver := s.open()
	must(s.t, driver.Apply(s.t.Context(), state, false))
	must(s.t, driver.Serve(s.t.Context(), time.Now().Add(time.Hour)))
	return driver
}

func macs(list ...string) []string { return list }

var inspecting = State{Allow: macs(active), Known: macs(idle, active), ServeUnknown: true}

func TestDriversWithARealClient(t *testing.T) {
	for _, name := range []string{"iptables", "dnsmasq"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, name)
			driver := s.serve(inspecting)
			s.client.Expect(macs(active, unknown), macs(idle))
			if _, err := OpenDriver(t.Context(), s.settings); !errors.Is(err, fault.Conflict) {
				t.Errorf("a second filter on the host: %v", err)
			}

			// One port is added, and then another is removed.
			must(t, driver.Apply(t.Context(), State{Allow: macs(idle), Known: macs(idle, active, unknown), ServeUnknown: true}, false))
			s.client.Expect(macs(idle), macs(unknown))
			must(t, driver.Apply(t.Context(), State{Known: macs(idle, unknown), ServeUnknown: true}, false))
			s.client.Expect(macs(active), macs(idle))

			// A restart blocks what the last process left open.
			must(t, driver.Close())
			s.open()
			s.client.Expect(nil, macs(active))
		})
	}
}

func TestIPTablesLeaseEndsInTheKernel(t *testing.T) {
	s := newSite(t, "iptables")
	driver := s.serve(inspecting)
	s.client.Expect(macs(active), nil)
	until := time.Now().Add(1500 * time.Millisecond)
	must(t, driver.Serve(t.Context(), until))
	time.Sleep(time.Until(until))
	s.client.Expect(nil, macs(active))
}

func TestIPTablesRepairsDrift(t *testing.T) {
	s := newSite(t, "iptables")
	driver := s.serve(inspecting)
	rules := func() string { return s.host.Run("iptables -S") }
	until := time.Now().Add(time.Hour)
	must(t, driver.Serve(t.Context(), until))
	want := rules()

	s.host.Run("iptables -F muster-deny")
	s.client.Expect(macs(idle), nil)
	must(t, driver.Apply(t.Context(), inspecting, true))
	if got := rules(); got != want {
		t.Errorf("after a flushed chain:\n%s\nwant:\n%s", got, want)
	}

	s.host.Run("iptables -F")
	s.host.Run("iptables -X")
	must(t, driver.Serve(t.Context(), until))
	if got := rules(); got != want {
		t.Errorf("after a flushed table:\n%s\nwant:\n%s", got, want)
	}
}

func fleetMAC(i int) string { return fmt.Sprintf("52:54:01:%02x:%02x:%02x", i>>16, i>>8&0xff, i&0xff) }

func fleetMACs(count int) (all []string) {
	for i := range count {
		all = append(all, fleetMAC(i))
	}
	return all
}

func TestIPTablesKeepsALargeFleetInPages(t *testing.T) {
	s := newSite(t, "iptables")
	s.settings.IPVersions = []string{"4"}
	all := fleetMACs(2*pageSize + 1)
	driver := s.serve(State{Known: all[:pageSize+1], ServeUnknown: true})
	dropped := func() []string {
		found := regexp.MustCompile(`52:54:01:\S+`).FindAllString(s.host.Run("iptables -S"), -1)
		slices.Sort(found)
		return found
	}
	expectDropped := func(when string, want []string) {
		t.Helper()
		if got := dropped(); !slices.Equal(got, want) {
			t.Errorf("%s, %d MACs are dropped, want %d", when, len(got), len(want))
		}
	}
	must(t, driver.Apply(t.Context(), State{Known: all, ServeUnknown: true}, false))
	s.client.Expect(macs(unknown), macs(all[len(all)-1]))
	state := State{Known: slices.Concat(all[1:pageSize], all[pageSize+1:]), ServeUnknown: true}
	must(t, driver.Apply(t.Context(), state, false))
	expectDropped("after two ports have gone", state.Known)

	s.host.Run("iptables -F muster-d2")
	for range 3 {
		must(t, driver.Apply(t.Context(), state, true))
	}
	expectDropped("after a repair of each page", state.Known)

	s.host.Run("iptables -F")
	s.host.Run("iptables -X")
	must(t, driver.Serve(t.Context(), time.Now().Add(time.Hour)))
	expectDropped("after a flushed table", state.Known)

	must(t, driver.Close())
	s.open()
	if rules := s.host.Run("iptables -S"); strings.Contains(rules, "muster-d2") || strings.Contains(rules, "muster-d3") {
		t.Errorf("a restart leaves pages behind:\n%.2000s", rules)
	}
}

func TestDnsmasqRepairsALargeFleetPageByPage(t *testing.T) {
	settings := config.PXEFilter{Hostsdir: t.TempDir()}
	driver, err := openDnsmasq(settings)
	must(t, err)
	defer driver.Close()
	state := State{Known: fleetMACs(pageSize + 2)}
	must(t, driver.Apply(t.Context(), state, false))
	changed := macs(state.Known[0], state.Known[pageSize-1], state.Known[pageSize+1])
	for _, mac := range changed {
		must(t, os.WriteFile(filepath.Join(settings.Hostsdir, mac), []byte(mac+"\n"), 0o644))
	}
	for range 2 {
		must(t, driver.Apply(t.Context(), state, true))
	}
	for _, mac := range changed {
		if got, _ := os.ReadFile(filepath.Join(settings.Hostsdir, mac)); string(got) != mac+",ignore\n" {
			t.Errorf("%s holds %q after a repair of each page", mac, got)
		}
	}
}

func TestIPTablesFiltersDHCPv6(t *testing.T) {
	s := newSite(t, "iptables")
	s.serve(inspecting)
	address := &net.UDPAddr{IP: net.ParseIP("2001:db8::1"), Port: 547}
	server, err := net.ListenUDP("udp6", address)
	must(t, err)
	defer server.Close()
	var client net.Conn
	s.client.Within(func() (err error) {
		client, err = net.DialUDP("udp6", nil, address)
		return err
	})
	defer client.Close()

	var arrived []string
	for _, mac := range macs(active, idle, unknown) {
		s.client.SetMAC(mac)
		wait := 30 * time.Second
		if mac == idle {
			wait = time.Second
		}
		_, err := client.Write([]byte(mac))
		must(t, errors.Join(err, server.SetReadDeadline(time.Now().Add(wait))))
		buffer := make([]byte, 100)
		if n, err := server.Read(buffer); err == nil {
			arrived = append(arrived, string(buffer[:n]))
		}
	}
	if !slices.Equal(arrived, macs(active, unknown)) {
		t.Errorf("datagrams arrived from %v", arrived)
	}
}

func TestDnsmasqFiles(t *testing.T) {
	s := newSite(t, "dnsmasq")
	path := func(name string) string { return filepath.Join(s.dnsmasq.Hostsdir, name) }
	expect := func(name, want string) {
		t.Helper()
		if got, _ := os.ReadFile(path(name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	defer syscall.Umask(syscall.Umask(0o077))
	driver := s.serve(inspecting)
	before, err := os.Stat(path(idle))
	must(t, err)

	// F31: a port is deleted. Its file stays, and follows the wildcard.
	must(t, driver.Apply(t.Context(), State{Known: macs(idle)}, true))
	expect(active, active+",ignore\n")
	expect(unknownHosts, "*:*:*:*:*:*,ignore\n")
	if after, err := os.Stat(path(idle)); err != nil || !os.SameFile(before, after) || after.Mode() != 0o644 {
		t.Errorf("an unchanged file was written again, or dnsmasq cannot read it: %v, %v", after, err)
	}

	must(t, os.WriteFile(path(idle), nil, 0o644))
	must(t, driver.Apply(t.Context(), State{Known: macs(idle), ServeUnknown: true}, true))
	expect(idle, idle+",ignore\n")
	expect(active, active+"\n")

	// With dnsmasq's PID, a restart removes the leftovers, and dnsmasq forgets them.
	must(t, driver.Close())
	s.settings.DnsmasqPIDFile = s.dnsmasq.PIDFile
	driver = s.serve(State{ServeUnknown: true})
	expect(idle, "")
	s.client.Expect(macs(idle), nil)

	must(t, errors.Join(driver.Close(), os.WriteFile(path("notes.txt"), []byte("mine"), 0o644)))
	if _, err := OpenDriver(t.Context(), s.settings); err == nil || !strings.Contains(err.Error(), "notes.txt") {
		t.Errorf("with a stray file: %v", err)
	}
	expect("notes.txt", "mine")
	expect(unknownHosts, "*:*:*:*:*:*,ignore\n")
}

func TestBadSettings(t *testing.T) {
	for key, settings := range map[string]config.PXEFilter{
		"pxe_filter.driver":    {Driver: "none"},
		"pxe_filter.interface": {Driver: "iptables", Interface: "no-such-nic"},
		"pxe_filter.hostsdir":  {Driver: "dnsmasq", Hostsdir: filepath.Join(t.TempDir(), "missing")},
	} {
		if _, err := OpenDriver(t.Context(), settings); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", key, err)
		}
	}
}
