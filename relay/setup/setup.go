// Package setup has the steps and checks that the relay and the commands both
// take to get from settings to an outbox that can be streamed.
package setup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// ErrNoEndpoint means that events would have nowhere to go.
var ErrNoEndpoint = errors.New("there is no endpoint: set OUTBOX_ENDPOINT_URL and OUTBOX_ENDPOINT_SECRET, which `outbox-relay keygen` makes, " +
	"or run `outbox-relay endpoints add`")

// Target says which outbox to work on, and as whom.
type Target struct {
	DatabaseURL    string
	ReplicationURL string
	Schema         string
	Environment    string
	Adoption       source.Adoption
	// Start is "beginning", "now" or empty: whether a table's existing rows are sent.
	Start string
	// Keys seal and open the stored endpoints.
	Keys endpoint.Keys
	// Sending is what send.NewClient takes, so that a command sends as the relay does.
	Sending send.Options
	// Retention is how long history is kept, and DeadRetention how long dead deliveries are. 0 is forever.
	Retention, DeadRetention time.Duration
}

// Connect opens the target's replication connection.
func (t Target) Connect(ctx context.Context) (*source.Conn, error) {
	cfg, err := store.ParseURL(t.ReplicationURL, source.Application)
	if err != nil {
		return nil, err
	}
	return source.Connect(ctx, &cfg.ConnConfig.Config)
}

// Outbox describes the tables to read: the relay's own, and the one that the
// target or, failing that, the checkpoint says is adopted.
func (t Target) Outbox(ctx context.Context, st *store.Store, cp store.Checkpoint) (source.Outbox, error) {
	return source.Describe(ctx, st.Pool(), t.Schema, t.Adoption.Or(source.Adoption{Table: cp.AdoptedTable, Columns: cp.AdoptedColumns}))
}

// Publish makes sure that the publication streams the outbox's inserts.
func Publish(ctx context.Context, st *store.Store, o source.Outbox) (source.Publication, error) {
	p, err := source.InspectPublication(ctx, st.Pool(), o)
	if err != nil || p.Fault == "" {
		return p, err
	}
	err = st.Alter(ctx, func(tx pgx.Tx) error {
		p, err = source.RepairPublication(ctx, tx, o)
		return err
	})
	return p, err
}

// CheckStart fails if a table that is about to be adopted holds rows and OUTBOX_START does not say what to do with them.
func (t Target) CheckStart(ctx context.Context, st *store.Store, cp store.Checkpoint, o source.Outbox) error {
	if o.Adoption.Table == "" || o.Adoption.Table == cp.AdoptedTable || t.Start != "" {
		return nil
	}
	hasRows, err := o.Tables[0].HasRows(ctx, st.Pool())
	if err == nil && hasRows {
		err = fmt.Errorf("table %s already holds rows: set OUTBOX_START=beginning to send them, or OUTBOX_START=now to send only later ones", o.Adoption.Table)
	}
	return err
}
