package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
)

// maxName is where Postgres cuts a name short.
const maxName = 63

// SlotName is the slot of one schema in one database. It uses the database's
// OID, so that a rename does not leave a slot behind to hold WAL.
func SlotName(schema string, databaseOID int64) string {
	name := fmt.Sprintf("outbox_relay_%s_%d", schema, databaseOID)
	return name[:min(len(name), maxName)]
}

// Slot is a replication slot's state.
type Slot struct {
	Exists    bool
	Lost      bool // invalidated
	Confirmed pglogrepl.LSN
}

// InspectSlot reads a slot's state. It refuses another database's, whose name may be the same once it is cut short.
func InspectSlot(ctx context.Context, db DB, name string) (s Slot, err error) {
	var other string
	err = db.QueryRow(ctx, `
		SELECT true, wal_status IS NOT DISTINCT FROM 'lost' OR plugin IS DISTINCT FROM 'pgoutput',
			coalesce(confirmed_flush_lsn, '0/0')::text, coalesce(nullif(database, current_database()), '')
		FROM pg_replication_slots WHERE slot_name = $1`, name).Scan(&s.Exists, &s.Lost, &s.Confirmed, &other)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return s, fmt.Errorf("read the state of slot %s: %w", name, err)
	}
	if other != "" {
		return s, fmt.Errorf("slot %s belongs to database %s: drop it if nothing needs it there, or use a shorter OUTBOX_SCHEMA", name, quote(other))
	}
	return s, nil
}

// ErrOpenTransactions means that a slot could not be made in the time allowed.
var ErrOpenTransactions = errors.New("a new slot waits for the write transactions that are open")

// CreateSlot makes a slot, waiting up to patience for each open transaction.
func (c *Conn) CreateSlot(ctx context.Context, name string, major int, patience time.Duration) error {
	options := pglogrepl.CreateReplicationSlotOptions{SnapshotAction: "NOEXPORT_SNAPSHOT"}
	if major >= 17 {
		options.SnapshotAction = "(SNAPSHOT 'nothing', FAILOVER true)"
	}
	_, err := c.value(ctx, fmt.Sprintf("SELECT set_config('lock_timeout', '%d', false)", patience.Milliseconds()))
	if err == nil {
		_, err = pglogrepl.CreateReplicationSlot(ctx, c.pg, quote(name), "pgoutput", options)
	}
	if err == nil {
		_, err = c.pg.Exec(ctx, awaitLocks).ReadAll()
	}
	switch {
	case err == nil:
		return nil
	case code(err) == "55P03":
		return ErrOpenTransactions
	case code(err) == "53400":
		return fmt.Errorf("create slot %s: %w: drop an unused slot, or raise max_replication_slots and restart Postgres", name, err)
	}
	return fmt.Errorf("create slot %s: %w", name, err)
}

// DropSlot removes a slot, if it is there.
func (c *Conn) DropSlot(ctx context.Context, name string) error {
	err := pglogrepl.DropReplicationSlot(ctx, c.pg, quote(name), pglogrepl.DropReplicationSlotOptions{})
	if err != nil && code(err) != "42704" {
		return explainSlot("drop", name, err)
	}
	return nil
}

func explainSlot(verb, name string, err error) error {
	if code(err) == "55006" {
		return fmt.Errorf("%s slot %s: %w: stop whatever else reads this slot", verb, name, err)
	}
	return fmt.Errorf("%s slot %s: %w", verb, name, err)
}

// ErrImpassable means that a stream has reached a place that its slot can never pass.
var ErrImpassable = errors.New("the slot will be replaced")

func explainStream(err error) error {
	switch code := code(err); {
	// A row from a time when there was no publication, or a WAL file that is gone though the slot is not marked lost.
	case code == "42704" || code == "58P01":
		return fmt.Errorf("read the replication stream: %w: %w", err, ErrImpassable)
	// A value that can't be converted, or a fault in Postgres. A new slot would cost the rows that were deleted.
	case strings.HasPrefix(code, "22") || strings.HasPrefix(code, "XX"):
		return fmt.Errorf("read the replication stream: %w: if that recurs, correct the row that it is about, or else update Postgres; "+
			"if it still does, stop the relays and drop the slot, and the next to start heals from the table", err)
	}
	return fmt.Errorf("read the replication stream: %w", err)
}
