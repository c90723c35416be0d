package config

import (
	"errors"
	"time"
)

// Database says where Muster's own data is kept.
type Database struct {
	URL     string        `key:"url" help:"A PostgreSQL URL, postgres://USER:PASSWORD@HOST/NAME. Without it, muster dev uses SQLite in its data directory."`
	KeyFile string        `key:"key_file" help:"The keys that encrypt BMC credentials, one a line, the current one first. muster dev makes its own."`
	Timeout time.Duration `key:"timeout" default:"5s" help:"How long the database may take over one statement, commit or connection. A call is retried for three times as long. Migrations and retention get an hour."`
}

func (d Database) check(*Config) error { return atLeast("database.timeout", d.Timeout, time.Second) }

// Temporal says how to reach the Temporal cluster, or where muster dev runs its own.
type Temporal struct {
	Address    string `key:"address" default:"127.0.0.1:7233" help:"Address of Temporal's frontend. muster dev listens there."`
	UIListen   string `key:"ui_listen" default:"127.0.0.1:8233" help:"Where muster dev serves the Temporal Web UI."`
	UIURL      string `key:"ui_url" help:"The Web UI's URL as operators reach it, for links. muster dev fills it in."`
	Namespace  string `key:"namespace" default:"default" help:"The Temporal namespace."`
	TLS        bool   `key:"tls" default:"false" help:"Reach Temporal over TLS. Any of the next five settings implies it."`
	CAFile     string `key:"ca_file" help:"The CA that signed Temporal's certificate, if the system does not know it."`
	ServerName string `key:"server_name" help:"The name in Temporal's certificate, if it is not the host of the address."`
	CertFile   string `key:"cert_file" help:"Our client certificate, for mutual TLS."`
	KeyFile    string `key:"key_file" help:"The key of our client certificate."`
	APIKey     string `key:"api_key" help:"An API key, sent as a bearer token."`
}

func (t Temporal) check(*Config) error {
	return errors.Join(
		hostPort("temporal.address", t.Address),
		hostPort("temporal.ui_listen", t.UIListen),
		together("temporal.cert_file", t.CertFile, "temporal.key_file", t.KeyFile))
}
