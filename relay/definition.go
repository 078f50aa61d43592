package relay

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// definition is an endpoint's row, made ready for use. It never changes.
type definition struct {
	store.Endpoint
	route    endpoint.Route
	routeErr error              // makes each of its tenant's events dead, which loses none
	endpoint *endpoint.Endpoint // nil if this relay can't send to it
	problem  string             // why not
	resealed []byte             // its settings under the first key, if they are not yet
}

// define opens the rows. It takes a while for thousands, and needs no lock.
func (p *process) define(rows []store.Endpoint) []*definition {
	definitions := make([]*definition, len(rows))
	var group sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	for first := range min(cores, len(rows)) {
		group.Go(func() {
			for i := first; i < len(rows); i += cores {
				definitions[i] = p.defineOne(rows[i])
			}
		})
	}
	group.Wait()
	return definitions
}

func (p *process) defineOne(row store.Endpoint) *definition {
	d := &definition{Endpoint: row}
	if d.route, d.routeErr = row.Route(); d.routeErr != nil {
		d.route = endpoint.Route{Tenant: row.Tenant, Types: endpoint.Patterns{"*"}}
	}
	if row.Name == endpoint.DefaultName {
		if d.endpoint = p.defaultEndpoint.Load(); d.endpoint == nil {
			d.problem = store.ReasonUnset
		}
	} else if err := d.open(p.secrets.Load().Keys); err != nil {
		d.problem = err.Error()
	}
	return d
}

func (d *definition) open(keys endpoint.Keys) error {
	stored, stale, err := keys.Open(d.Name, d.Tenant, d.Sealed)
	if err == nil && stale {
		d.resealed, err = keys.Seal(stored)
	}
	if err == nil {
		d.endpoint, err = stored.Endpoint()
	}
	return err
}

// reseal stores under the first key what others had sealed, so that those can be retired.
func reseal(ctx context.Context, ledger *store.Ledger, definitions []*definition) error {
	stale := slices.DeleteFunc(slices.Clone(definitions), func(d *definition) bool { return d.resealed == nil })
	for chunk := range slices.Chunk(stale, 1000) {
		var names []string
		var old, sealed [][]byte
		for _, d := range chunk {
			names, old, sealed = append(names, d.Name), append(old, d.Sealed), append(sealed, d.resealed)
			d.Sealed, d.resealed = d.resealed, nil
		}
		if err := ledger.Reseal(ctx, names, old, sealed); err != nil {
			return err
		}
	}
	return nil
}
