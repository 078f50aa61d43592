package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// Uninstall removes the slot and the publication, even after the schema has
// gone. It leaves the tables, so a relay that runs again heals from them.
func (a *Admin) Uninstall(ctx context.Context) error {
	if err := a.store.Ping(ctx); err != nil {
		return err
	}
	server, err := source.Inspect(ctx, a.store.Pool())
	if err != nil {
		return err
	}
	drop := "DROP PUBLICATION IF EXISTS " + pgx.Identifier{source.PublicationName(a.target.Schema)}.Sanitize()
	return a.store.Alter(ctx, func(tx pgx.Tx) error {
		var locked bool
		if err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", a.store.LeaderLock()).Scan(&locked); err != nil {
			return err
		}
		if !locked {
			return errors.New("a relay is running, and would make the slot again: stop every relay first")
		}
		// The slot first, as it is what can hurt, and its removal outlasts a rollback.
		slot := source.SlotName(a.target.Schema, server.DatabaseOID)
		if _, err := tx.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", slot); err != nil {
			return fmt.Errorf("drop slot %s: %w: run this as the relay's role, with nothing reading the slot", slot, err)
		}
		if _, err := tx.Exec(ctx, drop); err != nil {
			return fmt.Errorf("the slot is gone, but the publication is not: %w: have its owner run: %s", err, drop)
		}
		return nil
	})
}
