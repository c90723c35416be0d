// Command on-postgres runs a Temporal server on PostgreSQL. The end-to-end tests use it
// as the separate cluster that a production installation has.
package main

import (
	"context"
	"flag"
	"log"
	"os/signal"
	"syscall"

	"go.temporal.io/server/common/config"
	temporallog "go.temporal.io/server/common/log"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/tools/common/schema"
	"go.temporal.io/server/tools/sql"

	temporaldev "muster/temporal-dev"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:7233", "the frontend's address")
	postgres := flag.String("postgres", "127.0.0.1:5432", "PostgreSQL's address")
	user := flag.String("user", "muster", "a PostgreSQL user who needs no password and may create databases")
	flag.Parse()
	connection := config.SQL{
		PluginName:      postgresql.PluginNamePGX,
		ConnectAddr:     *postgres,
		ConnectProtocol: "tcp",
		User:            *user,
		MaxConns:        10,
		MaxIdleConns:    10,
	}
	if err := run(*listen, connection); err != nil {
		log.Fatal(err)
	}
}

func run(listen string, connection config.SQL) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	state := config.Persistence{DefaultStore: "temporal", VisibilityStore: "visibility", NumHistoryShards: 4, DataStores: map[string]config.DataStore{}}
	for _, name := range []string{state.DefaultStore, state.VisibilityStore} {
		database := connection
		database.DatabaseName = name
		if err := prepare(database); err != nil {
			return err
		}
		state.DataStores[name] = config.DataStore{SQL: &database}
	}
	server, err := temporaldev.Start(temporaldev.Options{Address: listen, Persistence: state})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return server.Stop()
}

// prepare creates a database and its schema, where they are missing.
func prepare(database config.SQL) error {
	quiet := temporallog.NewNoopLogger()
	if err := sql.DoCreateDatabase(new(database), "postgres", quiet); err != nil { // it overwrites its argument
		return err
	}
	conn, err := sql.NewConnection(&database, quiet)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ReadSchemaVersion(); err != nil {
		if err := schema.NewSetupSchemaTask(conn, &schema.SetupConfig{InitialVersion: "0.0"}, quiet).Run(); err != nil {
			return err
		}
	}
	return schema.NewUpdateSchemaTask(conn, &schema.UpdateConfig{SchemaName: "postgresql/v12/" + database.DatabaseName}, quiet).Run()
}
