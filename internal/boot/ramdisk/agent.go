package ramdisk

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"muster/internal/platform/fault"
)

// agentProgram is a static muster-agent.
type agentProgram struct {
	code    []byte
	machine elf.Machine
}

// agentName is muster-agent for this machine's architecture, and has the other's at its end.
func agentName(arch Arch) string {
	if arch == "" || arch == HostArch() {
		return "muster-agent"
	}
	return "muster-agent-" + string(arch)
}

// findAgent looks beside this program, then on PATH.
// If there is none it returns the bare name, which the error of readAgent then shows.
func findAgent(arch Arch) string {
	name := agentName(arch)
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return name
}

// readAgent reads the agent at path, or else the installed one. Without an architecture, any will do.
func readAgent(path string, arch Arch) (agentProgram, error) {
	if path == "" {
		path = findAgent(arch)
	}
	hint := "build it with: CGO_ENABLED=0 go build ./cmd/muster-agent"
	if arch != "" {
		hint = "build it with: CGO_ENABLED=0 GOARCH=" + architectures[arch].debian + " go build -o " + agentName(arch) + " ./cmd/muster-agent"
	}
	code, err := os.ReadFile(path)
	if err != nil {
		return agentProgram{}, fault.Invalid.Errorf("cannot read the agent (%w); %s", err, hint)
	}
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return agentProgram{}, fault.Invalid.Errorf("%s is not a Linux program; %s", path, hint)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return agentProgram{}, fault.Invalid.Errorf("%s needs shared libraries, and the ramdisk has none; %s", path, hint)
	}
	if arch != "" && archOf(file.Machine) != arch {
		return agentProgram{}, fault.Invalid.Errorf("%s is not for %s; %s", path, arch, hint)
	}
	return agentProgram{code: code, machine: file.Machine}, nil
}
