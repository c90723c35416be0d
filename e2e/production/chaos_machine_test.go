package production_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fence"
	"muster/internal/run"
	"muster/internal/sim"
)

// task is what an operator does with a server during a chaos run.
type task string

const (
	inspect       task = "inspect"
	abort         task = "abort"                // soon after the start
	remove        task = "delete"               // the node, soon after the start
	adopt         task = "adopt"                // soon after the start, and the machine then runs a workload
	reboot        task = "reboot"               // and never inspect
	rebootInspect task = "reboot, then inspect" // while the reboot may be pending
)

var tasks = []task{inspect, inspect, inspect, abort, remove, adopt, adopt, reboot, rebootInspect}

// machine is a server, with what is done to it and what came of that.
type machine struct {
	*sim.Server
	t       testing.TB
	service Service
	name    string

	task                    task
	startPause, secondPause time.Duration

	bmcFailed      bool      // its BMC answered nonsense for a while, which may fail its run
	rebootsAsked   int       // counting those whose reply was lost
	inServiceSince time.Time // when its adoption was known to have been taken
}

func newMachine(s Service, server *sim.Server, tasks []task, random *rand.Rand) *machine {
	m := &machine{
		Server: server, t: s.T, service: s, name: server.Node().Name,
		task:        tasks[random.IntN(len(tasks))],
		startPause:  time.Duration(random.IntN(2500)) * time.Millisecond,
		secondPause: time.Duration(random.IntN(4000)) * time.Millisecond,
	}
	server.SetPowerDelay(time.Duration(random.IntN(700)) * time.Millisecond)
	if random.IntN(4) == 0 {
		server.SetPower(true) // so that the run must switch it off first
	}
	return m
}

func (m *machine) enrol() {
	m.service.EnrolServer(m.Server)
	if m.task == adopt {
		m.service.Provision(m.name, "manage", node.Manageable)
	}
}

func (m *machine) operate() {
	time.Sleep(m.startPause)
	if m.task == reboot || m.task == rebootInspect {
		m.requestReboot()
	}
	if m.task == reboot {
		return
	}
	m.beginOnce()
	time.Sleep(m.secondPause)
	switch m.task {
	case abort:
		m.requestAbort()
	case remove:
		m.until("deleted", func() bool {
			status := m.call(http.MethodDelete, m.nodeURL(), nil)
			return status == http.StatusNoContent || status == http.StatusNotFound
		})
	case adopt:
		m.putInService()
		// A machine that boots its workload never reports, and its run would wait for the timeout.
		time.Sleep(3 * time.Second)
		m.requestAbort()
	}
}

func (m *machine) statusURL() string { return m.service.Introspection + "/v1/introspection/" + m.name }
func (m *machine) nodeURL() string   { return m.service.Baremetal + "/v1/nodes/" + m.name }

const apiVersion = "X-OpenStack-Ironic-API-Version: 1.82"

// call returns the reply's status, or 0 if there was no reply.
func (m *machine) call(method, url string, body any) int {
	reply, _ := Try(method, url, body, apiVersion)
	return reply.Status
}

// until is Eventually for a goroutine that may not end the test.
func (m *machine) until(what string, done func() bool) {
	for giveUp := time.Now().Add(Patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(giveUp) {
			m.t.Errorf("%s could not be %s", m.name, what)
			return
		}
	}
}

// beginOnce starts an inspection as a careful client would: a start whose reply was lost may have been taken.
func (m *machine) beginOnce() {
	m.until("started", func() bool {
		status := m.call(http.MethodGet, m.statusURL(), nil)
		if status == http.StatusNotFound {
			return m.call(http.MethodPost, m.statusURL(), nil) == http.StatusAccepted // from here on, the run must not be lost
		}
		return status == http.StatusOK
	})
}

func (m *machine) requestAbort() {
	m.until("aborted", func() bool { return m.call(http.MethodPost, m.statusURL()+"/abort", nil) == http.StatusAccepted })
}

func (m *machine) requestReboot() {
	m.until("rebooted", func() bool {
		status := m.call(http.MethodPut, m.nodeURL()+"/states/power", `{"target": "rebooting"}`)
		if status != http.StatusConflict {
			m.rebootsAsked++
		}
		return status == http.StatusAccepted
	})
}

func (m *machine) putInService() {
	m.until("adopted", func() bool {
		if m.call(http.MethodPut, m.nodeURL()+"/states/provision", `{"target": "adopt"}`) == http.StatusAccepted {
			return true
		}
		reply, _ := Try(http.MethodGet, m.nodeURL(), nil, apiVersion)
		return bytes.Contains(reply.Body, []byte(`"provision_state":"active"`))
	})
	m.inServiceSince = time.Now()
	m.StartWorkload()
}

// verify checks the promise against what the server's BMC has logged.
func (m *machine) verify() {
	writes := m.Writes()
	fail := func(format string, args ...any) {
		m.t.Helper()
		m.t.Errorf("%s (%s): "+format, append([]any{m.name, m.task}, args...)...)
		timeline, _ := Try(http.MethodGet, m.statusURL()+"/timeline", nil)
		m.t.Logf("writes: %v\ntimeline: %s", writes, timeline.Body)
	}
	if m.Boots() > 1 {
		fail("booted from the network %d times", m.Boots())
	}
	if m.task != reboot && m.task != remove && !m.service.Status(m.name).Finished {
		fail("is stuck")
		return
	}
	switch m.task {
	case adopt:
		// A write that had passed its fence when the node was adopted may still arrive.
		late := func(w sim.Write) bool { return w.At.After(m.inServiceSince.Add(fence.Fresh)) }
		if i := slices.IndexFunc(writes, late); i >= 0 {
			fail("took %s %s after it went into service", writes[i].What, writes[i].At.Sub(m.inServiceSince))
		}
	case reboot:
		m.verifyReboot(fail)
	default:
		m.verifyInspection(fail)
	}
}

func (m *machine) verifyReboot(fail func(string, ...any)) {
	Eventually(m.t, m.name+"'s reboot to end", func() bool { return m.service.Node(m.name).TargetPowerState == "" })
	if m.powerOnsAsked() > m.rebootsAsked {
		fail("was powered on %d times for %d requests", m.powerOnsAsked(), m.rebootsAsked)
	}
	if lastError := m.service.Node(m.name).LastError; !m.bmcFailed && (lastError != "" || m.powerOnsAsked() == 0 || m.Power() != node.PowerOn) {
		fail("is in %s after its reboot, with the error %q", m.Power(), lastError)
	}
}

// powerOnsAsked counts the times that the machine came on after the first write.
func (m *machine) powerOnsAsked() (count int) {
	writes := m.Writes()
	for _, at := range m.PowerOnTimes() {
		if len(writes) > 0 && !at.Before(writes[0].At) {
			count++
		}
	}
	return count
}

func (m *machine) verifyInspection(fail func(string, ...any)) {
	if m.powerOnsAsked() > 1+m.rebootsAsked {
		fail("was powered on %d times", m.powerOnsAsked())
	}
	// A machine that was on before stays so if its run ended before the boot.
	if m.Boots() > 0 && m.Power() != node.PowerOff {
		fail("was left on")
	}
	if m.task == remove {
		return
	}
	status := m.service.Status(m.name)
	if status.State == run.Errored {
		wasAborted := m.task == abort && *status.Error == run.AbortedText
		if !wasAborted && (!m.bmcFailed || !strings.Contains(*status.Error, "BMC") && !strings.Contains(*status.Error, "Redfish")) {
			fail("failed: %s", *status.Error)
		}
		return
	}
	stored, err := inventory.Parse(m.service.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+m.name+"/data", nil).Body)
	check(m.t, err)
	sent, err := inventory.Parse(m.Report())
	check(m.t, err)
	got, want := stored.Inventory.SystemVendor.SerialNumber, sent.Inventory.SystemVendor.SerialNumber
	if ports := len(m.service.Ports(m.name)); got != want || ports != len(sent.MACs()) || m.Boots() != 1 {
		fail("has the data of %s and %d ports after %d boots, want %s and %d after one", got, ports, m.Boots(), want, len(sent.MACs()))
	}
}
