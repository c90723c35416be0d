package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"muster/internal/testenv/needs"
)

// Released builds the muster binary of an earlier commit, or takes it from bin/, and returns
// its path. It skips the test in a checkout that lacks the commit, such as a shallow clone.
func Released(t testing.TB, commit string) string {
	t.Helper()
	binary := needs.Checkout("bin", "muster-"+commit)
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	git := needs.Program(t, "git", "git")
	if exec.Command(git, "-C", needs.Checkout(), "cat-file", "-e", commit+"^{commit}").Run() != nil {
		needs.Skip(t, "needs the commit "+commit+", which is not in this checkout")
	}
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	Run(t, nil, git, "-C", needs.Checkout(), "archive", "--output", archive, commit).OK(t)
	Run(t, nil, needs.Program(t, "tar", "tar"), "-C", source, "-xf", archive).OK(t)
	Run(t, nil, "go", "build", "-C", source, "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/muster").OK(t)
	return binary
}
