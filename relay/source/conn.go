// Package source reads outbox rows, from the WAL and from the table, and looks
// after the slot and publication that the WAL reader needs.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Application is the replication connection's application_name.
const Application = "outbox-relay"

// textFormat pins how values are spelled, for the stream and the scan alike.
const textFormat = `SET %[1]s DateStyle = ISO; SET %[1]s TimeZone = UTC; SET %[1]s bytea_output = hex;`

// noTimeouts lifts the limits that a role may have, some of which older servers lack.
const noTimeouts = `SELECT set_config(name, '0', %t) FROM pg_settings
	WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout');`

// evict has the server hang up on a leader that has frozen, which frees its lock.
const evict = `SET wal_sender_timeout = '20s'; SET idle_session_timeout = '20s';`

// awaitLocks lets decoding wait for the locks that it takes on catalogs.
const awaitLocks = `SET lock_timeout = 0;`

// Conn is a replication connection.
type Conn struct {
	PID      int32
	Timeline int32

	pg    *pgconn.PgConn
	input *timedReader
}

// Connect opens a replication connection, which proves that the role may.
func Connect(ctx context.Context, cfg *pgconn.Config) (*Conn, error) {
	c := &Conn{}
	cfg = cfg.Copy()
	cfg.RuntimeParams["replication"] = "database"
	c.input = timeReads(cfg)
	var err error
	if c.pg, err = pgconn.ConnectConfig(ctx, cfg); err != nil {
		return nil, explainConnect(err, cfg.User)
	}
	if err := c.setUp(ctx); err != nil {
		c.Close()
		return nil, explainConnect(err, cfg.User)
	}
	return c, nil
}

func (c *Conn) setUp(ctx context.Context) error {
	// First, since a pooler that ignores replication=database would pass our settings on to others.
	system, err := pglogrepl.IdentifySystem(ctx, c.pg)
	if err != nil {
		return err
	}
	c.Timeline = system.Timeline
	pid, err := c.value(ctx, fmt.Sprintf(textFormat, "")+fmt.Sprintf(noTimeouts, false)+evict+awaitLocks+`SELECT pg_backend_pid()`)
	if err != nil {
		return err
	}
	n, err := strconv.ParseInt(pid, 10, 32)
	c.PID = int32(n)
	return err
}

func explainConnect(err error, user string) error {
	fix := "check that Postgres is up and that OUTBOX_REPLICATION_URL, or else OUTBOX_DATABASE_URL, is right"
	switch code(err) {
	case "42501", "28000":
		fix = fmt.Sprintf("run ALTER ROLE %[1]s REPLICATION (on RDS and Aurora, GRANT rds_replication TO %[1]s), "+
			"and check that pg_hba.conf admits the role", quote(user))
	case "42601", "08P01":
		fix = "this looks like a connection pooler: set OUTBOX_REPLICATION_URL to a direct connection"
	case "42704":
		fix = "the relay does not support that parameter: take it out of OUTBOX_REPLICATION_URL"
	case "53300":
		fix = "raise max_wal_senders, or the role's connection limit, and restart Postgres"
	}
	return fmt.Errorf("open a replication connection: %w: %s", err, fix)
}

// Crowded reports whether Connect failed for want of a free WAL sender or connection.
func Crowded(err error) bool { return code(err) == "53300" }

// code is the SQLSTATE of err, or empty.
func code(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// value runs SQL and returns the first value of the last result.
func (c *Conn) value(ctx context.Context, query string) (string, error) {
	results, err := c.pg.Exec(ctx, query).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

// TryLock takes an advisory lock for as long as the connection lives.
func (c *Conn) TryLock(ctx context.Context, key int64) (bool, error) {
	got, err := c.value(ctx, fmt.Sprintf("SELECT pg_try_advisory_lock(%d)", key))
	if err != nil {
		return false, fmt.Errorf("take the leader's lock: %w", err)
	}
	return got == "t", nil
}

// Ping keeps a connection that is not streaming from being taken for frozen.
func (c *Conn) Ping(ctx context.Context) error {
	if _, err := c.value(ctx, "SELECT 1"); err != nil {
		return fmt.Errorf("ping the replication connection: %w", err)
	}
	return nil
}

// Close hangs up. It waits a moment for the server to do the same, which shows
// that the last confirmation arrived and that the slot and the lock are free.
func (c *Conn) Close() {
	if c.pg.IsClosed() {
		// The driver is cancelling a command, and the process should not exit before it has.
		select {
		case <-c.pg.CleanupDone():
		case <-time.After(time.Second):
		}
		return
	}
	socket := c.pg.Conn()
	_ = socket.SetDeadline(time.Now().Add(time.Second))
	c.pg.Frontend().Send(&pgproto3.Terminate{})
	if c.pg.Frontend().Flush() == nil {
		_, _ = io.Copy(io.Discard, socket)
	}
	_ = socket.Close()
}
