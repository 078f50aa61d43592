package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// moveHere makes c describe the database it was read from.
func (s *Store) moveHere(ctx context.Context, tx pgx.Tx, c *Checkpoint, environment string) (err error) {
	c.Environment = c.Here.Environment
	if c.Identity != c.Here {
		c.Slot = "" // whatever slot is here knows nothing of these tables
	}
	if !c.SameXIDs || c.LedgerOID != c.Here.LedgerOID {
		var xid int64
		if err := tx.QueryRow(ctx, `SELECT txid_current()`).Scan(&xid); err != nil {
			return err
		}
		c.Own, c.Adopted = Marks{}, c.Adopted.Renumbered(xid)
		err = s.forgetXIDs(ctx, tx)
	}
	c.Identity, c.Environment = c.Here, environment
	return err
}

// ClaimResume adopts a copy with its unfinished work. The next leader heals from the table.
func (s *Store) ClaimResume(ctx context.Context, environment string) error {
	return s.tx(ctx, "claim the database", func(ctx context.Context, tx pgx.Tx) error {
		c, err := s.fence(ctx, tx)
		if err != nil {
			return err
		}
		if err := s.moveHere(ctx, tx, &c, environment); err != nil {
			return err
		}
		if err := s.startHeal(ctx, tx, &c, "a copy of the database was claimed"); err != nil {
			return err
		}
		return s.forgetWaiting(ctx, tx)
	})
}

// ClaimFresh adopts a copy without its work: unfinished deliveries are dropped,
// stored endpoints are paused, and rows written so far will never be sent.
func (s *Store) ClaimFresh(ctx context.Context, environment string) (dropped int64, err error) {
	// Not under the usual timeout, as there may be millions of rows.
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginUntimed}, func(tx pgx.Tx) error {
		c, err := s.fence(ctx, tx)
		if err != nil {
			return err
		}
		var xid int64
		err = tx.QueryRow(ctx, s.sql(`
			WITH deliveries AS (DELETE FROM {schema}.deliveries RETURNING 1),
				parcels AS (DELETE FROM {schema}.parcels),
				heals AS (DELETE FROM {schema}.heals),
				jobs AS (DELETE FROM {schema}.jobs),
				endpoints AS (UPDATE {schema}.endpoints SET state = 'paused', reason = 'the database was claimed as a copy'
					WHERE (state = 'active' OR reason = $2) AND name <> $1)
			SELECT count(*), txid_current() FROM deliveries`), endpoint.DefaultName, ReasonPortal).Scan(&dropped, &xid)
		if err != nil {
			return err
		}
		if err := s.moveHere(ctx, tx, &c, environment); err != nil {
			return err
		}
		c.Slot, c.Own, c.Adopted = "", StartingAt(xid), StartingAt(xid)
		if err := s.startHeal(ctx, tx, &c, ""); err != nil {
			return err
		}
		return s.forgetWaiting(ctx, tx)
	})
	return dropped, s.explain("claim the database", err)
}

func (s *Store) forgetWaiting(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, s.sql(`UPDATE {schema}.leadership SET waiting = ''`))
	return err
}

// forgetXIDs is for a restore, which has renumbered the transactions.
func (s *Store) forgetXIDs(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, s.sql(`
		WITH erasures AS (DELETE FROM {schema}.erasures)
		UPDATE {schema}.endpoints SET since_xid = CASE WHEN since_xid = 0 THEN 0 END, missed_xid = CASE WHEN missed_xid IS NOT NULL THEN 0 END`))
	return err
}
