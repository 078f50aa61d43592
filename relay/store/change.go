package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Counters are the checkpoint's numbers that both the leader and the commands raise.
type Counters struct{ Serial, Revision int64 }

// Change is a transaction that holds the checkpoint's lock, as every writer of
// deliveries, endpoints and erasures must. The leader can't commit meanwhile,
// so a change has to be short: a thousand rows or so.
type Change struct {
	pgx.Tx
	*Store
	Counters
	revised bool
}

// change runs fn as one Change.
func (s *Store) change(ctx context.Context, doing string, fn func(context.Context, *Change) error) error {
	return s.tx(ctx, doing, func(ctx context.Context, tx pgx.Tx) error {
		var c Counters
		err := tx.QueryRow(ctx, s.sql(`SELECT serial, revision FROM {schema}.checkpoint FOR UPDATE`)).Scan(&c.Serial, &c.Revision)
		if err != nil {
			return err
		}
		return s.runChange(ctx, tx, c, fn)
	})
}

// change is the Store's, for as long as the ledger's leader leads.
func (l *Ledger) change(ctx context.Context, doing string, fn func(context.Context, *Change) error) error {
	return l.write(ctx, doing, func(ctx context.Context, tx pgx.Tx, c Counters) error { return l.runChange(ctx, tx, c, fn) })
}

func (s *Store) runChange(ctx context.Context, tx pgx.Tx, before Counters, fn func(context.Context, *Change) error) error {
	c := &Change{Tx: tx, Store: s, Counters: before}
	if err := fn(ctx, c); err != nil || c.Counters == before {
		return err
	}
	// The message is what lets the leader learn of a revision before it reads any later commit.
	_, err := tx.Exec(ctx, s.sql(`
		WITH raised AS (UPDATE {schema}.checkpoint SET serial = $1, revision = $2, `+keepWrittenBy+`)
		SELECT pg_logical_emit_message(true, $3, $2::bigint::text) WHERE $4`), c.Serial, c.Revision, RevisionPrefix(s.schema), c.revised)
	return err
}

// RevisionPrefix names the logical decoding messages that announce a schema's revisions.
func RevisionPrefix(schema string) string { return "outbox_relay_" + schema }

// nextSerial is a number for a parcel, or for a place in a key's order.
func (c *Change) nextSerial() int64 {
	c.Serial++
	return c.Serial
}

// revise has the leader load what carries the returned revision, before it commits or routes anything more.
func (c *Change) revise() int64 {
	if !c.revised {
		c.Revision++
		c.revised = true
	}
	return c.Revision
}

// wakeLeader has it look for due rows now, and not at its next poll.
func (c *Change) wakeLeader() { c.revise() }

// touch has the leader let go of the rows that it has fetched for these endpoints and not yet sent.
func (c *Change) touch(ctx context.Context, endpoints ...string) error {
	_, err := c.Exec(ctx, c.sql(`UPDATE {schema}.endpoints SET revision = $1 WHERE name = ANY ($2)`), c.revise(), endpoints)
	return err
}

// Revisions is what commands have changed since some revision.
type Revisions struct {
	Revision  int64
	Endpoints []Endpoint
	Erasures  []Erasure
	// Remaining has the id of every endpoint, so that one that is not in it was removed.
	Remaining []int64
}

// Revisions reads everything, as a new leader must.
func (l *Ledger) Revisions(ctx context.Context) (r *Revisions, err error) {
	err = l.write(ctx, "read the endpoints", func(ctx context.Context, tx pgx.Tx, c Counters) error {
		r, err = l.revisions(ctx, tx, -1, c.Revision)
		return err
	})
	return r, err
}

// revisions is nil if there are none after known.
func (s *Store) revisions(ctx context.Context, tx pgx.Tx, known, current int64) (r *Revisions, err error) {
	if known == current {
		return nil, nil
	}
	r = &Revisions{Revision: current}
	if r.Endpoints, err = s.selectEndpoints(ctx, tx, `WHERE revision > $1`, known); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, s.sql(`SELECT digest, lsn::text, xid FROM {schema}.erasures WHERE revision > $1 ORDER BY revision`), known)
	if r.Erasures, err = pgx.CollectRows(rows, scanErasure); err != nil {
		return nil, err
	}
	return r, tx.QueryRow(ctx, s.sql(`SELECT ARRAY(SELECT id FROM {schema}.endpoints)`)).Scan(&r.Remaining)
}
