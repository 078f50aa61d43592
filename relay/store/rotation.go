package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// follow has a pool connect with the latest URL, and not use again a connection made with an earlier one.
func follow(cfg *pgxpool.Config, url func() string, application string) {
	cfg.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		latest, err := ParseURL(url(), application)
		if err == nil {
			*conn = *latest.ConnConfig
		}
		return err
	}
	cfg.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		return conn.Config().ConnString() == url(), nil
	}
}

// Rotated records the leader's new fingerprint, and has it load some endpoints again.
// names is called under the checkpoint's lock, when no other revision is being loaded.
func (l *Ledger) Rotated(ctx context.Context, settings string, names func() []string) error {
	return l.change(ctx, "record the rotation of secrets", func(ctx context.Context, c *Change) error {
		if _, err := c.Exec(ctx, l.sql(`UPDATE {schema}.leadership SET settings = $1`), settings); err != nil {
			return err
		}
		return c.touch(ctx, names()...)
	})
}

// ReserveLead makes the leader its own successor for a moment, unless another relay has asked to be.
func (l *Ledger) ReserveLead(ctx context.Context, relay string) error {
	return l.exec(ctx, "reserve the lead", `UPDATE {schema}.leadership SET successor = $1, successor_at = now()
		WHERE leader = $1 AND (successor = '' OR successor_at < now() - interval '3 seconds')`, relay)
}
