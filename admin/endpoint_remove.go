package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Removed is what RemoveEndpoint deleted.
type Removed struct {
	Name       string `json:"name"`
	Deliveries int64  `json:"deliveries"`
}

// RemoveEndpoint deletes an endpoint and its unfinished deliveries. If it is
// interrupted, the endpoint stays paused.
func (a *Admin) RemoveEndpoint(ctx context.Context, name string, progress Progress) (Removed, error) {
	removed := Removed{Name: name}
	row, err := a.listing(ctx, name)
	if err != nil {
		return removed, err
	}
	if name == endpoint.DefaultName {
		leadership, err := a.store.Leadership(ctx)
		if err != nil {
			return removed, err
		}
		if leadership.Held && leadership.Settings != "" {
			return removed, conflict("the leader runs with the default endpoint's variables: start the relays without OUTBOX_ENDPOINT_*, then remove it")
		}
	}
	// A disabled one stays so, and collects nothing.
	if _, err := a.store.SetEndpointState(ctx, name, row.ID, store.Paused, store.ReasonRemoving); err != nil {
		return removed, err
	}
	pending, dead, err := a.store.CountDeliveries(ctx, name, store.Scope{})
	for gone := false; err == nil && !gone; {
		var n int
		if n, gone, err = a.store.RemoveEndpointChunk(ctx, name, row.ID); err == nil {
			removed.Deliveries += int64(n)
			progress.tell("removing", removed.Deliveries, max(pending+dead, removed.Deliveries))
		}
	}
	return removed, err
}
