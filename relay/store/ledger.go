package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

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
			WHERE epoch = $1 AND pg_postmaster_start_time() = $2`+newestFirst+` FOR UPDATE`), l.epoch, l.serverStart).
			Scan(&c.Serial, &c.Revision)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrDeposed
		}
		if err != nil {
			return err
		}
		return fn(ctx, tx, c)
	})
}

// fence locks the checkpoint and raises its epoch, after which the leader of
// the moment can commit nothing more. It returns the new checkpoint.
func (s *Store) fence(ctx context.Context, tx pgx.Tx) (Checkpoint, error) {
	_, err := tx.Exec(ctx, s.sql(`UPDATE {schema}.checkpoint SET epoch = epoch + 1, `+keepWrittenBy))
	if err != nil {
		return Checkpoint{}, err
	}
	return s.readCheckpoint(ctx, tx)
}
