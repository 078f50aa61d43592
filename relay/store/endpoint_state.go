package store

import (
	"context"
)

// SetEndpointState pauses or activates the endpoint with this id, and returns its state, which
// is empty if it is gone. One that is disabled stays so: only catching up may end that.
func (s *Store) SetEndpointState(ctx context.Context, name string, id int64, to State, reason string) (state State, err error) {
	err = s.change(ctx, "change the endpoint's state", func(ctx context.Context, c *Change) error {
		err := c.QueryRow(ctx, s.sql(`SELECT coalesce(min(state), '') FROM {schema}.endpoints WHERE name = $1 AND id = $2`), name, id).Scan(&state)
		if err != nil || state == "" || state == Disabled {
			return err
		}
		state = to
		_, err = c.Exec(ctx, s.sql(`UPDATE {schema}.endpoints SET state = $2, reason = $3, revision = $4 WHERE name = $1`), name, to, reason, c.revise())
		return err
	})
	return state, err
}

// RemoveEndpointChunk deletes some of an endpoint's deliveries. With the last of
// them it deletes the row, so that a later endpoint of that name inherits none.
func (s *Store) RemoveEndpointChunk(ctx context.Context, name string, id int64) (deleted int, gone bool, err error) {
	err = s.change(ctx, "remove the endpoint", func(ctx context.Context, c *Change) error {
		// Another command may have removed it, and a third added one of that name.
		err := c.QueryRow(ctx, s.sql(`SELECT NOT EXISTS (SELECT FROM {schema}.endpoints WHERE name = $1 AND id = $2)`), name, id).Scan(&gone)
		if err != nil || gone {
			return err
		}
		if deleted, err = c.dropDeliveries(ctx, name, ChunkRows); err != nil || deleted == ChunkRows {
			return err
		}
		gone = true
		c.revise()
		_, err = c.Exec(ctx, s.sql(`DELETE FROM {schema}.endpoints WHERE name = $1`), name)
		return err
	})
	return deleted, gone, err
}
