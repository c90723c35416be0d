package temporaldev

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"go.temporal.io/server/common/config"
	plugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	schema "go.temporal.io/server/schema/sqlite"

	"muster/internal/outbox/cluster"
)

// SQLite prepares the server's files in a directory, with our namespace in them. The
// search index has a file of its own, so that its slow writes do not delay workflows.
func SQLite(dir, namespace string) (config.Persistence, error) {
	state := config.Persistence{
		DefaultStore:     "temporal.db",
		VisibilityStore:  "temporal-visibility.db",
		NumHistoryShards: 1,
		DataStores:       map[string]config.DataStore{},
	}
	for _, name := range []string{state.DefaultStore, state.VisibilityStore} {
		path := filepath.Join(dir, name)
		if err := createSchema(path); err != nil {
			return state, fmt.Errorf("creating %s: %w", path, err)
		}
		// synchronous=normal can lose the last moments in a power cut. Muster's repair pass then
		// restores them from Muster's own database, which is synced on every commit.
		attributes := map[string]string{"mode": "rwc", "journal_mode": "wal", "synchronous": "normal", "busy_timeout": "10000"}
		state.DataStores[name] = config.DataStore{SQL: sqliteConfig(path, attributes)}
		pool, err := cacheStatements(state.DataStores[name].SQL)
		if err == nil && name == state.VisibilityStore {
			err = dropUnusedIndexes(pool)
		}
		if err != nil {
			return state, fmt.Errorf("opening %s: %w", path, err)
		}
	}
	searchable := maps.Clone(cluster.RequiredAttributes)
	maps.Copy(searchable, cluster.OptionalAttributes)
	described, err := schema.NewNamespaceConfig(clusterName, namespace, false, searchable)
	if err == nil {
		described.Detail.Config.Retention.Seconds = int64(cluster.Retention.Seconds())
		err = schema.CreateNamespaces(state.DataStores[state.DefaultStore].SQL, described)
	}
	if err != nil {
		return state, fmt.Errorf("opening %s in %s: %w", state.DefaultStore, dir, err)
	}
	return state, nil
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
