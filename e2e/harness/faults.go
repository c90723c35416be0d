package harness

import (
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Freeze stops the process for a while, as a paused virtual machine or a full swap would.
func (p *Process) Freeze(duration time.Duration) {
	p.Signal(syscall.SIGSTOP)
	defer p.Signal(syscall.SIGCONT)
	time.Sleep(duration)
}

// SQL runs a statement beside Muster's tables, and returns the values of its reply.
func (top *Topology) SQL(statement string) []string {
	psql := top.Postgres.Program("psql")
	return strings.Fields(Run(top.T, nil, psql, "--no-align", "--tuples-only", top.Postgres.URL("postgres"), "-c", statement).OK(top.T))
}

const musterBackends = "FROM pg_stat_activity WHERE datname = 'postgres' AND backend_type = 'client backend' AND pid <> pg_backend_pid()"

// CutDatabaseConnections ends every connection that Muster has to PostgreSQL.
func (top *Topology) CutDatabaseConnections() {
	top.SQL("SELECT pg_terminate_backend(pid) " + musterBackends)
}

// DatabaseConnections counts the connections that Muster has to PostgreSQL.
func (top *Topology) DatabaseConnections() int { return len(top.SQL("SELECT pid " + musterBackends)) }

// StallDatabaseConnections freezes PostgreSQL's side of those connections for a while. The server still takes new ones.
func (top *Topology) StallDatabaseConnections(duration time.Duration) {
	for _, text := range top.SQL("SELECT pid " + musterBackends) {
		pid, err := strconv.Atoi(text)
		top.check(err)
		// A backend may have ended since it was listed.
		_ = syscall.Kill(pid, syscall.SIGSTOP)
		defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	}
	time.Sleep(duration)
}

// ReplaceTemporal puts an empty Temporal in the place of the running one, and prepares its namespace.
func (top *Topology) ReplaceTemporal() {
	top.Temporal.Kill()
	for _, database := range []string{"temporal", "visibility"} {
		top.SQL("DROP DATABASE " + database + " WITH (FORCE)")
	}
	top.Temporal.Revive()
	top.Muster("migrate").OK(top.T)
}
