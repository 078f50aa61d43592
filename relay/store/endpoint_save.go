package store

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Shown is the settings column: what anyone who reads the table may see.
type Shown struct {
	endpoint.Settings
	PreviousUntil time.Time `json:"previous_until,omitzero"`
}

// Draft is a stored endpoint's row, ready to be written.
type Draft struct {
	Name, Tenant string
	Shown        Shown
	Ordered      bool
	Sealed       []byte
	// Replaces is the Sealed that the draft was made from, or nil for a new endpoint.
	Replaces []byte
	// PausedFor makes a new endpoint start paused, for this reason.
	PausedFor string
}

// ErrStale means that an endpoint was added, changed or removed since its draft was made.
var ErrStale = errors.New("another command is changing the same endpoint: try again")

// SaveEndpoints writes all of the drafts or, with ErrStale, none. They are
// made outside the lock, since compiling and sealing a thousand takes a while.
func (s *Store) SaveEndpoints(ctx context.Context, drafts []Draft) error {
	return s.change(ctx, "save the endpoints", func(ctx context.Context, c *Change) error { return c.saveEndpoints(ctx, drafts) })
}

func (c *Change) saveEndpoints(ctx context.Context, drafts []Draft) error {
	var names, tenants, urls, dialects, types, filters, reasons []string
	var shown []Shown
	var ordered []bool
	var sealed, replaces [][]byte
	for _, d := range drafts {
		names, tenants, reasons = append(names, d.Name), append(tenants, d.Tenant), append(reasons, d.PausedFor)
		urls, dialects = append(urls, d.Shown.URL), append(dialects, d.Shown.Dialect)
		types, filters = append(types, d.Shown.Types), append(filters, d.Shown.Filter)
		shown, ordered = append(shown, d.Shown), append(ordered, d.Ordered)
		sealed, replaces = append(sealed, d.Sealed), append(replaces, d.Replaces)
	}
	var saved int
	err := c.QueryRow(ctx, c.sql(`
		WITH d AS (
			SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::jsonb[],
				$10::boolean[], $11::bytea[], $12::bytea[]) AS d (name, tenant, reason, url, dialect, types, filter, settings, ordered, sealed, replaces)
		), added AS (
			INSERT INTO {schema}.endpoints (name, revision, tenant, state, reason, url, dialect, types, filter, settings, ordered, sealed, since_xid)
			SELECT name, $1, nullif(tenant, ''), CASE WHEN reason = '' THEN 'active' ELSE 'paused' END, reason,
				url, dialect, types, filter, settings, ordered, sealed, `+uncommittedXID+`
			FROM d WHERE replaces IS NULL ON CONFLICT DO NOTHING RETURNING 1
		), updated AS (
			UPDATE {schema}.endpoints e SET revision = $1, url = d.url, dialect = d.dialect, types = d.types, filter = d.filter,
				settings = d.settings, ordered = d.ordered, sealed = d.sealed
			FROM d WHERE e.name = d.name AND e.sealed = d.replaces RETURNING 1)
		SELECT (SELECT count(*) FROM added) + (SELECT count(*) FROM updated)`),
		c.revise(), names, tenants, reasons, urls, dialects, types, filters, shown, ordered, sealed, replaces).Scan(&saved)
	if err == nil && saved != len(drafts) {
		return ErrStale
	}
	return err
}
