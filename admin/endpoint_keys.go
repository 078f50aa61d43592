package admin

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// opened is a stored endpoint's definition, as it was read.
type opened struct {
	endpoint.Stored
	sealed []byte
	stale  bool // a key other than the first sealed it
}

func (a *Admin) open(row store.Endpoint) (*opened, error) {
	def, stale, err := a.latest().Keys.Open(row.Name, row.Tenant, row.Sealed)
	switch {
	case len(a.latest().Keys) == 0:
		return nil, errNoKey
	case err != nil:
		return nil, invalid("OUTBOX_ENCRYPTION_KEY", "can't open endpoint %s: %w; failing that, remove the endpoint", row.Name, err)
	}
	if !def.PreviousUntil.IsZero() && time.Now().After(def.PreviousUntil) {
		def.Settings.PreviousSecret, def.PreviousUntil = "", time.Time{}
	}
	return &opened{def, row.Sealed, stale}, nil
}

var errNoKey = &Invalid{"OUTBOX_ENCRYPTION_KEY", errors.New("is not set, and stored endpoints are sealed with it: " +
	"give this command and the relays the same one, which `outbox-relay keygen --encryption-key` makes")}

// checkKeys fails unless the keys open every stored endpoint. Sealing with any
// others would leave endpoints that no one relay can send to. It counts those that the first does not open.
func (a *Admin) checkKeys(ctx context.Context) (stale int, err error) {
	for after := ""; ; {
		rows, err := a.store.StoredEndpoints(ctx, after, endpointChunk)
		if err != nil || len(rows) == 0 {
			return stale, err
		}
		for _, row := range rows {
			def, err := a.open(row)
			if err != nil {
				return 0, err
			}
			if after = row.Name; def.stale {
				stale++
			}
		}
	}
}

// readyToSeal fails unless the schema and the keys are fit for writing endpoints. It may migrate first.
func (a *Admin) readyToSeal(ctx context.Context, migrate bool) error {
	if len(a.latest().Keys) == 0 {
		return errNoKey
	}
	if migrate {
		// The publication is left to the relay, which knows of any adopted table.
		if _, err := a.store.Migrate(ctx); err != nil {
			return err
		}
	}
	if err := a.store.RequireLatest(ctx); err != nil {
		return err
	}
	if a.shared {
		return a.sampleKeys(ctx)
	}
	_, err := a.checkKeys(ctx)
	return err
}

// sampleKeys is checkKeys on one endpoint. It finds a replica with the wrong key, at a cost that each request can bear.
func (a *Admin) sampleKeys(ctx context.Context) error {
	rows, err := a.store.StoredEndpoints(ctx, "", 1)
	if err == nil && len(rows) > 0 {
		_, err = a.open(rows[0])
	}
	return err
}

func (a *Admin) openNamed(ctx context.Context, name string) (*opened, error) {
	if err := checkEndpointName(name); err != nil {
		return nil, err
	}
	rows, err := a.store.EndpointsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	row, found := rows[name]
	if !found || !a.sees(row.Tenant) {
		return nil, noEndpoint(name)
	}
	return a.open(row)
}
