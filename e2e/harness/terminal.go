package harness

import (
	"fmt"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// CLIWithInput is CLI with a standard input.
func (s Service) CLIWithInput(stdin io.Reader, args ...string) Result {
	s.T.Helper()
	return RunWithInput(s.T, stdin, []string{"MUSTER_URL=" + s.Introspection}, append([]string{Muster(s.T)}, args...)...)
}

// Typed returns a pseudo-terminal on which somebody has typed a line.
func Typed(t testing.TB, line string) *os.File {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { keyboard.Close() })
	must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { terminal.Close() })
	_, err = fmt.Fprintln(keyboard, line)
	must(err)
	return terminal
}
