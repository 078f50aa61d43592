package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// maxSilence is how long a backend that is not at work may leave a read unanswered.
const maxSilence = 15 * time.Second

// timedReader knows how long a read has been waiting. Time in which the relay
// chose not to read does not count.
type timedReader struct {
	r     io.Reader
	since atomic.Int64 // on the clock of uptime; 0 between reads
}

// timeReads times the reads of the one connection that will be made from cfg.
func timeReads(cfg *pgconn.Config) *timedReader {
	t := &timedReader{}
	cfg.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		t.r = r
		return pgproto3.NewFrontend(t, w)
	}
	return t
}

var processStart = time.Now()

func uptime() time.Duration { return time.Since(processStart) }

func (t *timedReader) Read(p []byte) (int, error) {
	t.since.Store(int64(uptime()))
	defer t.since.Store(0)
	return t.r.Read(p)
}

// check fails if the connection to backend pid is half-open. A timeout alone
// won't do: a backend can be silent for minutes inside a huge transaction or sort.
func (t *timedReader) check(ctx context.Context, db DB, pid int32) error {
	since := t.since.Load()
	if since == 0 || uptime()-time.Duration(since) < maxSilence {
		return nil
	}
	b, err := inspectBackend(ctx, db, pid)
	if err == nil && (b.busy() || t.since.Load() != since) {
		return nil
	}
	return errors.Join(fmt.Errorf("the connection has been silent for %s: check the network", maxSilence), err)
}

// watch checks each second until ctx ends or a check fails.
func (t *timedReader) watch(ctx context.Context, db DB, pid *atomic.Int32) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
		checking, cancel := context.WithTimeout(ctx, maxSilence)
		err := t.check(checking, db, pid.Load())
		cancel()
		if err != nil {
			return err
		}
	}
}

// backend is what a server process waits for. A role that may not look sees no wait.
type backend struct {
	exists          bool
	waitType, event string
}

func inspectBackend(ctx context.Context, db DB, pid int32) (b backend, err error) {
	err = db.QueryRow(ctx, `SELECT true, coalesce(wait_event_type, ''), coalesce(wait_event, '') FROM pg_stat_activity WHERE pid = $1`, pid).
		Scan(&b.exists, &b.waitType, &b.event)
	if errors.Is(err, pgx.ErrNoRows) {
		return b, nil
	}
	return b, err
}

func (b backend) awaitsStandby() bool { return b.event == "WaitForStandbyConfirmation" }

func (b backend) busy() bool { return b.exists && b.waitType != "Client" && b.waitType != "Activity" }

// CheckSilence fails if a streaming connection, which is asked for a reply each second, is half-open.
func (c *Conn) CheckSilence(ctx context.Context, db DB) error {
	if err := c.input.check(ctx, db, c.PID); err != nil {
		return fmt.Errorf("read the replication stream: %w", err)
	}
	return nil
}

// Obstacle says what the server's end of a stream is held up by, or is empty. It would wait for good, with no error.
func (c *Conn) Obstacle(ctx context.Context, db DB) (string, error) {
	b, err := inspectBackend(ctx, db, c.PID)
	switch {
	case b.awaitsStandby():
		return "Postgres holds the stream until the standbys in synchronized_standby_slots have caught up: " +
			"start them, or take their slots out of that setting", err
	case b.waitType == "Lock":
		return fmt.Sprintf("the stream waits for a lock on a system catalog: end the transaction that SELECT pg_blocking_pids(%d) names", c.PID), err
	}
	return "", err
}
