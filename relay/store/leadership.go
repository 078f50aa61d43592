package store

import (
	"context"
	"errors"
	"hash/fnv"
	"time"

	"github.com/jackc/pgx/v5"
)

func lockKey(purpose, schema string) int64 {
	h := fnv.New64a()
	h.Write([]byte("outbox-relay " + purpose + " " + schema))
	return int64(h.Sum64() >> 1)
}

// LeaderLock is the advisory lock that the leader holds on its replication connection.
func (s *Store) LeaderLock() int64 { return lockKey("leader", s.schema) }

// lockHolder selects the backend that holds the advisory lock $1.
const lockHolder = `SELECT pid FROM pg_locks
	WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted AND objsubid = 1
		AND (classid::bigint << 32 | objid::bigint) = $1
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// Leadership is what the relays on a schema know of each other.
type Leadership struct {
	Held      bool   // some relay leads
	Settings  string // the fingerprint of the last leader's settings
	Successor string // the fingerprint of a relay that asks to take over, or empty
	Epoch     int64
	Revision  int64
}

// Leadership is polled by every relay, so it is one statement that writes nothing.
func (s *Store) Leadership(ctx context.Context) (l Leadership, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	// A successor renews its request several times a second, so a dead one is soon forgotten.
	err = s.pool.QueryRow(ctx, s.sql(`
		SELECT NOT pg_try_advisory_xact_lock_shared($1), settings,
			CASE WHEN successor_at > now() - interval '3 seconds' THEN successor ELSE '' END, epoch, revision
		FROM {schema}.leadership, {schema}.checkpoint`), s.LeaderLock()).Scan(&l.Held, &l.Settings, &l.Successor, &l.Epoch, &l.Revision)
	return l, s.explain("look for a leader", err)
}

// EvictIdleLeader ends a leader that neither streams nor pings. The server's
// own timeout misses one that sent a status update after its stream had failed:
// any message stops that timer, and only a command starts it again.
func (s *Store) EvictIdleLeader(ctx context.Context) error {
	return s.exec(ctx, "evict a silent leader", `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE pid IN (`+lockHolder+`) AND usename = current_user
			AND state LIKE 'idle%' AND state_change < now() - interval '21 seconds'`, s.LeaderLock())
}

// AskToLead asks the leader to make way for a relay with these settings.
func (s *Store) AskToLead(ctx context.Context, settings string) error {
	return s.exec(ctx, "ask the leader to make way", `UPDATE {schema}.leadership SET successor = $1, successor_at = now()`, settings)
}

// ReportWaiting tells the status command why a relay can't go on. One that was leading has no say once another has led.
func (s *Store) ReportWaiting(ctx context.Context, relay, reason string, leading bool) error {
	return s.report(ctx, `SET waiter = $1, waiting = $2, waiting_since = now() WHERE waiting <> $2 AND (leader = $1 OR NOT $3)`, relay, reason, leading)
}

// WithdrawWaiting withdraws a relay's own reason or, for the leader, anyone's.
func (s *Store) WithdrawWaiting(ctx context.Context, relay string, leading bool) error {
	return s.report(ctx, `SET waiting = '' WHERE waiting <> '' AND (waiter = $1 OR leader = $1 AND $2)`, relay, leading)
}

func (s *Store) report(ctx context.Context, update string, args ...any) error {
	return s.tx(ctx, "report the relay's state", func(ctx context.Context, tx pgx.Tx) error {
		// The reason may be that commits wait for a standby.
		if _, err := tx.Exec(ctx, `SET LOCAL synchronous_commit = off`); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, s.sql(`UPDATE {schema}.leadership `+update), args...)
		return err
	})
}

// ErrDeposed means that another relay, or a command, has raised the epoch.
var ErrDeposed = errors.New("another relay has taken the lead, or an operator has run heal or claim: no action is needed")

// ErrTwoDatabases means that the replication connection does not see the locks that the others do.
var ErrTwoDatabases = errors.New("the replication connection is not in the relay's database: " +
	"point OUTBOX_DATABASE_URL and OUTBOX_REPLICATION_URL at the same database of the same primary")

// Ledger is a Store in the hands of one leader. Its writes fail with
// ErrDeposed once anyone else has raised the epoch.
type Ledger struct {
	*Store
	// AfterFault is true if the leader before this one left a reason to wait.
	AfterFault bool
	// AfterAnother is true if that was another process.
	AfterAnother bool

	epoch int64
	// A promoted standby has the same epoch, but none of our later commits.
	serverStart time.Time
}

// Candidate is a relay that has taken the leader's lock.
type Candidate struct {
	Name     string
	Settings string
	PID      int32 // of the backend that holds the lock
}

// Lead fences off earlier leaders and returns the checkpoint they left.
func (s *Store) Lead(ctx context.Context, c Candidate) (l *Ledger, cp Checkpoint, err error) {
	l = &Ledger{Store: s}
	err = s.tx(ctx, "take the lead", func(ctx context.Context, tx pgx.Tx) error {
		var holds bool
		err := tx.QueryRow(ctx, `SELECT $2 IN (`+lockHolder+`), pg_postmaster_start_time()`, s.LeaderLock(), c.PID).
			Scan(&holds, &l.serverStart)
		if err != nil {
			return err
		}
		if !holds {
			return ErrTwoDatabases
		}
		// A leader that froze inside COPY keeps its locks through every server-side timeout.
		_, err = tx.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = current_setting('application_name')
				AND xact_start IS NOT NULL AND usename = current_user AND pid <> pg_backend_pid()`)
		if err != nil {
			return err
		}
		if cp, err = s.fence(ctx, tx); err != nil {
			return err
		}
		l.epoch = cp.Epoch
		err = tx.QueryRow(ctx, s.sql(`SELECT waiting <> '' AND waiter = leader, leader NOT IN ('', $1) FROM {schema}.leadership`), c.Name).
			Scan(&l.AfterFault, &l.AfterAnother)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, s.sql(`UPDATE {schema}.leadership SET leader = $1, leader_since = now(), settings = $2, successor = ''`),
			c.Name, c.Settings)
		return err
	})
	return l, cp, err
}

// write runs fn in a transaction that holds the checkpoint's lock.
func (l *Ledger) write(ctx context.Context, doing string, fn func(context.Context, pgx.Tx, Counters) error) error {
	return l.tx(ctx, doing, func(ctx context.Context, tx pgx.Tx) error {
		var c Counters
		err := tx.QueryRow(ctx, l.sql(`SELECT serial, revision FROM {schema}.checkpoint
			WHERE epoch = $1 AND pg_postmaster_start_time() = $2 FOR UPDATE`), l.epoch, l.serverStart).Scan(&c.Serial, &c.Revision)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrDeposed
		}
		if err != nil {
			return err
		}
		return fn(ctx, tx, c)
	})
}
