package isolated

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

const (
	pipeBuffer = 64 << 10
	// crashStatus is the exit status of a Go program after a panic or a fatal error.
	crashStatus = 2
)

var errStarved = errors.New("the policy evaluator got too little CPU time to finish; the machine is overloaded")

// process is an evaluator as the service sees it.
type process struct {
	cmd    *exec.Cmd
	input  io.Writer
	output *bufio.Reader
	stderr firstBytes
	used   bool // it has been given a task
	ended  bool
}

func startProcess() (*process, error) {
	path, err := ownBinary()
	if err != nil {
		return nil, err
	}
	p := &process{}
	p.cmd = &exec.Cmd{Path: path, Args: []string{evaluatorName}, Stderr: &p.stderr}
	// On one core, CPU time cannot pass faster than the clock. The service's settings stay out: they hold passwords.
	// The heap is small, so by default it would be collected every few nodes.
	p.cmd.Env = []string{"GOMAXPROCS=1", "GOGC=300"}
	for _, name := range []string{"TZ", "ZONEINFO"} {
		if value, ok := os.LookupEnv(name); ok {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	p.input, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.output = bufio.NewReaderSize(output, pipeBuffer)
	return p, p.cmd.Start()
}

func ownBinary() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // still this version after an upgrade has replaced the file
	}
	return os.Executable()
}

// call gives the evaluator an encoded task, and waits for its reply.
func (p *process) call(ctx context.Context, allowed allowance, encodedTask []byte) (reply, error) {
	// The evaluator keeps to its allowance by itself. This limit is for one that does not get to run.
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute+10*allowed.CPU, fault.Ours(errStarved))
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() }) // fails only if it has ended
	p.used = true
	line, err := p.exchange(allowed, encodedTask)
	if !spare() {
		p.end()
		return reply{}, context.Cause(ctx)
	}
	if err != nil {
		p.end()
		return reply{}, p.whyItEnded()
	}
	var r reply
	err = jsondoc.Decode(line, &r)
	if r.Exhausted != "" {
		p.end()
	}
	return r, fault.Invalid.Wrap(err)
}

func (p *process) exchange(allowed allowance, encodedTask []byte) ([]byte, error) {
	if err := json.NewEncoder(p.input).Encode(allowed); err != nil {
		return nil, err
	}
	if _, err := p.input.Write(encodedTask); err != nil {
		return nil, err
	}
	return p.output.ReadBytes('\n')
}

func (p *process) end() {
	p.ended = true
	_ = p.cmd.Process.Kill() // fails only if it has ended
	_ = p.cmd.Wait()         // whyItEnded reads the status
}

// errKilled is in the error of an evaluator that something else ended, such as an operator or the kernel.
var errKilled = errors.New("the policy evaluator was ended")

// whyItEnded tells a crash, which the same task would cause again, from an end that came from outside.
func (p *process) whyItEnded() error {
	if p.cmd.ProcessState.ExitCode() != crashStatus {
		return fault.Ours(fmt.Errorf("%w: %s", errKilled, p.cmd.ProcessState))
	}
	firstLine, _, _ := strings.Cut(string(p.stderr), "\n")
	return fault.Invalid.Errorf("evaluation crashed: %s", firstLine)
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	const keep = 300
	*f = append(*f, p[:min(len(p), keep-len(*f))]...)
	return len(p), nil
}
