package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Routed is a row of an outbox table that an endpoint's route takes.
type Routed struct {
	Event  *event.Event
	Writer int64  // its transaction
	Failed string // why the filter could not judge it, or empty
}

// Tally counts what became of candidates.
type Tally struct {
	Queued  int64 `json:"queued"`          // they have a new delivery
	Revived int64 `json:"revived"`         // their dead one is pending again
	Pending int64 `json:"already_pending"` // theirs was left alone
	Dead    int64 `json:"dead"`            // the row or the filter is at fault
	Erased  int64 `json:"erased"`
}

// record is what is known of a candidate at the endpoint.
type record struct {
	Attempts   int
	Finished   bool    // it was delivered or discarded
	Pending    bool    // it has such a row
	Dead, Tail []int64 // the parcels of its dead rows, and of those that the leader gave a place
	erased     bool
}

func (r *Repair) records(ctx context.Context, tx pgx.Tx, candidates []Routed) ([]record, error) {
	ids, oldest := make([]string, len(candidates)), candidates[0].Writer
	for i, c := range candidates {
		ids[i], oldest = c.Event.ID, min(oldest, c.Writer)
	}
	// OFFSET 0 keeps the planner from reading all of the endpoint's rows for each event.
	rows, _ := tx.Query(ctx, r.store.sql(`
		SELECT coalesce(greatest(a.attempts, d.attempts), 0),
			a.delivered IS TRUE OR EXISTS (SELECT FROM {schema}.discards WHERE event_id = u.id AND endpoint = $1 OFFSET 0),
			d.pending IS TRUE, d.dead, d.tail
		FROM unnest($2::text[]) WITH ORDINALITY AS u (id, n),
			LATERAL (SELECT max(attempt) AS attempts, bool_or(status_code BETWEEN 200 AND 299) AS delivered
				FROM (SELECT * FROM {schema}.attempts WHERE event_id = u.id OFFSET 0) rows WHERE endpoint = $1 AND started_at >= $3) a,
			LATERAL (SELECT max(attempts) AS attempts, bool_or(state = 'pending') AS pending,
					array_agg(parcel) FILTER (WHERE state = 'dead') AS dead, array_agg(parcel) FILTER (WHERE seq > 0) AS tail
				FROM (SELECT * FROM {schema}.deliveries WHERE event_id = u.id OFFSET 0) rows WHERE endpoint = $1) d
		ORDER BY n`), r.Name, ids, r.CreatedAt)
	records, err := pgx.CollectRows(rows, pgx.RowToStructByPos[record])
	if err != nil {
		return nil, err
	}
	// An adopted table keeps erased rows, and a long read may still see the relay's own.
	erasedBelow, err := r.store.erasedBelow(ctx, tx, oldest)
	if err != nil || len(erasedBelow) == 0 {
		return records, err
	}
	for i, c := range candidates {
		digests := Digests(c.Event)
		records[i].erased = slices.ContainsFunc(digests[:], func(d Digest) bool { return c.Writer < erasedBelow[d] })
	}
	return records, nil
}

// delivery is a candidate's new row, still without a parcel.
func (r *Repair) delivery(c Routed, known record) Delivery {
	d := Delivery{Event: c.Event, Endpoint: r.Name, Attempts: known.Attempts, NextAttempt: r.Began}
	switch {
	case c.Event.Problem != "":
		d.Dead, d.LastError = true, c.Event.Problem
	case c.Failed != "":
		d.Dead, d.LastError, d.LastCause = true, c.Failed, CauseFilter
	case c.Event.DeliverAt.After(r.Began):
		d.NextAttempt = c.Event.DeliverAt
	}
	return d
}

// Replay gives each candidate a delivery, unless it has a pending one. A dead
// one is replaced, so that the order of the parcels is that of the candidates.
func (r *Repair) Replay(ctx context.Context, candidates []Routed, dryRun bool, tally *Tally) error {
	plan := func(ctx context.Context, tx pgx.Tx) (rows []Delivery, replaced []int64, err error) {
		records, err := r.records(ctx, tx, candidates)
		for i, known := range records {
			d := r.delivery(candidates[i], known)
			switch {
			case known.erased:
				tally.Erased++
				continue
			case known.Pending:
				tally.Pending++
				continue
			case d.Dead:
				tally.Dead++
			case len(known.Dead) > 0:
				tally.Revived++
			default:
				tally.Queued++
			}
			rows, replaced = append(rows, d), append(replaced, known.Dead...)
		}
		return rows, replaced, err
	}
	if dryRun {
		return r.store.tx(ctx, "plan a replay", func(ctx context.Context, tx pgx.Tx) error {
			_, _, err := plan(ctx, tx)
			return err
		})
	}
	return r.change(ctx, "replay events", notDisabled, func(ctx context.Context, c *Change) error {
		rows, replaced, err := plan(ctx, c.Tx)
		if err != nil {
			return err
		}
		if err := c.deleteOf(ctx, r.Name, replaced); err != nil {
			return err
		}
		ids := make([]string, len(rows))
		for i := range rows {
			ids[i] = rows[i].Event.ID
		}
		if _, err := c.Exec(ctx, c.sql(`DELETE FROM {schema}.discards WHERE event_id = `+anyID+` AND endpoint = $2`), ids, r.Name); err != nil {
			return err
		}
		// It finds later chunks as it goes, or by its poll. Each waking has it look from the first
		// row again, past all that it has sent, since the replay's snapshot keeps those visible.
		if len(rows) > 0 && !r.woke {
			c.wakeLeader()
			r.woke = true
		}
		return c.addRows(ctx, rows)
	})
}

// addRows stores deliveries, each with a new parcel.
func (c *Change) addRows(ctx context.Context, rows []Delivery) error {
	for i := range rows {
		rows[i].Parcel = c.nextSerial()
	}
	(&Batch{Parked: rows}).fitEncoding(c.Tx)
	return c.insertDeliveries(ctx, c.Tx, rows)
}
