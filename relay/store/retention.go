package store

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// Aging is a table whose rows retention removes. Its SQL calls the row r.
type Aging struct {
	table string
	// at and tie are the columns of the index that sorts its rows by age.
	at, tie string
	only    string // the index's condition
	// These keep a row. Only the first can become true of a row once it was false.
	pending, kept string
}

func pendingFor(eventID string) string {
	return `EXISTS (SELECT FROM {schema}.deliveries WHERE event_id = ` + eventID + ` AND state = 'pending' OFFSET 0)`
}

// eventRemains keeps the record of an event for as long as a heal could find its row.
const eventRemains = `EXISTS (SELECT FROM {schema}.events WHERE id = r.event_id OFFSET 0)`

// The tables that age.
var (
	AgingEvents   = &Aging{"events", "created_at", "insert_order", "true", pendingFor("r.id"), "false"}
	AgingAttempts = &Aging{"attempts", "started_at", "0", "true", pendingFor("r.event_id"), eventRemains}
	AgingDiscards = &Aging{"discards", "discarded_at", "0", "true", "false", eventRemains}
	// An adopted table still holds the rows that were erased.
	AgingErasures = &Aging{"erasures", "erased_at", "0", "true", "false", "(SELECT adopted_table <> '' FROM {schema}.checkpoint)"}
	AgingDead     = &Aging{"deliveries", "dead_since", "parcel", "state = 'dead'", "false", "false"}
)

func (a *Aging) String() string { return a.table }

// Place is a position in a table's order of age. The zero value is before all rows.
type Place struct {
	At      time.Time
	tie     int64
	address pgtype.TID
}

// Before is the place that the rows of this time come after.
func Before(at time.Time) Place { return Place{At: at, tie: math.MinInt64} }

// Aged is a row that is old enough to go.
type Aged struct {
	Place
	Writer int64 // its 64-bit transaction id
	Kept   bool  // something still needs it
}

// rowWriter is a row's 64-bit transaction id. Its xmin has only the low 32
// bits, so one from over four billion transactions ago may look recent for a while.
const rowWriter = `(SELECT txid_snapshot_xmax(txid_current_snapshot()))
	- (((SELECT txid_snapshot_xmax(txid_current_snapshot())) - xmin::text::bigint) & 4294967295)`

// Limits say what retention may remove for now.
type Limits struct {
	Now         time.Time // by the server's clock
	Healing     bool      // if so, nothing
	Horizon     int64     // a heal needs the rows at or past it
	PrunedUntil time.Time
}

// Limits reads the limits.
func (l *Ledger) Limits(ctx context.Context) (limits Limits, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = l.pool.QueryRow(ctx, l.sql(`SELECT now(), healing, least(horizon, adopted_horizon), pruned_until FROM {schema}.checkpoint`+newestFirst)).
		Scan(&limits.Now, &limits.Healing, &limits.Horizon, (*zeronull.Timestamptz)(&limits.PrunedUntil))
	return limits, l.explain("read the checkpoint", err)
}

// yieldToLocks keeps retention from queueing behind a migration, or deadlocking with an erasure.
const yieldToLocks = `SET LOCAL lock_timeout = '500ms'`

// Aged reads up to limit rows after one place and before a time, oldest first.
func (l *Ledger) Aged(ctx context.Context, a *Aging, after Place, before time.Time, limit int) (aged []Aged, err error) {
	err = l.tx(ctx, "look for old "+a.table, func(ctx context.Context, tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, yieldToLocks); err != nil {
			return err
		}
		// No index has the addresses in order, so the inner limit bounds what is sorted by them.
		rows, _ := tx.Query(ctx, l.sql(fmt.Sprintf(`
			SELECT at, tie, %[5]s, %[6]s OR %[7]s, ctid FROM (
				SELECT %[2]s AS at, %[3]s::bigint AS tie, ctid, xmin, * FROM {schema}.%[1]s
				WHERE %[4]s AND (%[2]s, %[3]s::bigint, ctid) > ($1, $2, $3) AND %[2]s < $4
				ORDER BY at, tie FETCH FIRST %[8]d ROWS WITH TIES) r
			ORDER BY at, tie, ctid LIMIT %[8]d`, a.table, a.at, a.tie, a.only, rowWriter, a.pending, a.kept, limit)),
			after.At, after.tie, after.address, before)
		var r Aged
		_, err := pgx.ForEachRow(rows, []any{&r.At, &r.tie, &r.Writer, &r.Kept, &r.address}, func() error {
			aged = append(aged, r)
			return nil
		})
		return err
	})
	return aged, err
}

// Forget must come before these rows are removed. It stops later heals from
// looking for the events whose record they are. The rows are below the horizon.
func (l *Ledger) Forget(ctx context.Context, a *Aging, rows []Aged) error {
	if a == AgingDead || a == AgingErasures {
		return nil
	}
	var floor int64
	if a != AgingEvents {
		for _, r := range rows {
			floor = max(floor, r.Writer+1) // an event is written before its record
		}
	}
	return l.write(ctx, "record how far history is pruned", func(ctx context.Context, tx pgx.Tx, _ Counters) error {
		var updates pgx.Batch
		// The leader's commits wait for this one. It need not be flushed, since the deletes follow it in the WAL.
		updates.Queue(`SET LOCAL synchronous_commit = off`)
		updates.Queue(l.sql(`UPDATE {schema}.checkpoint SET
			pruned_until = greatest(pruned_until, $1), adopted_floor = greatest(adopted_floor, $2), written_by = DEFAULT`), rows[len(rows)-1].At, floor)
		return tx.SendBatch(ctx, &updates).Close()
	})
}

// Remove deletes rows in one transaction. A dead delivery is discarded.
func (l *Ledger) Remove(ctx context.Context, a *Aging, rows []Aged) error {
	addresses, newest := make([]pgtype.TID, len(rows)), int64(0)
	for i, r := range rows {
		addresses[i], newest = r.address, max(newest, r.Writer)
	}
	// Another row that has since taken an address is from a later transaction, or is not old.
	same := fmt.Sprintf(`ctid = ANY ($1) AND %s <= $2 AND (%s <= $3 AND %s) IS TRUE`, rowWriter, a.at, a.only)
	args := []any{addresses, newest, rows[len(rows)-1].At}
	if a == AgingDead {
		return l.change(ctx, "discard old dead deliveries", func(ctx context.Context, c *Change) error {
			_, err := c.discard(ctx, `SELECT parcel, endpoint, event_id FROM {schema}.deliveries WHERE `+same, args...)
			return err
		})
	}
	return l.tx(ctx, "remove old "+a.table, func(ctx context.Context, tx pgx.Tx) error {
		var deletes pgx.Batch
		deletes.Queue(yieldToLocks)
		deletes.Queue(l.sql(`DELETE FROM {schema}.`+a.table+` r WHERE `+same+` AND NOT `+a.pending), args...)
		return tx.SendBatch(ctx, &deletes).Close()
	})
}
