package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

func (r *run) crashPostgres(ctx context.Context) error { return r.bounce(ctx, pgtemp.Immediate) }

func (r *run) restartPostgres(ctx context.Context) error { return r.bounce(ctx, pgtemp.Fast) }

func (r *run) bounce(ctx context.Context, mode pgtemp.Mode) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := r.db.server.Stop(ctx, mode); err != nil {
		return err
	}
	return r.db.server.Restart(ctx)
}

// dropSlot races the relay, which takes its slot back soon after it is thrown off.
func (r *run) dropSlot(ctx context.Context) error {
	return r.await(ctx, "the slot to be dropped", func() (int64, error) {
		left, err := queryValue[int64](ctx, r.db.server, `
			WITH freed AS MATERIALIZED (SELECT slot_name, pg_terminate_backend(active_pid), pg_sleep(0.02)`+fromSlot+`)
			SELECT 1 - count(pg_drop_replication_slot(slot_name)) FROM freed`)
		const inUse, missing = "55006", "42704"
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && (pgErr.Code == inUse || pgErr.Code == missing) {
			return 1, nil
		}
		return left, err
	})
}

// invalidateSlot has Postgres remove WAL that the slot still needs.
func (r *run) invalidateSlot(ctx context.Context) error {
	server := r.db.server
	if err := execute(ctx, server, `ALTER SYSTEM SET max_slot_wal_keep_size = 0`, `SELECT pg_reload_conf()`); err != nil {
		return err
	}
	err := r.await(ctx, "the slot to be invalidated", func() (int64, error) {
		if err := execute(ctx, server, `SELECT pg_switch_wal()`, `CHECKPOINT`); err != nil {
			return 0, err
		}
		// The relay may have replaced the slot already.
		return queryValue[int64](ctx, server, `SELECT (NOT (EXISTS (SELECT`+fromSlot+` AND wal_status = 'lost')
			OR EXISTS (SELECT FROM outbox.heals WHERE started_at > $1)))::int`, r.current().Start)
	})
	if err != nil {
		return err
	}
	return execute(ctx, server, `ALTER SYSTEM RESET max_slot_wal_keep_size`, `SELECT pg_reload_conf()`)
}

func (r *run) dropPublication(ctx context.Context) error {
	if err := r.awaitZero(ctx, r.db.server, "a publication to drop", `SELECT 1 - count(*) FROM pg_publication`); err != nil {
		return err
	}
	return execute(ctx, r.db.server, `DO $$ BEGIN EXECUTE format('DROP PUBLICATION %I', (SELECT pubname FROM pg_publication)); END $$`)
}

// failOver promotes an asynchronous standby that lacks the primary's last moments.
func (r *run) failOver(ctx context.Context) error {
	old := r.db.server
	// Keeps the WAL that the standby needs. It goes with the old primary.
	if err := execute(ctx, old, `SELECT pg_create_physical_replication_slot('standby', true)`); err != nil {
		return err
	}
	standby, err := old.Standby(ctx, pgtemp.Options{})
	if err != nil {
		return err
	}
	if err := r.promote(ctx, standby); err != nil {
		_ = standby.Close()
		return err
	}
	r.db.switchTo(standby)
	defer old.Close()

	// The old primary, now out of everyone's reach, tells exactly what was erased.
	erasedAt := time.Now()
	if err := old.Restart(ctx); err != nil {
		return err
	}
	erased, err := readErased(ctx, old, standby)
	if err != nil {
		return err
	}
	for _, e := range erased {
		e.ErasedAt = erasedAt
		r.history.Events = append(r.history.Events, e)
	}
	r.writers.committed.Add(-int64(len(erased)))
	heals, err := readHeals(ctx, old)
	r.history.Heals = append(r.history.Heals, heals...)
	return err
}

func (r *run) promote(ctx context.Context, standby *pgtemp.Server) error {
	// Twice, since the primary moves on while the standby catches up.
	for range 2 {
		r.current().Start = time.Now() // all before this is safe
		if err := r.awaitPosition(ctx, standby, "the standby to catch up", `pg_last_wal_replay_lsn()`); err != nil {
			return err
		}
	}
	if err := execute(ctx, standby, `ALTER SYSTEM SET primary_conninfo = ''`, `SELECT pg_reload_conf()`); err != nil {
		return err
	}
	if err := sleep(ctx, upTo(r.random, time.Second)); err != nil {
		return err
	}
	if err := r.db.server.Stop(ctx, pgtemp.Immediate); err != nil {
		return err
	}
	return standby.Promote(ctx)
}
