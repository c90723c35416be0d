package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/e2e/harness"
	"muster/internal/inspection/report"
	"muster/internal/run"
	"muster/internal/sim"
)

const order = `where: [model=SIM-C100 Compute]
memory: {total: 256 GB}
firmware: {bios: 2.4.0}
`

const plan = `node,nic,switch,port
sim-005,eno2,tor-b1,Eth1/5
sim-006,eno1,tor-a1,Eth1/6
sim-006,eno2,tor-b1,Eth1/6
`

const policy = `package muster.site
traits contains "CUSTOM_SEEN"
attributes["/extra/host"] := input.inventory.hostname
warn contains input.inventory.hostname if contains(input.inventory.hostname, "<")
`

// site is a service with twelve servers, and a browser.
type site struct {
	*browser
	dev     *harness.Dev
	servers []*sim.Server
	source  string
}

func (s *site) write(name, text string) {
	s.must(os.WriteFile(filepath.Join(s.source, name), []byte(text), 0o600))
}

// The steps share one service and one browser, and each builds on the last.
func TestTheConsole(t *testing.T) {
	source := filepath.Dir(harness.WriteFile(t, "site.rego", policy))
	dev := harness.StartDev(t, "policies.source="+source, "policies.poll_period=1s", "inspection.hooks=$recommended_hooks")
	harness.Contains(t, dev.Output(), dev.Introspection+"/ui/")
	s := &site{browser: newBrowser(t, dev.Introspection), dev: dev, servers: dev.Simulate(sim.Options{Count: 12, LoseDisk: true, OwnBMCs: true}), source: source}
	s.write("order.expect.yaml", order)
	s.write("racks.cabling.csv", plan)
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"empty pages", s.emptyPages},
		{"import", s.importASheet},
		{"batches", s.steerABatch},
		{"overview and lists", s.lookAtTheFleet},
		{"a node", s.workOnANode},
		{"markup stays text", s.markupStaysText},
		{"other sites", s.refuseOtherSites},
		{"a lost server and a viewer", s.comeBackAsAViewer},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			s.t = t
			step.run()
			s.noErrors("")
		})
		if !passed {
			return
		}
	}
}

func (s *site) emptyPages() {
	for path, advice := range map[string]string{
		"/ui/": "Import the vendor's sheet", "/ui/nodes": "muster node add", "/ui/report": "muster node add", "/ui/batches": "Choose the nodes above",
		"/ui/refused": "another MAC", "/ui/audit": "is listed here", "/ui/find?text=x": "Try a whole MAC",
	} {
		s.open(path)
		s.shows(".empty", advice)
	}
	s.open("/ui/")
	s.check("empty")
	s.open("/ui/nodes/nobody")
	s.shows("main", "nobody was not found")
	s.check("error")
	s.noErrors("404")
}

func (s *site) importASheet() {
	sheet := "Asset,bmc_address,mac,rack\n"
	for i, server := range s.servers {
		sheet += fmt.Sprintf("%s,%s,%s,R%d\n", server.Node().Name, server.Node().DriverInfo["redfish_address"], server.Ports()[0].Address, 1+i/6)
	}
	preview := func(text string) {
		s.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{harness.WriteFile(s.t, "sheet.csv", text)}), chromedp.Click(control("Preview")))
	}
	s.open("/ui/import")
	s.fill("[name=map]", "Asset=name")
	s.fill("[name=default]", "driver=redfish\nusername="+sim.Username)
	s.fill("[name=password]", sim.Password)
	preview(sheet + "bad,https://192.0.2.1,not-a-mac,R9\n")
	s.await("#result", "Nothing was imported")
	s.shows("#result li", "row 14", "not-a-mac")
	preview(sheet)
	s.await("#result", "12 added")
	s.check("import")
	if listed := s.dev.CLI("node", "list", "-o", "json").OK(s.t); strings.Contains(listed, "sim-001") || strings.Contains(s.text("body"), sim.Password) {
		s.t.Fatalf("the preview enrolled nodes, or shows the password: %s", listed)
	}
	s.do(chromedp.Click(control("Import 12 nodes")))
	s.await("#result h2", "Imported")
	s.follow("See the nodes")
	s.shows("#totals", "12 nodes 0 fail 12 unknown")
}

func (s *site) steerABatch() {
	s.open("/ui/nodes")
	s.do(chromedp.Click(chromedp.CSS("[value=sim-011]")), chromedp.Click(chromedp.CSS("[value=sim-012]")))
	s.follow("Maintenance on")
	s.shows("#touched", "2 nodes sim-011 sim-012")
	s.fill("[name=reason]", "no rails")
	s.follow("Turn maintenance on for 2 nodes")
	s.shows("#notice", "Turned maintenance on for 2 nodes.")

	s.open("/ui/batches")
	s.follow("Preview a batch")
	s.shows("#touched", "10 nodes sim-001")
	s.shows("#left-out", "2 nodes: it is in maintenance. sim-011 sim-012")
	s.check("act")
	s.dev.CLI("node", "maintenance", "off", "sim-011").OK(s.t)
	s.follow("Reboot and inspect 10 nodes")
	s.shows("main", "Nothing was done", "11 nodes")
	s.noErrors("409")

	// The first server hangs, and holds the batch up.
	s.servers[0].SetNeverReport(true)
	s.do(chromedp.SetValue(chromedp.CSS("[name=at_once]"), "1"))
	s.follow("Reboot and inspect 11 nodes")
	s.await("#members", "sim-001 R1 running")
	steer := func(verb, touched, state string) {
		s.t.Helper()
		s.follow(verb)
		s.shows("#touched", touched)
		s.leaveBy(chromedp.Click(chromedp.CSS("main button.primary")))
		s.shows("h1", state)
	}
	steer("Pause", "10 nodes: will wait. sim-002", "paused")
	batchPage := evaluate[string](s.browser, "location.pathname")
	s.open("/ui/")
	s.shows("#batches", "paused")
	s.open(batchPage + "/abort")
	s.check("steer")
	s.open(batchPage)
	steer("Resume", "10 nodes: will be inspected", "running")
	steer("Abort", "1 node: will be aborted. sim-001 10 nodes: will be skipped", "aborted")
	s.await("#failures", run.AbortedText)
	s.check("batch")
	s.servers[0].SetNeverReport(false)
	steer("Retry the failed", "1 node: will be inspected. sim-001", "Batch")
	s.await("h1", "finished")

	s.open("/ui/nodes?verdict=unknown")
	s.follow("Inspect")
	s.follow("Reboot and inspect 10 nodes")
	s.await("h1", "finished")
	for i, server := range s.servers {
		if want := map[int]int{0: 2, 11: 0}; server.Boots() != 1 && server.Boots() != want[i] || i == 11 && server.Boots() != 0 {
			s.t.Errorf("%s booted %d times", server.Node().Name, server.Boots())
		}
	}
	s.open("/ui/batches")
	s.check("batches")
}

// countsEqualTheReport compares the overview and the list with `muster report`.
func (s *site) countsEqualTheReport(query string, args ...string) {
	s.t.Helper()
	made := harness.Decode[report.Report](s.t, s.dev.CLI(append([]string{"report", "-o", "json"}, args...)...).OK(s.t))
	t := made.Totals
	s.open("/ui/nodes" + query)
	s.await("#totals", fmt.Sprintf("%d fail %d unknown %d warn %d pass", t.Fail, t.Unknown, t.Warn, t.Pass))
	s.open("/ui/" + query)
	s.shows(".tiles", fmt.Sprintf("%d fail %d unknown %d warn %d pass", t.Fail, t.Unknown, t.Warn, t.Pass))
	for _, cause := range made.Causes {
		s.shows("#causes", fmt.Sprint(cause.Count, " ", cause.Cause))
	}
	for _, rack := range made.Racks {
		s.shows("#racks", fmt.Sprintf("%s %d of %d pass", rack.Rack, rack.Pass, rack.Nodes))
	}
	s.shows(".command", strings.ReplaceAll(strings.Join(append([]string{"muster report"}, args...), " "), "old firmware", "'old firmware'"))
}

func (s *site) lookAtTheFleet() {
	s.countsEqualTheReport("?rack=R2", "--where", "rack=R2")
	s.countsEqualTheReport("?cause=old+firmware", "--cause", "old firmware")
	s.countsEqualTheReport("")
	s.shows(".tiles", "3 fail 1 unknown 1 warn 7 pass")
	s.check("overview")
	s.leaveBy(chromedp.Click(chromedp.CSS(`[aria-label="1 node: old firmware"]`)))
	s.shows("tbody", "sim-005 fail")
	s.follow("Clear")
	s.follow("Verdict")
	s.shows("tbody tr", "sim-003 fail")
	s.check("nodes")
	csv := evaluate[string](s.browser, `fetch(document.querySelector("a[href*='.csv']").href).then(reply => reply.text())`)
	harness.Contains(s.t, strings.Split(csv, "\n")[1], "sim-003", "fail,R1,SIM-C100 Compute,SIM00003,finished,false,missing memory module")
	s.fill("[name=where]", "rakc=R1")
	s.follow("Filter")
	s.shows("[role=alert]:not([hidden])", "did you mean rack?")

	s.do(chromedp.KeyEvent("/"), chromedp.KeyEvent(kb.Backspace+"sim00004d2")) // Unlike a keyboard, chromedp types the slash too.
	s.leaveBy(chromedp.KeyEvent(kb.Enter))
	s.shows("tbody", "sim-004 R1 disk SIM00004D2")
	s.check("find")

	s.open("/ui/report")
	s.shows("#report", "Servers: 12", "sim-006", "belongs in tor-b1 Eth1/6")
	s.check("report")
	s.follow("For the vendor")
	if text := s.text("#report"); strings.Contains(text, "sim-006") || !strings.Contains(text, "SIM00004D3") {
		s.t.Errorf("the vendor's list is: %s", text)
	}
	for _, kind := range []string{".html", ".csv"} {
		harness.Contains(s.t, evaluate[string](s.browser, `fetch(document.querySelector("a[href*='`+kind+`']").href).then(reply => reply.text())`), "SIM00004D3")
	}

	s.open("/ui/policies")
	s.write("bad.expect.yaml", "cpu:\n  sockest: 2\n")
	s.updatesKeepTheReadersPlace()
	s.open("/ui/policies")
	s.await("#problem", "bad.expect.yaml:2")
	s.shows("#in-force", "muster.site", "order.expect.yaml")
	s.check("policies")
	s.must(os.Remove(filepath.Join(s.source, "bad.expect.yaml")))
}

func (s *site) updatesKeepTheReadersPlace() {
	s.look(screen{width: 1280, height: 400, scheme: "light"})
	defer s.look(desktop)
	s.open("/ui/nodes?sort=-state")
	s.do(chromedp.Click(chromedp.CSS("[value=sim-007]")))
	s.fill("[name=rack]", "half typed")
	const place = `[document.activeElement.name, document.activeElement.value, scrollY, [...document.querySelectorAll("input:checked")].map(box => box.value)].join()`
	evaluate[bool](s.browser, "scrollTo(0, 150); true")
	s.dev.CLI("node", "maintenance", "on", "sim-009").OK(s.t)
	s.await("tr:has([value=sim-009])", "maintenance")
	if got := evaluate[string](s.browser, place); got != "rack,half typed,150,sim-007" {
		s.t.Errorf("after an update, the focus, its text, the scroll and the ticks are %s", got)
	}
}

func (s *site) workOnANode() {
	s.open("/ui/nodes/sim-006")
	s.shows("#findings", "Expected tor-b1 Eth1/6 Found tor-b1 Eth1/5", "See also sim-005", "What to do Move the cable")
	s.shows("#cables", "tor-a1 Ethernet1/6 tor-a1 Eth1/6 pass", "tor-b1 Ethernet1/5 tor-b1 Eth1/6 fail")
	s.shows("#hardware", "SIM NVMe 1.92T SIM00006D2", "256 GiB")
	s.shows("#health", "What was measured is well")
	harness.Contains(s.t, evaluate[string](s.browser, `document.querySelector("#timeline a").href`), s.dev.UI+"/namespaces/default/workflows/")
	s.check("node")
	s.follow("Accept")
	s.shows("#touched", "sim-006: NIC eno2 is in tor-b1 Eth1/5")
	s.fill("[name=reason]", "the plan is wrong")
	s.follow("Accept the findings of 1 node")
	s.shows("h1", "pass")
	s.shows("#findings", "Accepted by anonymous", "the plan is wrong")
	s.follow("Withdraw")
	s.follow("Withdraw the acceptances of 1 node")
	s.shows("h1", "fail")
	s.follow("Audit")
	s.shows("#list", "accepted (the plan is wrong): wrong_port", "acceptance withdrawn")
	s.check("audit")

	s.open("/ui/nodes/sim-002")
	s.follow("Inspect")
	s.follow("Reboot and inspect 1 node")
	s.await("#timeline", "inspection finished")
	s.follow("Read the BMC")
	s.follow("Read the BMCs of 1 node")
	s.await("#timeline", "inspection finished")
	s.shows("#timeline", "hardware read from the BMC")
	s.follow("History")
	s.do(chromedp.Click(chromedp.CSS("tbody tr:nth-child(3) [name=from]")), chromedp.Click(chromedp.CSS("tbody tr:nth-child(2) [name=to]")))
	s.follow("Compare the two runs")
	s.shows("#diff", "SIM00002D3")
	s.check("history")
	s.follow("Who set what")
	s.shows("main", "trait CUSTOM_SEEN", "policy muster.site (site.rego:2)")
	s.check("explain")
	s.open("/ui/nodes/sim-001/logs")
	s.shows("pre", "sim-001 is a simulated server")
	s.check("logs")

	s.servers[11].SetNeverReport(true)
	s.open("/ui/nodes/sim-012")
	s.shows("main", "In maintenance: no rails")
	s.follow("Maintenance off")
	s.follow("Turn maintenance off for 1 node")
	s.follow("Inspect")
	s.follow("Reboot and inspect 1 node")
	s.await("#timeline", "power-on")
	s.follow("Abort")
	s.follow("Abort the inspection of 1 node")
	s.await("#timeline .error:last-child", run.AbortedText)

	// An action that the service refuses names the node and the reason.
	s.open("/ui/act?do=accept&node=sim-003")
	evaluate[bool](s.browser, `document.querySelector("[name=reason]").value = "x".repeat(501); true`)
	s.follow("Accept the findings of 1 node")
	s.shows("main", "It failed for 1 node", "the reason may have 500 characters", "sim-003")
	s.check("failed")
	s.noErrors("409")
}

func (s *site) refuseOtherSites() {
	reply := harness.Expect(s.t, http.StatusOK, http.MethodGet, s.base+"/ui/", nil)
	policy := reply.Header.Get("Content-Security-Policy")
	harness.Contains(s.t, policy, "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	s.open("/ui/")
	ran := evaluate[bool](s.browser, `document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})); window.ran === true`)
	if ran || strings.Contains(policy, "unsafe") {
		s.t.Errorf("an inline script ran under %s", policy)
	}
	harness.Eventually(s.t, "the browser to say so", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.errors) > 0
	})
	s.noErrors("Content Security Policy")

	s.open("/ui/act?do=maintenance-on&node=sim-001")
	form := evaluate[string](s.browser, `(form => { form.action = form.action; return form.outerHTML })(document.querySelector("main form"))`)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><main>"+form) }))
	defer other.Close()
	s.do(chromedp.Navigate(other.URL))
	s.follow("Turn maintenance on for 1 node")
	s.shows("body", "a page of another site may not change anything")
	if s.dev.Node("sim-001").Maintenance {
		s.t.Error("another site's form was obeyed")
	}
	s.open("/ui/")
	s.noErrors("403|404")
}

// comeBackAsAViewer uses a stand-in for Keystone, which takes any token for a viewer's.
func (s *site) comeBackAsAViewer() {
	keystone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Subject-Token", "service")
		fmt.Fprint(w, `{"token": {"expires_at": "2999-01-01T00:00:00Z", "user": {"name": "guest"}, "system": {"all": true}, "roles": [{"name": "viewer"}]}}`)
	}))
	defer keystone.Close()
	s.open("/ui/")
	s.dev.Kill()
	s.await("#lost", "The server does not answer. This page is from")
	s.dev.Argv = append(s.dev.Argv, harness.Set("auth.strategy=keystone", "auth.auth_url="+keystone.URL, "auth.username=muster", "auth.password=p", "auth.project_name=service")...)
	s.dev.Start()
	harness.AwaitReady(s.t, s.dev.Process, s.base)
	s.open("/ui/")
	s.check("login")
	s.fill("[name=token]", "a-token")
	s.follow("Log in")
	s.noErrors("ERR_CONNECTION|401|503")

	s.open("/ui/batches")
	batchPage := evaluate[string](s.browser, `document.querySelector("tbody tr:last-child a").pathname`)
	for _, path := range []string{"/ui/", "/ui/nodes", "/ui/nodes/sim-006", "/ui/nodes/sim-006/history", "/ui/batches", batchPage} {
		s.open(path)
		const adminsControls = `[href*="/act"], [action*="/act"] button, [href$="/retry"], [href*=import], [href*=audit], [href$="/logs"], [type=checkbox]`
		if offered := evaluate[[]string](s.browser, `[...document.querySelectorAll('`+adminsControls+`')].map(e => e.outerHTML)`); len(offered) > 0 || s.text("nav") == "" {
			s.t.Errorf("%s offers a viewer %v:\n%s", path, offered, s.text("body"))
		}
	}
	s.open("/ui/act?do=inspect")
	s.shows("main", "your role does not allow this")
	harness.Expect(s.t, http.StatusUnauthorized, http.MethodGet, s.base+"/v1/fleet/report", nil, "Cookie", "muster_token=a-token")
	s.follow("Log out")
	s.shows("h1", "Log in")
	s.noErrors("401|403")
}
