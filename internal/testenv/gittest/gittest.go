// Package gittest gives tests a local bare repository to push policies to.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testenv/needs"
)

// Repository is a bare repository at Path, and a working copy that pushes to it.
type Repository struct {
	Path string
	Work string
	t    testing.TB
}

// New makes an empty repository whose default branch is main.
func New(t testing.TB) *Repository {
	t.Helper()
	needs.Program(t, "git", "git")
	r := &Repository{Path: filepath.Join(t.TempDir(), "policies.git"), Work: t.TempDir(), t: t}
	r.Git("init", "--bare", "--initial-branch=main", r.Path)
	r.Git("init", "--initial-branch=main")
	return r
}

// Git runs a command in the working copy.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.net"}, args...)...)
	cmd.Dir = r.Work
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Push writes the files, pushes them to main, and returns the commit.
func (r *Repository) Push(files map[string]string) string {
	r.t.Helper()
	Write(r.t, r.Work, files)
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message=Change the policies")
	r.Git("push", "--tags", r.Path, "main")
	return r.Git("rev-parse", "HEAD")
}

// Write puts files in a directory, and returns it.
func Write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
