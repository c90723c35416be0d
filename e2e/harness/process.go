// Package harness runs the built binaries for black-box tests. All it starts listens on
// loopback, and ends with the test.
package harness

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/testenv/needs"
)

// Patience is how long anything may take on a busy machine.
const Patience = 2 * time.Minute

var built sync.Map // package → func() (string, error)

// Build compiles one of our programs, such as ./cmd/muster, into bin/ and returns its path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	once := sync.OnceValues(func() (string, error) { return compile(pkg) })
	stored, _ := built.LoadOrStore(pkg, once)
	build := stored.(func() (string, error))
	path, err := build()
	if err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return path
}

func compile(pkg string) (string, error) {
	path := needs.Checkout("bin", filepath.Base(pkg))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock") // Other test packages build it too.
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir = needs.Checkout()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
}

// Muster returns the path of the muster binary. TEST_BINARY names another, such as a release on which a test should fail.
func Muster(t testing.TB) string {
	if path := os.Getenv("TEST_BINARY"); path != "" {
		return path
	}
	return Build(t, "./cmd/muster")
}

var portsGiven sync.Map

// FreeAddress returns an unused port on loopback. It lies below the range that the
// kernel hands out, so no client takes it while its server restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 10000+rand.IntN(20000))
		if _, given := portsGiven.LoadOrStore(address, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

// Eventually polls until done reports true, and fails the test if that takes longer than Patience.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", Patience, what)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Process is a program that a test can kill and start again.
type Process struct {
	Argv []string // may be changed before a restart

	t      testing.TB
	log    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts a program. Its output is shown if the test fails.
func Start(t testing.TB, argv ...string) *Process {
	t.Helper()
	p := &Process{Argv: argv, t: t, log: filepath.Join(t.TempDir(), "output")}
	p.Start()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			output := p.Output()
			command := strings.Join(argv[:min(2, len(argv))], " ")
			tail := output[max(0, len(output)-6000):]
			t.Logf("output of %s:\n%s", command, tail)
		}
	})
	return p
}

// Start starts the program again, once it has ended.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	exited := make(chan struct{})
	p.cmd = cmd
	p.exited = exited
	go func() {
		_ = cmd.Wait() // Process.Wait reports the exit status.
		close(exited)
	}()
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal, if the process still runs.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, p.Argv[0]+" to exit", func() bool { return !p.Running() })
	return p.cmd.ProcessState.ExitCode()
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Terminate sends SIGTERM, and returns the exit status.
func (p *Process) Terminate() int {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Output returns all that the program has printed, over all its starts.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Result is what a finished command printed.
type Result struct {
	Stdout, Stderr string
	Status         int
	PeakMB         float64 // its most resident memory, or that of the test until then if that is more
}

// Run runs a command to its end, with more environment variables.
func Run(t testing.TB, env []string, argv ...string) Result {
	t.Helper()
	return RunWithInput(t, nil, env, argv...)
}

// RunWithInput is Run with a standard input.
func RunWithInput(t testing.TB, stdin io.Reader, env []string, argv ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = stdin
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil { // It could not be started. Any other failure shows in the exit status.
		t.Fatal(err)
	}
	peakKiB := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode(), PeakMB: float64(peakKiB) * 1024 / 1e6}
}

// OK returns the standard output of a command that had to succeed.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("exit status %d\n%s%s", r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Contains fails the test unless text has every one of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// WriteFile writes a file in a directory of the test's, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
