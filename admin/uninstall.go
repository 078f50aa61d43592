package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// Removal names what Uninstall removed. A name is empty if there was no such thing.
type Removal struct {
	Slot        string `json:"slot"`
	Publication string `json:"publication"`
}

// Uninstall removes the slot and the publication, even after the schema has
// gone. It leaves the tables, so a relay that runs again heals from them.
func (a *Admin) Uninstall(ctx context.Context) (removed Removal, err error) {
	if err := a.store.Ping(ctx); err != nil {
		return removed, err
	}
	server, err := source.Inspect(ctx, a.store.Pool())
	if err != nil {
		return removed, err
	}
	err = a.store.Alter(ctx, func(tx pgx.Tx) error {
		var locked bool
		if err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", a.store.LeaderLock()).Scan(&locked); err != nil {
			return err
		}
		if !locked {
			return errors.New("a relay is running, and would make the slot again: stop every relay first")
		}
		// The slot first, as it is what can hurt, and its removal outlasts a rollback.
		if removed.Slot, err = dropSlot(ctx, tx, source.SlotName(a.target.Schema, server.DatabaseOID)); err != nil {
			return err
		}
		removed.Publication, err = dropPublication(ctx, tx, source.PublicationName(a.target.Schema))
		return err
	})
	return removed, err
}

func dropSlot(ctx context.Context, tx pgx.Tx, name string) (dropped string, err error) {
	tag, err := tx.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()", name)
	if err != nil {
		return "", fmt.Errorf("drop slot %s: %w: do this as the relay's role, with nothing reading the slot", name, err)
	}
	if tag.RowsAffected() == 0 {
		return "", nil
	}
	return name, nil
}

func dropPublication(ctx context.Context, tx pgx.Tx, name string) (dropped string, err error) {
	var exists bool
	if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)", name).Scan(&exists); err != nil || !exists {
		return "", err
	}
	drop := "DROP PUBLICATION " + pgx.Identifier{name}.Sanitize() + ";"
	if _, err := tx.Exec(ctx, drop); err != nil {
		return "", fmt.Errorf("the slot is gone, but the publication is not: %w: have its owner run: %s", err, drop)
	}
	return name, nil
}
