package config

import "errors"

// Database says where Muster's own data is kept.
type Database struct {
	URL string `key:"url" help:"A PostgreSQL URL, postgres://USER:PASSWORD@HOST/NAME. Without it, muster dev uses SQLite in its data directory."`
}

// Temporal says how to reach the Temporal cluster, or where muster dev runs its own.
type Temporal struct {
	Address   string `key:"address" default:"127.0.0.1:7233" help:"Address of Temporal's frontend. muster dev listens there."`
	UIListen  string `key:"ui_listen" default:"127.0.0.1:8233" help:"Where muster dev serves the Temporal Web UI."`
	UIURL     string `key:"ui_url" help:"The Web UI's URL as operators reach it, for links. muster dev fills it in."`
	Namespace string `key:"namespace" default:"default" help:"The Temporal namespace."`
}

func (t Temporal) check(*Config) error {
	return errors.Join(hostPort("temporal.address", t.Address), hostPort("temporal.ui_listen", t.UIListen))
}
