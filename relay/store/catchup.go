package store

import (
	"context"
	"math"
)

// While an endpoint catches up it is paused, and the leader collects its new
// events without holding any row. So older events can be given their places
// here, which are moved this far back: ahead of any that the leader gives.
const ahead = 1 << 48

// Collect turns the disabled endpoint into a paused one, which gets the commits from now on.
func (r *Repair) Collect(ctx context.Context) error {
	return r.change(ctx, "start to catch up", wasDisabled, func(ctx context.Context, c *Change) error {
		_, err := c.Exec(ctx, c.sql(`UPDATE {schema}.endpoints SET state = 'paused', reason = $2, since_lsn = DEFAULT, revision = $3
			WHERE name = $1 AND state = 'disabled'`), r.Name, ReasonCatchingUp, c.revise())
		return err
	})
}

// Activate ends a catch-up. With skip, the endpoint is instead to get nothing that was committed so far.
func (r *Repair) Activate(ctx context.Context, skip bool) error {
	condition, since := catchingUp, ""
	if skip {
		condition, since = wasDisabled, `, since_lsn = DEFAULT, since_xid = `+uncommittedXID
	}
	return r.change(ctx, "resume the endpoint", condition, func(ctx context.Context, c *Change) error {
		_, err := c.Exec(ctx, c.sql(`UPDATE {schema}.endpoints SET state = 'active', reason = '', disabled_at = NULL, missed_xid = NULL, revision = $2`+
			since+` WHERE name = $1`), r.Name, c.revise())
		return err
	})
}

// Restore revives, in their old order, the deliveries that died when the endpoint was disabled, and calls done with the number in each chunk.
func (r *Repair) Restore(ctx context.Context, done func(n int64)) error {
	for after := int64(0); ; {
		parcels, err := column[int64](ctx, r.store, "find the dead deliveries", `SELECT parcel FROM {schema}.deliveries
			WHERE endpoint = $1 AND state = 'dead' AND parcel > $2 AND last_cause = 'disabled' AND dead_since + '0' >= $3 ORDER BY parcel LIMIT $4`,
			r.Name, after, r.DisabledAt, ChunkRows)
		if err != nil || len(parcels) == 0 {
			return err
		}
		after = parcels[len(parcels)-1]
		var revived int64
		err = r.change(ctx, "revive deliveries", catchingUp, func(ctx context.Context, c *Change) error {
			var keys, seqs []int64
			err := c.QueryRow(ctx, c.sql(`SELECT array_agg(key_hash), array_agg(last_seq - $3) FROM {schema}.deliveries
				WHERE ctid = ANY (ARRAY(SELECT found.ctid `+stillDead+`)) AND last_seq IS NOT NULL`), r.Name, parcels, ahead).Scan(&keys, &seqs)
			if err != nil {
				return err
			}
			return r.reorder(ctx, c, keys, seqs, func() error {
				tag, err := c.Exec(ctx, c.sql(`UPDATE {schema}.deliveries d SET seq = last_seq - $4, blocked = last_seq IS NOT NULL, `+pendingAgain+`
					WHERE ctid = ANY (ARRAY(SELECT found.ctid `+stillDead+`))`), r.Name, parcels, r.Began, ahead)
				revived = tag.RowsAffected()
				return err
			})
		})
		if err != nil {
			return err
		}
		done(revived)
	}
}

// AddMissed gives a delivery to each candidate of which there is no record.
// One that the leader has collected moves up too, or a later one could pass it.
func (r *Repair) AddMissed(ctx context.Context, candidates []Routed, tally *Tally) error {
	return r.change(ctx, "add the missed events", catchingUp, func(ctx context.Context, c *Change) error {
		records, err := r.records(ctx, c.Tx, candidates)
		if err != nil {
			return err
		}
		var rows []Delivery
		var moved, keys, seqs []int64
		for i, known := range records {
			d := r.delivery(candidates[i], known)
			switch {
			case known.erased:
				continue
			case len(known.Tail) > 0 && !d.Dead:
				moved = append(moved, known.Tail...)
			case known.Finished || known.Pending || len(known.Dead) > 0:
				continue
			case d.Dead:
				tally.Dead++
			default:
				tally.Queued++
			}
			if r.Ordered && d.Event.Key != "" && !d.Dead && d.NextAttempt.Equal(r.Began) {
				d.Key, d.Seq, d.blocked = HashKey(d.Event.Key), c.nextSerial()-ahead, true
				keys, seqs = append(keys, int64(d.Key)), append(seqs, d.Seq)
			}
			rows = append(rows, d)
		}
		if err := c.deleteOf(ctx, r.Name, moved); err != nil {
			return err
		}
		return r.reorder(ctx, c, keys, seqs, func() error { return c.addRows(ctx, rows) })
	})
}

// reorder lets add put blocked rows at these places of these keys, and then frees whichever is first.
// A head that stays first is not written: each chunk would leave a version of it for all later ones to step over.
func (r *Repair) reorder(ctx context.Context, c *Change, keys, seqs []int64, add func() error) error {
	_, err := c.Exec(ctx, c.sql(`
		UPDATE {schema}.deliveries SET blocked = true WHERE ctid = ANY (ARRAY(
			SELECT head.ctid FROM (SELECT key_hash, min(seq) AS seq FROM unnest($2::bigint[], $3::bigint[]) AS u (key_hash, seq) GROUP BY 1) k, LATERAL (
				SELECT ctid, seq FROM {schema}.deliveries WHERE endpoint = $1 AND key_hash = k.key_hash AND seq IS NOT NULL ORDER BY seq LIMIT 1) head
			WHERE head.seq > k.seq))`), r.Name, keys, seqs)
	if err != nil {
		return err
	}
	if err := add(); err != nil {
		return err
	}
	headless := vacated{}
	for _, key := range keys {
		headless[Queue{r.Name, KeyHash(key)}] = math.MinInt64
	}
	return c.unblockAfter(ctx, c.Tx, headless, r.Began)
}
