//go:build linux

// Package lab gives tests a provisioning network with real peers: dnsmasq, a DHCP
// client, ipmi_sim and QEMU. It all lives in network namespaces of the tests' own.
package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"muster/internal/testenv/needs"
)

// outside names the variable that holds the namespace which the tests were started in.
const outside = "LAB_OUTSIDE_NETNS"

func namespaceID() string {
	id, _ := os.Readlink("/proc/self/ns/net")
	return id
}

func isolated() bool { return os.Getenv(outside) != "" && os.Getenv(outside) != namespaceID() }

// Isolate, called first in TestMain, runs the test binary again in a new network namespace
// and exits with its result. It returns in that second process, or if it lacks the right.
func Isolate() {
	if isolated() {
		if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}); err != nil {
			panic(err)
		}
		return
	}
	runtime.LockOSThread() // The child's life is tied to this thread's.
	defer runtime.UnlockOSThread()
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), outside+"="+namespaceID())
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if cmd.Start() != nil {
		return
	}
	err := cmd.Wait()
	_, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && !exited {
		panic(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

func needIsolation(t testing.TB) {
	t.Helper()
	needs.Root(t)
	if !isolated() {
		needs.Missing(t, "the right to create network namespaces, and lab.Isolate in TestMain")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// start runs a daemon until the test ends.
func start(t testing.TB, cmd *exec.Cmd, log string) {
	t.Helper()
	file, err := os.Create(log)
	must(t, err)
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		showOnFailure(t, log)
	})
}

func showOnFailure(t testing.TB, log string) {
	if !t.Failed() {
		return
	}
	if text, _ := os.ReadFile(log); len(text) > 0 {
		t.Logf("the end of %s:\n%s", log, text[max(len(text)-4000, 0):])
	}
}

// words splits a command line that needs no quoting.
func words(format string, args ...any) []string { return strings.Fields(fmt.Sprintf(format, args...)) }
