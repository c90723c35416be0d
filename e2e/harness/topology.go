package harness

import (
	"fmt"
	"slices"
	"testing"

	"muster/internal/store"
	"muster/internal/testenv/needs"
	"muster/internal/testenv/storetest"
)

// Topology is docker-compose.yml as processes: PostgreSQL, Temporal, two APIs behind HAProxy, and two workers.
type Topology struct {
	Service // through HAProxy

	Postgres        *storetest.Postgres
	Temporal        *Member
	TemporalAddress string
	APIs, Workers   []*Member
	HAProxy         *Member
	// Flags make any command of muster a member of this installation.
	Flags []string
	// Binary is the muster that commands and new members run.
	Binary string

	keys string
}

// Member is a process with the URL at which it says that it is ready, if it has one.
type Member struct {
	*Process
	URL string
}

// Revive starts a member that has ended, and waits for it.
func (m *Member) Revive() {
	m.Start()
	m.await()
}

func (m *Member) await() {
	if m.URL != "" {
		AwaitReady(m.t, m.Process, m.URL)
	}
}

// StartTopology starts it all, with settings for the APIs and the workers.
func StartTopology(t testing.TB, settings ...string) *Topology {
	t.Helper()
	return StartTopologyOf(t, Muster(t), settings...)
}

// StartTopologyOf is StartTopology with a given muster binary.
func StartTopologyOf(t testing.TB, binary string, settings ...string) *Topology {
	t.Helper()
	haproxy := needs.Program(t, "haproxy", "haproxy")
	top := StartBackends(t, settings...)
	top.Binary = binary
	proxyIntrospection := FreeAddress(t)
	proxyBaremetal := FreeAddress(t)
	top.Service = Service{T: t, Introspection: "http://" + proxyIntrospection, Baremetal: "http://" + proxyBaremetal}
	top.Muster("migrate").OK(t)

	proxy := []string{"env", "INTROSPECTION=" + proxyIntrospection, "BAREMETAL=" + proxyBaremetal}
	for i := 1; i <= 2; i++ {
		introspection := FreeAddress(t)
		baremetal := FreeAddress(t)
		health := FreeAddress(t)
		api := top.StartRole("api", "http://"+introspection,
			"api.introspection_listen="+introspection, "api.baremetal_listen="+baremetal, "api.drain_delay=3s")
		top.APIs = append(top.APIs, api)
		worker := top.StartRole("worker", "http://"+health, "api.health_listen="+health)
		top.Workers = append(top.Workers, worker)
		proxy = append(proxy, fmt.Sprintf("API%d_INTROSPECTION=%s", i, introspection), fmt.Sprintf("API%d_BAREMETAL=%s", i, baremetal))
	}
	for _, member := range slices.Concat(top.APIs, top.Workers) {
		member.await()
	}
	proxy = append(proxy, haproxy, "-db", "-f", needs.Checkout("deploy", "haproxy.cfg"))
	top.HAProxy = &Member{Process: Start(t, proxy...), URL: top.Introspection}
	top.HAProxy.await()
	return top
}

// StartBackends starts only PostgreSQL and Temporal. Muster's database is empty.
func StartBackends(t testing.TB, settings ...string) *Topology {
	t.Helper()
	top := &Topology{Service: Service{T: t}, Binary: Muster(t), Postgres: storetest.StartPostgres(t), TemporalAddress: FreeAddress(t)}
	top.Temporal = &Member{Process: Start(t, "env", "GOGC=300", Build(t, "./temporal-dev/on-postgres"),
		"-listen", top.TemporalAddress, "-postgres", fmt.Sprintf("127.0.0.1:%d", top.Postgres.Port))}
	top.keys = Run(t, nil, Muster(t), "key", "new").OK(t)
	top.Flags = Set(
		"database.url="+top.Postgres.URL("postgres"),
		"temporal.address="+top.TemporalAddress,
		"database.key_file="+WriteFile(t, "keys", top.keys),
	)
	top.Flags = append(top.Flags, Set(settings...)...)
	return top
}

// Muster runs a command that works on the database, such as migrate.
func (top *Topology) Muster(args ...string) Result {
	return Run(top.T, nil, slices.Concat([]string{top.Binary}, args, top.Flags)...)
}

// Store opens Muster's database.
func (top *Topology) Store() *store.Store {
	return storetest.Open(top.T, top.Postgres.URL("postgres"), top.keys)
}

// StartRole starts one more process, and does not wait for it.
func (top *Topology) StartRole(role, url string, settings ...string) *Member {
	argv := slices.Concat([]string{top.Binary, role}, top.Flags, Set(settings...))
	return &Member{Process: Start(top.T, argv...), URL: url}
}
