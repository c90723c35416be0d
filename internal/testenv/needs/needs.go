// Package needs lets a test say what it needs from the machine. Where that is
// missing the test is skipped by name, or fails if NO_SKIP is set, as it is in CI.
package needs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run here. `make test` lists these lines.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := "needs " + fmt.Sprintf(format, args...)
	if os.Getenv("NO_SKIP") != "" {
		t.Fatal(reason)
	}
	Skip(t, reason)
}

// Skip skips a test by name even in CI, for lack of something that CI cannot install.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if path := os.Getenv("SKIP_LIST"); path != "" {
		if list, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprintf(list, "%s: %s\n", t.Name(), reason)
			list.Close()
		}
	}
	t.Skip(reason)
}

// Program returns the path of a program from the named Debian package.
func Program(t testing.TB, program, debianPackage string) string {
	t.Helper()
	for _, candidate := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "%s, from the package %s (make deps)", program, debianPackage)
	return ""
}

// Root is for tests that create network namespaces.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root, to create network namespaces")
	}
}

// Checkout returns the path of a file in this repository.
func Checkout(elem ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", "..", ".."}, elem...)...)
}

// Shared returns the path of other people's data, which we may test with but not
// ship. It lies in a directory named shared, beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	if _, err := os.Stat(Checkout("..", "shared")); err != nil {
		Skip(t, "needs the third-party samples in ../shared/"+name)
	}
	path := Checkout("..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the third-party samples in ../shared/%s", name)
	}
	return path
}
