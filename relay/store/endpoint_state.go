package store

import (
	"context"
)

// SetEndpointState pauses or activates the endpoint with this id, and reports whether it still exists.
func (s *Store) SetEndpointState(ctx context.Context, name string, id int64, state State, reason string) (found bool, err error) {
	err = s.change(ctx, "change the endpoint's state", func(ctx context.Context, c *Change) error {
		tag, err := c.Exec(ctx, s.sql(`UPDATE {schema}.endpoints SET state = $3, reason = $4, revision = $5 WHERE name = $1 AND id = $2`),
			name, id, state, reason, c.revise())
		found = tag.RowsAffected() > 0
		return err
	})
	return found, err
}
