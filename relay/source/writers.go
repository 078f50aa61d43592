package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Writer is an open transaction that has written to an outbox table.
type Writer struct {
	Transaction string
	PID         int32 // 0 for a prepared one
}

// Writers lists them by their locks, which a transaction keeps until queries can see its rows.
func (o Outbox) Writers(ctx context.Context, db DB) ([]Writer, error) {
	rows, _ := db.Query(ctx, `
		WITH RECURSIVE tree (id) AS (SELECT unnest($1::oid[]) UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)
		SELECT DISTINCT virtualtransaction, coalesce(pid, 0) FROM pg_locks
		WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND relation IN (SELECT id FROM tree) AND mode = 'RowExclusiveLock' AND granted`, o.tableOIDs())
	writers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Writer])
	if err != nil {
		return nil, fmt.Errorf("list the outbox's open transactions: %w", err)
	}
	return writers, nil
}

// OldestWriters names the oldest open write transactions in the cluster.
func OldestWriters(ctx context.Context, db DB) (string, error) {
	rows, _ := db.Query(ctx, `
		SELECT name FROM (
			SELECT format('pid %s in database %s', pid, datname), age(backend_xid) FROM pg_stat_activity WHERE backend_xid IS NOT NULL
			UNION ALL
			SELECT format('prepared transaction %L', gid), age(transaction) FROM pg_prepared_xacts) AS writers (name, age)
		ORDER BY age DESC LIMIT 3`)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return "", fmt.Errorf("list open transactions: %w", err)
	}
	return strings.Join(names, ", "), nil
}
