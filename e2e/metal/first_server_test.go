//go:build linux

package metal

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/e2e/harness"
	"muster/internal/inspection/history"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

// shell runs command lines as a user who has a new home, and on the PATH only what is installed there.
type shell struct {
	t    *testing.T
	home string
}

func newShell(t *testing.T, programs ...string) shell {
	s := shell{t: t, home: t.TempDir()}
	// They are copies, as muster looks for the agent beside its own file.
	harness.Run(t, nil, slices.Concat([]string{"cp", harness.Muster(t)}, programs, []string{s.home})...).OK(t)
	return s
}

func (s shell) command(line string) []string {
	return []string{"env", "-i", "-C", s.home, "HOME=" + s.home, "PATH=" + s.home, "/bin/sh", "-c", "exec " + line}
}

func (s shell) run(line, input string) harness.Result {
	return harness.RunWithInput(s.t, strings.NewReader(input), nil, s.command(line)...)
}

// The page's own commands are run. Only the interface, the BMC and the MAC are the lab's.
func TestTheFirstServerPage(t *testing.T) {
	network := lab.NewNetwork(t)
	network.Self()
	vm := network.StartVM(1, lab.BIOS)
	network.SendLLDP("Ethernet1/7")
	operator := newShell(t, lab.BuildAgent(t))

	page, err := os.ReadFile(needs.Checkout("docs", "first-server.md"))
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(`(?m)^muster .*$`).FindAllString(strings.NewReplacer(
		"eth1", lab.Interface,
		"198.51.100.11", fmt.Sprintf("127.0.0.1 --driver-info ipmi_port=%v", vm.Node.DriverInfo["ipmi_port"]),
		"52:54:00:12:34:56", vm.MAC,
	).Replace(string(page)), -1)
	if len(commands) != 3 {
		t.Fatalf("the page has the commands %q, and promises three", commands)
	}
	const api = "http://127.0.0.1:5050"
	dev := harness.Start(t, operator.command(commands[0])...)
	harness.AwaitReady(t, dev, api)
	operator.run(commands[1], "lab-secret\n").OK(t)
	t.Log(dev.Output(), operator.run(commands[2], "").OK(t))

	list := operator.run("muster node list --columns name,verdict", "").OK(t)
	if !regexp.MustCompile(`(?m)^r1-01 +(pass|warn|fail)\b`).MatchString(list) {
		t.Errorf("there is no verdict in:\n%s", list)
	}
	harness.Contains(t, operator.run("muster show r1-01", "").OK(t), vm.DiskSerial, "Ethernet1/7")
	timeline := harness.Decode[history.Timeline](t, operator.run("muster timeline r1-01 -o json", "").OK(t))
	expectSteps(t, timeline, "open-filter power-on dhcp-request dhcp-offer dhcp-lease ipxe boot-script kernel ramdisk report close-filter finished")

	checkWhatIsOpen(t)
	harness.Expect(t, http.StatusUnauthorized, http.MethodGet, api+"/v1/introspection", nil)
	harness.Contains(t, operator.run("muster node list --url http://localhost:5050", "").Stderr, "MUSTER_PASSWORD")
	dev.Terminate()
	if logins, _ := filepath.Glob(operator.home + "/.config/muster/logins/*"); len(logins) > 0 {
		t.Errorf("%v outlived the service", logins)
	}
}

// checkWhatIsOpen looks at the provisioning network's side of a running muster dev.
func checkWhatIsOpen(t *testing.T) {
	for _, port := range []string{"5050", "6385", "7233", "8233"} {
		if conn, err := net.Dial("tcp", "192.0.2.1:"+port); err == nil {
			conn.Close()
			t.Errorf("port %s is open on the provisioning network", port)
		}
	}
	const machines = "http://192.0.2.1:5051"
	harness.Expect(t, http.StatusOK, http.MethodGet, machines+"/boot/inspect.ipxe", nil)
	harness.Expect(t, http.StatusBadRequest, http.MethodPost, machines+"/v1/continue", "{}")
	for _, path := range []string{"/", "/v1/introspection", "/v1/introspection/r1-01", "/v1/nodes", "/metrics", "/readyz"} {
		harness.Expect(t, http.StatusNotFound, http.MethodGet, machines+path, nil)
	}
}

// expectSteps checks that a timeline has these steps in this order, among others.
func expectSteps(t *testing.T, timeline history.Timeline, steps string) {
	t.Helper()
	want := strings.Fields(steps)
	var got []string
	for _, event := range timeline.Events {
		if slices.Contains(want, event.Step) {
			got = append(got, event.Step)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("want the steps %v in the timeline %+v", want, timeline.Events)
	}
}

func TestAStartSaysWhatToDoAboutEachProblem(t *testing.T) {
	network := lab.NewNetwork(t)
	self := network.Self()
	operator := newShell(t)
	fails := func(line string, advice ...string) {
		t.Helper()
		result := operator.run(line, "")
		if result.Status == 0 {
			t.Errorf("%s succeeded", line)
		}
		harness.Contains(t, result.Stderr, advice...)
	}
	const start = "muster dev --interface " + lab.Interface
	fails("muster dev --interface eth9", `there is no interface "eth9"`, "This host has ", lab.Interface, "cannot read the agent")
	fails("muster dev --interface lo", "not an Ethernet interface")
	fails("muster dev --interface switch", "switch has no IPv4 address", "ip address add")
	fails(needs.Program(t, "setpriv", "util-linux")+" --bounding-set=-all "+operator.home+"/"+start, "run it as root, or allow it with: setcap")

	self.StartDnsmasq()
	taken, err := net.Listen("tcp", "192.0.2.1:5051")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	conflicts := []string{"another program serves DHCP on provisioning", "another program serves TFTP", "--set netboot.http_port=PORT"}
	fails(start, conflicts...)
	production := "muster netboot --set database.url=sqlite://unused.db --set database.key_file=" +
		harness.WriteFile(t, "keys", operator.run("muster key new", "").OK(t))
	fails(production+" --interface "+lab.Interface, append(conflicts, "muster ramdisk build")...)
	fails(production, "no interface is named")
	fails(production+" --set pxe_filter.driver=iptables", "set that to netboot")

	self.Run("ip link set %s down", lab.Interface)
	fails(start, "provisioning is down; run: ip link set provisioning up")
}
