package temporaldev

import (
	"errors"
	"net/url"
	"reflect"

	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"

	"muster/internal/platform/stmtcache"
)

// cacheStatements keeps the server from parsing each of its statements anew every time, and returns
// the pool that the server will use. It must come before Start.
//
// Temporal's SQLite plugin offers no choice of driver. But it keeps one pool for each file for as long as
// the process lives, so we have it open that pool, and replace the connections in it.
func cacheStatements(file *config.SQL) (*sqlx.DB, error) {
	db, err := sql.NewSQLDB(sqlplugin.DbKindUnknown, file, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	field := reflect.ValueOf(db).Elem().FieldByName("db")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sqlx.DB]() {
		return nil, errors.New("this version of Temporal's SQLite plugin keeps its pool elsewhere; adapt cacheStatements")
	}
	pool := (*sqlx.DB)(field.UnsafePointer())
	if err := pool.Close(); err != nil {
		return nil, err
	}
	pool.DB = stmtcache.OpenSQLite(dsnOf(file))
	pool.SetMaxOpenConns(1) // as in the plugin: more would only meet "database is locked"
	return pool, nil
}

// dsnOf opens a file as the plugin does.
func dsnOf(file *config.SQL) string {
	query := url.Values{"_time_format": {"sqlite"}}
	for name, value := range file.ConnectAttributes {
		if name == "mode" {
			query.Set(name, value)
		} else {
			query.Add("_pragma", name+"="+value)
		}
	}
	return "file:" + file.DatabaseName + "?" + query.Encode()
}
