package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Status is the state of a schema's relays and their work.
type Status struct {
	Leader  *Leader  `json:"leader"`  // nil: no relay leads
	Waiting *Waiting `json:"waiting"` // nil: none has reported a reason to wait
	Healing bool     `json:"healing"`

	Slot string `json:"slot"` // empty before the first start
	// SlotState is pg_replication_slots.wal_status, or "missing".
	SlotState    string `json:"slot_state"`
	LagBytes     *int64 `json:"lag_bytes"`
	WALHeldBytes *int64 `json:"wal_held_bytes"`
	// SafeWALBytes is how much more may be written before the slot is lost; nil if there is no limit.
	SafeWALBytes *int64 `json:"safe_wal_bytes"`

	Pending     int64      `json:"pending"`
	Dead        int64      `json:"dead"`
	OldestDueAt *time.Time `json:"oldest_due_at"`

	// Unrouted counts the events so far that matched no endpoint.
	Unrouted  int64          `json:"unrouted"`
	Endpoints EndpointCounts `json:"endpoints"`

	// PossibleGaps are the latest heals, newest first.
	PossibleGaps []Heal `json:"possible_gaps"`
}

// Leader is the relay that holds the lock.
type Leader struct {
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
}

// Waiting is a relay's report of why it can't go on.
type Waiting struct {
	Relay  string     `json:"relay"`
	Reason string     `json:"reason"`
	Since  *time.Time `json:"since"`
}

// Heal is one recovery from the table.
type Heal struct {
	Reason     string     `json:"reason"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`
	Recovered  *int64     `json:"recovered"`
}

// Status reads the status. It needs no running relay.
func (s *Store) Status(ctx context.Context) (Status, error) {
	// Not the view's lag_bytes, which reads every version of the checkpoint.
	return s.status(ctx, countingScan, `(SELECT pending, dead, oldest_due_at FROM {schema}.status) exact`)
}

// countingScan lets a count read a whole table, which beats an index wherever vacuum is behind. One backend is enough.
const countingScan = `SET LOCAL enable_seqscan = on; SET LOCAL max_parallel_workers_per_gather = 0`

// status takes pending, dead and oldest_due_at from figures, after changing the planner's settings.
func (s *Store) status(ctx context.Context, settings, figures string) (st Status, err error) {
	err = s.tx(ctx, "read the status", func(ctx context.Context, tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, settings); err != nil {
			return err
		}
		var held bool
		var leader Leader
		var waiting Waiting
		err := tx.QueryRow(ctx, s.sql(`
			SELECT EXISTS (`+lockHolder+`), leader, coalesce(leader_since, now()), waiter, waiting, waiting_since, healing,
				slot, CASE WHEN slot_name IS NULL THEN 'missing' ELSE coalesce(wal_status, 'lost') END,
				lag_bytes, (lag_bytes + (confirmed_flush_lsn - restart_lsn))::bigint, safe_wal_size, pending, dead, oldest_due_at, unrouted
			FROM `+figures+`, {schema}.leadership, `+checkpointAndSlot+`, LATERAL (
				SELECT CASE WHEN slot_name IS NOT NULL THEN greatest(0, written - confirmed_flush_lsn)::bigint END
				FROM (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) w (written)) l (lag_bytes)`), s.LeaderLock()).
			Scan(&held, &leader.Name, &leader.Since, &waiting.Relay, &waiting.Reason, &waiting.Since, &st.Healing,
				&st.Slot, &st.SlotState, &st.LagBytes, &st.WALHeldBytes, &st.SafeWALBytes, &st.Pending, &st.Dead, &st.OldestDueAt, &st.Unrouted)
		if err != nil {
			return err
		}
		if held {
			st.Leader = &leader
		}
		if waiting.Reason != "" {
			st.Waiting = &waiting
		}
		if st.Endpoints, err = s.countEndpoints(ctx, tx); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, s.sql(`SELECT reason, started_at, finished_at, recovered FROM {schema}.heals ORDER BY started_at DESC LIMIT 20`))
		st.PossibleGaps, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Heal])
		return err
	})
	return st, err
}
