package admin

import (
	"context"
	"errors"

	"github.com/outbox-relay/outbox-relay/relay/event"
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
	rows, err := a.store.ListDeliveries(ctx, q.Endpoint, q.Dead, after[source], q.Limit+1)
	return deliveryPage(rows, q.Limit, source, store.Unfinished.Mark), err
}

// NextDue lists an endpoint's pending deliveries that wait behind no other, the soonest first.
func (a *Admin) NextDue(ctx context.Context, name string, p Paging) (DeliveryPage, error) {
	const source = "n"
	after, err := p.open(source)
	if err := errors.Join(err, checkText("endpoint", name)); err != nil {
		return DeliveryPage{}, err
	}
	rows, err := a.store.NextDue(ctx, name, after[source], p.Limit+1)
	return deliveryPage(rows, p.Limit, source, func(u store.Unfinished) event.Mark {
		return event.Mark{Micros: u.NextAttemptAt.UnixMicro(), N: u.Parcel}
	}), err
}

// deliveryPage takes one row more than the limit to mean that there is a next page.
func deliveryPage(rows []store.Unfinished, limit int, source string, mark func(store.Unfinished) event.Mark) DeliveryPage {
	if len(rows) <= limit {
		return DeliveryPage{Deliveries: rows}
	}
	return DeliveryPage{rows[:limit], cursor{source: mark(rows[limit-1])}.next()}
}
