package source

import (
	"context"
	"fmt"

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
