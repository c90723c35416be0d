package store

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	statementCount = promauto.NewCounter(prometheus.CounterOpts{
		Name: "muster_database_statements_total", Help: "SQL statements sent to Muster's database, without those that begin and end a transaction.",
	})
	transactionCount = promauto.NewCounter(prometheus.CounterOpts{
		Name: "muster_database_transactions_total", Help: "Transactions begun in Muster's database.",
	})
)
