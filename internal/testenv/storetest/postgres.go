package storetest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"muster/internal/testenv/needs"
)

// Postgres is a PostgreSQL server of the test's own, on loopback.
type Postgres struct {
	Port int

	dir     string              // holds the data and the socket
	bin     string              // the directory of PostgreSQL's programs
	options string              // for the server's command line
	user    *syscall.Credential // PostgreSQL refuses to run as root
}

var shared struct {
	sync.Mutex
	server *Postgres
	inMain bool
}

// Main runs a package's tests, then stops the server that they shared.
func Main(m *testing.M) {
	shared.inMain = true
	m.Run()
	if shared.server != nil {
		shared.server.Close()
	}
}

// SharedPostgres returns the server that a package's tests share. The package's TestMain must call Main.
func SharedPostgres(t testing.TB) *Postgres {
	shared.Lock()
	defer shared.Unlock()
	if !shared.inMain {
		t.Fatal("the package's TestMain must call storetest.Main, or nothing stops the server")
	}
	if shared.server == nil {
		shared.server = newPostgres(t, "-c fsync=off -c max_connections=300")
	}
	return shared.server
}

// StartPostgres starts a server with the stock durability, and stops it when the test ends.
func StartPostgres(t testing.TB) *Postgres {
	p := newPostgres(t, "-c max_connections=300")
	t.Cleanup(p.Close)
	return p
}

func newPostgres(t testing.TB, options string) *Postgres {
	t.Helper()
	p := &Postgres{bin: postgresPrograms(t), options: options}
	var err error
	if p.dir, err = os.MkdirTemp("", "muster-postgres"); err != nil {
		t.Fatal(err)
	}
	if os.Geteuid() == 0 {
		p.user = nobody(t)
		if err := os.Chown(p.dir, int(p.user.Uid), int(p.user.Gid)); err != nil {
			t.Fatal(err)
		}
	}
	p.Port = freePort(t)
	if err := p.run("initdb", "--no-sync", "--auth=trust", "--username=muster", "--encoding=UTF8", "--locale=C"); err != nil {
		t.Fatal(err)
	}
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func postgresPrograms(t testing.TB) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(needs.Program(t, "initdb", "postgresql"))
}

func nobody(t testing.TB) *syscall.Credential {
	account, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (p *Postgres) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PGDATA=" + filepath.Join(p.dir, "data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Start starts the server and waits until it answers.
func (p *Postgres) Start() error {
	err := p.run("pg_ctl", "start", "--wait", "--log=log", "--options",
		fmt.Sprintf("-h 127.0.0.1 -p %d -k %s %s", p.Port, p.dir, p.options))
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(p.dir, "log")) // There may be none.
		return fmt.Errorf("%w%s", err, log[max(0, len(log)-2000):])
	}
	return nil
}

// Crash stops the server without a checkpoint.
func (p *Postgres) Crash() error { return p.run("pg_ctl", "stop", "--wait", "--mode=immediate") }

// RestartAsStandby restarts the server read-only, as a standby that has no primary.
func (p *Postgres) RestartAsStandby() error {
	if err := p.run("pg_ctl", "stop", "--wait", "--mode=fast"); err != nil {
		return err
	}
	signal := filepath.Join(p.dir, "data", "standby.signal")
	if err := os.WriteFile(signal, nil, 0o600); err != nil {
		return err
	}
	if p.user != nil {
		if err := os.Chown(signal, int(p.user.Uid), int(p.user.Gid)); err != nil {
			return err
		}
	}
	return p.Start()
}

// Promote makes a standby the primary.
func (p *Postgres) Promote() error { return p.run("pg_ctl", "promote", "--wait") }

// Close stops the server and removes its files.
func (p *Postgres) Close() {
	_ = p.Crash() // it may be down already
	os.RemoveAll(p.dir)
}

// PID returns the process ID of the server, whose children serve the connections.
func (p *Postgres) PID() (int, error) {
	text, err := os.ReadFile(filepath.Join(p.dir, "data", "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	first, _, _ := strings.Cut(string(text), "\n")
	return strconv.Atoi(first)
}

// Program returns the path of one of PostgreSQL's programs, such as pg_dump.
func (p *Postgres) Program(name string) string { return filepath.Join(p.bin, name) }

// URL returns the URL of one of the server's databases.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://muster@127.0.0.1:%d/%s?sslmode=disable", p.Port, database)
}

// NewDatabase creates an empty database and returns its URL.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	db, err := sql.Open("postgres", p.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := db.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return p.URL(name)
}
