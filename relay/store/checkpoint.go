package store

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Marks say, as transaction ids, which of a table's rows a scan can pass over.
type Marks struct {
	Floor   int64 // rows below it are not to be sent
	Horizon int64 // rows below it are durable, or not to be sent
	Dated   int64 // adopted rows below it are not to be sent if they are as old as pruned history
}

// StartingAt gives the marks of a table whose rows are wanted from xid on.
func StartingAt(xid int64) Marks { return Marks{Floor: xid, Horizon: xid} }

// Renumbered gives the marks that are left when the rows so far have got other ids, all below xid.
func (m Marks) Renumbered(xid int64) Marks {
	if m.Horizon == 0 && m.Dated == 0 {
		return Marks{} // the first scan never finished, so even the oldest row may be unsent
	}
	return Marks{Dated: xid}
}

// Checkpoint is the relay's durable progress. The table's definition explains each field.
type Checkpoint struct {
	Epoch  int64
	Serial int64
	Identity

	Position       event.Position
	Released       pglogrepl.LSN
	Timeline       int32
	Slot           string
	PublicationOID int64
	Membership     string

	Own, Adopted   Marks
	AdoptedTable   string
	AdoptedColumns string
	Healing        bool
	Overlap        pglogrepl.LSN
	PrunedUntil    time.Time // zero: nothing was ever pruned

	// Here is where the row was read, with no Environment.
	Here Identity
	// SameXIDs is false where a restore has renumbered the transactions.
	SameXIDs bool
}

// Forgot reports whether an adopted row, given its transaction and its time,
// is done with although no attempt may be left to show it.
func (c Checkpoint) Forgot(xid int64, createdAt time.Time) bool {
	return xid < c.Adopted.Floor ||
		xid < max(c.Adopted.Dated, c.Adopted.Horizon) && !createdAt.IsZero() && !createdAt.After(c.PrunedUntil)
}

// Checkpoint reads the checkpoint.
func (s *Store) Checkpoint(ctx context.Context) (Checkpoint, error) {
	return read(ctx, s, "read the checkpoint", s.readCheckpoint)
}

func (s *Store) readCheckpoint(ctx context.Context, tx pgx.Tx) (c Checkpoint, err error) {
	err = tx.QueryRow(ctx, s.sql(`
		SELECT epoch, serial, system_id, database_oid, ledger_oid, environment,
			lsn::text, ordinal, released_lsn::text, timeline, slot, publication_oid, membership,
			floor, horizon, adopted_floor, adopted_horizon, adopted_table, adopted_columns, healing, overlap_lsn::text,
			pruned_until, adopted_dated,
			(SELECT system_identifier::text FROM pg_control_system()),
			(SELECT oid::bigint FROM pg_database WHERE datname = current_database()),
			tableoid::bigint, xmin = written_by::xid
		FROM {schema}.checkpoint`)).Scan(
		&c.Epoch, &c.Serial, &c.SystemID, &c.DatabaseOID, &c.LedgerOID, &c.Environment,
		&c.Position.LSN, &c.Position.Ordinal, &c.Released, &c.Timeline, &c.Slot, &c.PublicationOID, &c.Membership,
		&c.Own.Floor, &c.Own.Horizon, &c.Adopted.Floor, &c.Adopted.Horizon, &c.AdoptedTable, &c.AdoptedColumns, &c.Healing, &c.Overlap,
		(*zeronull.Timestamptz)(&c.PrunedUntil), &c.Adopted.Dated,
		&c.Here.SystemID, &c.Here.DatabaseOID, &c.Here.LedgerOID, &c.SameXIDs)
	return c, err
}

// writeCheckpoint stores c. The caller holds the row's lock.
func (s *Store) writeCheckpoint(ctx context.Context, tx pgx.Tx, c Checkpoint) error {
	_, err := tx.Exec(ctx, s.sql(`
		UPDATE {schema}.checkpoint SET
			system_id = $1, database_oid = $2, ledger_oid = $3, environment = $4,
			lsn = $5::text::pg_lsn, ordinal = $6, timeline = $7, slot = $8, publication_oid = $9, membership = $10,
			floor = $11, horizon = $12, adopted_floor = $13, adopted_horizon = $14, adopted_table = $15, adopted_columns = $16,
			healing = $17, overlap_lsn = $18::text::pg_lsn, released_lsn = $19::text::pg_lsn, adopted_dated = $20, written_by = DEFAULT`),
		c.SystemID, c.DatabaseOID, c.LedgerOID, c.Environment,
		c.Position.LSN.String(), c.Position.Ordinal, c.Timeline, c.Slot, c.PublicationOID, c.Membership,
		c.Own.Floor, c.Own.Horizon, c.Adopted.Floor, c.Adopted.Horizon, c.AdoptedTable, c.AdoptedColumns,
		c.Healing, c.Overlap.String(), c.Released.String(), c.Adopted.Dated)
	return err
}

// SaveReleased records the furthest that a leader has let the slot go, or with zero, that one is moving it again.
func (l *Ledger) SaveReleased(ctx context.Context, lsn pglogrepl.LSN) error {
	return l.set(ctx, "record the slot's position", `released_lsn = $1::text::pg_lsn`, lsn.String())
}

// AskForNewSlot has the next leader replace the slot and heal. It leaves a PublicationOID of 0.
func (l *Ledger) AskForNewSlot(ctx context.Context) error {
	return l.set(ctx, "ask for a new slot", `publication_oid = 0`)
}

func (l *Ledger) set(ctx context.Context, doing, assignment string, args ...any) error {
	return l.write(ctx, doing, func(ctx context.Context, tx pgx.Tx, _ Counters) error {
		_, err := tx.Exec(ctx, l.sql(`UPDATE {schema}.checkpoint SET written_by = DEFAULT, `+assignment), args...)
		return err
	})
}

// newestFirst ends a frequent read of the checkpoint. An old snapshot, such as a dump's, keeps a version
// of the row for each commit since. A scan would read them all, but the index has the newest last.
const newestFirst = ` ORDER BY one DESC LIMIT 1`

// checkpointAndSlot is what reports show of the checkpoint, with its slot's row if there is one.
const checkpointAndSlot = `(SELECT slot, healing, unrouted FROM {schema}.checkpoint` + newestFirst + `) c
	LEFT JOIN pg_replication_slots ON slot_name = slot AND database = current_database()`

// keepWrittenBy is for an update by someone who can't vouch for the horizons.
const keepWrittenBy = `written_by = CASE WHEN xmin = written_by::xid THEN pg_current_xact_id() ELSE '0' END`
