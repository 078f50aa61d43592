package store

import (
	"context"
	"hash/fnv"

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
		FROM {schema}.leadership, (SELECT epoch, revision FROM {schema}.checkpoint`+newestFirst+`) c`), s.LeaderLock()).
		Scan(&l.Held, &l.Settings, &l.Successor, &l.Epoch, &l.Revision)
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
