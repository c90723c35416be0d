package storetest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"muster/internal/platform/retry"
	"muster/internal/testenv/needs"
)

// pgbouncerSettings has few backends, and takes them in turn, so that a client keeps meeting another one.
const pgbouncerSettings = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`

// StartPgBouncer puts a PgBouncer in transaction mode in front of the server, until the test ends. It returns its address.
func (p *Postgres) StartPgBouncer(t testing.TB) string {
	t.Helper()
	cmd := exec.Command(needs.Program(t, "pgbouncer", "pgbouncer"), "pgbouncer.ini")
	port := freePort(t)
	dir, err := os.MkdirTemp(p.dir, "pgbouncer")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o755); err != nil { // PgBouncer refuses to run as root too.
		t.Fatal(err)
	}
	for name, text := range map[string]string{"pgbouncer.ini": fmt.Sprintf(pgbouncerSettings, p.Port, port), "users.txt": `"muster" ""` + "\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // Its error is that it was killed.
	})
	address := fmt.Sprintf("127.0.0.1:%d", port)
	dial := func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	polls := retry.Policy{FirstPause: 10 * time.Millisecond, LongestPause: time.Second, Limit: time.Minute}
	if err := polls.Do(t.Context(), dial, retry.Always); err != nil {
		t.Fatalf("PgBouncer does not listen: %v", err)
	}
	return address
}

// Via returns a database's URL with another address, such as a PgBouncer's.
func Via(t testing.TB, databaseURL, address string) string {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	parsed.Host = address
	return parsed.String()
}
