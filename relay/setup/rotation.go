package setup

import (
	"context"
	"fmt"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// CheckMove fails unless next's URLs can take the place of t's.
func (t Target) CheckMove(ctx context.Context, next Target) error {
	return next.withStore(ctx, func(ctx context.Context, st *store.Store) error {
		conn, err := next.Connect(ctx)
		if err == nil {
			conn.Close()
		} else if !source.Crowded(err) { // the leader will leave a place
			return err
		}
		// Before the first start has succeeded, no database has the outbox.
		if err := next.checkOutbox(ctx, st); err != nil && t.withStore(ctx, t.checkOutbox) == nil {
			return fmt.Errorf("the new URL does not lead to this relay's outbox: correct its host and database (%w)", err)
		}
		return nil
	})
}

func (t Target) checkOutbox(ctx context.Context, st *store.Store) error {
	if err := st.RequireLatest(ctx); err != nil {
		return err
	}
	cp, err := st.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return cp.CopyError(t.Environment)
}

// CheckKeys fails if next's keys leave an endpoint shut that t's open.
func (t Target) CheckKeys(ctx context.Context, next Target) error {
	return next.withStore(ctx, func(ctx context.Context, st *store.Store) error {
		if version, err := st.Version(ctx); err != nil || version == 0 {
			return err
		}
		rows, err := st.AllEndpoints(ctx)
		for _, row := range rows {
			if _, _, shut := next.Keys.Open(row.Name, row.Tenant, row.Sealed); shut == nil {
				continue
			} else if _, _, err := t.Keys.Open(row.Name, row.Tenant, row.Sealed); err == nil {
				return fmt.Errorf("endpoint %s: %w", row.Name, shut)
			}
		}
		return err
	})
}

func (t Target) withStore(ctx context.Context, fn func(context.Context, *store.Store) error) error {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	st, err := store.Open(t.DatabaseURL, t.Schema, "outbox-relay", 1)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := st.Ping(ctx); err != nil {
		return err
	}
	return fn(ctx, st)
}
