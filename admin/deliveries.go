package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// DeliveryQuery chooses unfinished deliveries.
type DeliveryQuery struct {
	Endpoint string // empty: all
	Dead     bool   // only the dead
	Paging
}

// DeliveryPage is one page of deliveries, newest first.
type DeliveryPage struct {
	Deliveries []store.Unfinished `json:"deliveries"`
	// Next is the After of the next page, or nil on the last.
	Next *string `json:"next"`
}

// ListDeliveries needs no key, and shows no payload.
func (a *Admin) ListDeliveries(ctx context.Context, q DeliveryQuery) (page DeliveryPage, err error) {
	source := "q"
	if q.Dead {
		source = "d" // in another order
	}
	after, err := q.open(source)
	if err != nil {
		return page, err
	}
	if q.Endpoint == "" {
		err = a.store.RequireLatest(ctx)
	} else {
		_, err = a.listing(ctx, q.Endpoint)
	}
	if err != nil {
		return page, err
	}
	page.Deliveries, err = a.store.ListDeliveries(ctx, q.Endpoint, q.Dead, after[source], q.Limit+1)
	if len(page.Deliveries) > q.Limit {
		page.Deliveries = page.Deliveries[:q.Limit]
		page.Next = cursor{source: page.Deliveries[q.Limit-1].Mark()}.next()
	}
	return page, err
}
