package temporaldev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.temporal.io/server/common/config"
	plugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	schema "go.temporal.io/server/schema/sqlite"

	"muster/internal/cluster"
)

// SQLite prepares a file for the server's state, with our namespace in it.
func SQLite(path, namespace string) (config.Persistence, error) {
	if err := createSchema(path); err != nil {
		return config.Persistence{}, fmt.Errorf("creating %s: %w", path, err)
	}
	// synchronous=normal can lose the last moments in a power cut. The repair pass
	// restores them from Muster's own database, which is written in full.
	database := sqliteConfig(path, map[string]string{"mode": "rwc", "journal_mode": "wal", "synchronous": "normal", "busy_timeout": "10000"})
	described, err := schema.NewNamespaceConfig(clusterName, namespace, false, cluster.SearchAttributes)
	if err == nil {
		described.Detail.Config.Retention.Seconds = int64(cluster.Retention.Seconds())
		err = schema.CreateNamespaces(database, described)
	}
	if err != nil {
		return config.Persistence{}, fmt.Errorf("opening %s: %w", path, err)
	}
	return config.Persistence{
		DefaultStore: "sqlite", VisibilityStore: "sqlite", NumHistoryShards: 1,
		DataStores: map[string]config.DataStore{"sqlite": {SQL: database}},
	}, nil
}

// createSchema builds a new file under another name, since a crash would leave half a schema.
func createSchema(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := path + ".new"
	for _, leftover := range []string{draft, draft + "-journal", path + "-wal", path + "-shm"} {
		if err := os.RemoveAll(leftover); err != nil {
			return err
		}
	}
	if err := schema.SetupSchema(sqliteConfig(draft, map[string]string{"mode": "rwc"})); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func sqliteConfig(path string, attributes map[string]string) *config.SQL {
	return &config.SQL{PluginName: plugin.PluginName, DatabaseName: path, ConnectAttributes: attributes}
}
