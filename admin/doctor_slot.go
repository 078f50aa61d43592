package admin

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

func (v *visit) checkSlot(ctx context.Context) {
	name := source.SlotName(v.target.Schema, v.server.DatabaseOID)
	slot, err := source.InspectSlot(ctx, v.store.Pool(), name)
	if v.failed("slot", err) {
		return
	}
	var free, most, stranger int
	err = v.store.Pool().QueryRow(ctx, `SELECT most, most - (SELECT count(*) FROM pg_replication_slots),
			(SELECT coalesce(max(pid), 0) FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid
				WHERE slot_name = $1 AND NOT starts_with(application_name, $2) AND NOT pg_is_in_recovery())
		FROM CAST(current_setting('max_replication_slots') AS int) most`, name, source.Application).Scan(&most, &free, &stranger)
	switch {
	case v.failed("slot", err):
	case stranger != 0:
		v.add("slot", Fail, "%s is being read by pid %d, which is no relay, and what that consumes is not sent: "+
			"stop that program, or run: SELECT pg_terminate_backend(%[2]d); and then `outbox-relay heal --all`", name, stranger)
	case slot.Lost:
		v.add("slot", Warn, "%s has been invalidated: start a relay, which will replace it and heal from the table", name)
	case slot.Exists:
		v.add("slot", OK, "%s exists", name)
	case free <= 0:
		v.add("slot", Fail, "all %d replication slots are taken: drop one that is unused, "+
			"or run: ALTER SYSTEM SET max_replication_slots = %d; and restart Postgres", most, most+10)
	default:
		v.add("slot", OK, "`outbox-relay run` will create %s", name)
	}
}

// lingering is how long a write transaction must stay open to be reported.
const lingering = 2 * time.Second

// openTransactions selects those whose ids are in $1, or all if that is null.
const openTransactions = `SELECT * FROM (
	SELECT backend_xid::text, format('pid %s in database %s has a write transaction open, and a first start or a heal would wait for it: '
		'let it finish, or run: SELECT pg_terminate_backend(%1$s);', pid, datname)
	FROM pg_stat_activity WHERE backend_xid IS NOT NULL
	UNION ALL
	SELECT transaction::text, format('transaction %L has been prepared since %s, and a first start or a heal would wait for it: '
		'in database %s, end it with COMMIT PREPARED, or to undo it run: ROLLBACK PREPARED %1$L;', gid, date_trunc('second', prepared), database)
	FROM pg_prepared_xacts) open (xid, warning) WHERE $1::text[] IS NULL OR xid = ANY ($1)`

// checkTransactions watches the open write transactions for a moment, since
// Postgres hides the age of another role's from an ordinary one.
func (v *visit) checkTransactions(ctx context.Context) {
	var xids, warnings []string
	for deadline := time.Now().Add(lingering); ; time.Sleep(lingering / 40) {
		rows, _ := v.store.Pool().Query(ctx, openTransactions, xids)
		xids, warnings = nil, nil
		var xid, warning string
		_, err := pgx.ForEachRow(rows, []any{&xid, &warning}, func() error {
			xids, warnings = append(xids, xid), append(warnings, warning)
			return nil
		})
		if err != nil || len(xids) == 0 || time.Now().After(deadline) {
			v.addEach("open transaction", Warn, warnings, err)
			return
		}
	}
}
