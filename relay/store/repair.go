package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A repair holds the checkpoint's lock for about this much at a time.
const (
	ChunkRows  = 1000
	ChunkBytes = 4 << 20
	// deleteBytes is larger, as Postgres need not read or log what it deletes.
	deleteBytes = 64 << 20
)

// ErrNoEndpoint means that the endpoint does not exist, or that its name is now another's.
var ErrNoEndpoint = errors.New("no such endpoint")

// ErrStateChanged means that an endpoint was disabled or resumed while it was being repaired.
var ErrStateChanged = errors.New("the endpoint's state has changed")

// Repair is one command's work on one endpoint's deliveries.
type Repair struct {
	Endpoint
	// DisabledAt and MissedXID are set from when it is disabled until it has caught up.
	DisabledAt *time.Time
	MissedXID  int64
	// Began is when all of its rows are due. With one time, the leader takes
	// them by parcel, and its cursor can't pass over one chunk and find the next.
	Began time.Time

	store  *Store
	serial int64 // later parcels are not its concern, so that it ends
	woke   bool  // it has woken the leader
}

// Repair looks the endpoint up.
func (s *Store) Repair(ctx context.Context, name string) (*Repair, error) {
	r := &Repair{store: s}
	return r, s.tx(ctx, "read the endpoint", func(ctx context.Context, tx pgx.Tx) error {
		found, err := s.selectEndpoints(ctx, tx, `WHERE name = $1`, name)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return ErrNoEndpoint
		}
		r.Endpoint = found[0]
		return r.reread(ctx, tx, `disabled_at, coalesce(missed_xid, 0), now(), (SELECT serial FROM {schema}.checkpoint)`,
			&r.DisabledAt, &r.MissedXID, &r.Began, &r.serial)
	})
}

func (r *Repair) reread(ctx context.Context, tx pgx.Tx, columns string, into ...any) error {
	err := tx.QueryRow(ctx, r.store.sql(`SELECT `+columns+` FROM {schema}.endpoints WHERE name = $1 AND id = $2`), r.Name, r.ID).Scan(into...)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNoEndpoint
	}
	return err
}

// What a change may require of the endpoint's row.
const (
	anyState    = `true`
	notDisabled = `disabled_at IS NULL`
	wasDisabled = `disabled_at IS NOT NULL`
	catchingUp  = `disabled_at IS NOT NULL AND state = 'paused' AND reason = '` + ReasonCatchingUp + `'` // any other pause ends it
)

// change runs fn as one Change, if the endpoint is still there and meets the condition.
func (r *Repair) change(ctx context.Context, doing, condition string, fn func(context.Context, *Change) error) error {
	return r.store.change(ctx, doing, func(ctx context.Context, c *Change) error {
		var met bool
		if err := r.reread(ctx, c.Tx, condition, &met); err != nil {
			return err
		}
		if !met {
			return ErrStateChanged
		}
		return fn(ctx, c)
	})
}

// Scope is some of an endpoint's deliveries. The zero value is all of them.
type Scope struct {
	Dead    bool
	EventID string
}

// scoped selects the scope's rows as d, given the endpoint as $1 and the event's id as $2.
func (s Scope) scoped() string {
	where := `FROM {schema}.deliveries d WHERE endpoint = $1 AND $2 = ''`
	if s.EventID != "" {
		// OFFSET 0 holds the planner to the index by event.
		where = `FROM (SELECT * FROM {schema}.deliveries WHERE event_id = $2 OFFSET 0) d WHERE endpoint = $1`
	}
	if s.Dead {
		where += ` AND state = 'dead'`
	}
	return where
}

// counts are the columns of its pending and its dead rows, counted in three parts, each of which has an index.
func (s Scope) counts() string {
	count := func(where string) string { return `(SELECT count(*) ` + s.scoped() + ` AND ` + where + `)` }
	return count(`state = 'pending' AND NOT blocked`) + ` + ` + count(`seq IS NOT NULL AND blocked`) + `, ` + count(`state = 'dead'`)
}

// Count counts a scope's deliveries by their state.
func (r *Repair) Count(ctx context.Context, s Scope) (pending, dead int64, err error) {
	return r.store.CountDeliveries(ctx, r.Name, s)
}

// CountDeliveries counts some of an endpoint's deliveries by their state.
func (s *Store) CountDeliveries(ctx context.Context, name string, scope Scope) (pending, dead int64, err error) {
	err = s.tx(ctx, "count the deliveries", func(ctx context.Context, tx pgx.Tx) error {
		// Where vacuum is behind, a bitmap visits each page of a large backlog only once.
		if _, err := tx.Exec(ctx, `SET LOCAL enable_bitmapscan = on`); err != nil {
			return err
		}
		return tx.QueryRow(ctx, s.sql(`SELECT `+scope.counts()), name, scope.EventID).Scan(&pending, &dead)
	})
	return pending, dead, err
}
