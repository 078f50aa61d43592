package source

import (
	"context"
	"slices"
)

// Snapshot tells which transactions queries can see.
type Snapshot struct {
	next    int64
	running []int64
}

// TakeSnapshot reads the current snapshot.
func TakeSnapshot(ctx context.Context, db DB) (s Snapshot, err error) {
	err = db.QueryRow(ctx, `SELECT txid_snapshot_xmax(s), ARRAY(SELECT txid_snapshot_xip(s)) FROM txid_current_snapshot() s`).
		Scan(&s.next, &s.running)
	return s, err
}

// Sees reports whether a committed top-level transaction is visible. Under
// synchronous replication it is not until the standby has it.
func (s Snapshot) Sees(xid uint32) bool {
	full := s.next + int64(int32(xid-uint32(s.next))) // within 2^31 of next, as every live id is
	return s.next != 0 && full < s.next && !slices.Contains(s.running, full)
}

// NewXID uses up a transaction id. Every transaction that has written so far has a lower one.
func NewXID(ctx context.Context, db DB) (xid int64, err error) {
	err = db.QueryRow(ctx, `SELECT txid_current()`).Scan(&xid)
	return xid, err
}
