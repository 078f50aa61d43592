package relay

import (
	"cmp"
	"slices"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// router finds an event's lanes. It never changes, so that filters, which take
// their time, run without the engine's lock. Each revision makes a new one.
type router struct {
	filters  *filterBudget
	byTenant map[string][]way // under "", those of all tenants
}

type way struct {
	*definition
	lane *lane
}

func newRouter(lanes []*lane, filters *filterBudget) *router {
	r := &router{filters: filters, byTenant: map[string][]way{}}
	for _, l := range lanes {
		if l.State != store.Disabled {
			r.byTenant[l.Tenant] = append(r.byTenant[l.Tenant], way{l.definition, l})
		}
	}
	return r
}

func (r *router) candidates(e *event.Event) [2][]way {
	if e.Tenant == "" {
		return [2][]way{r.byTenant[""]}
	}
	return [2][]way{r.byTenant[""], r.byTenant[e.Tenant]}
}

// route makes an item's entry, with a delivery for each lane that takes it and has not handled it.
func (r *router) route(item source.Item, handled map[store.Pair]bool) *entry {
	en := &entry{Item: item, confirm: item.Position.LSN, unrouted: true}
	subject := endpoint.Subject{Event: item.Event}
	for _, ways := range r.candidates(item.Event) {
		for _, w := range ways {
			if !w.existed(item) {
				continue
			}
			takes, unjudged, err := r.takes(w, &subject)
			if !takes {
				continue
			}
			if en.unrouted = false; handled[store.Pair{EventID: item.Event.ID, Endpoint: w.Name}] {
				continue
			}
			d := &delivery{lane: w.lane, Delivery: store.Delivery{Event: item.Event, Endpoint: w.Name, Unjudged: unjudged}}
			if err = cmp.Or(w.routeErr, err); err != nil {
				d.LastError, d.LastCause = err.Error(), store.CauseFilter
			}
			en.deliveries = append(en.deliveries, d)
		}
	}
	return en
}

// subscribed reports whether some lane may take the event, without running a filter.
func (r *router) subscribed(e *event.Event) bool {
	ways := r.candidates(e)
	return slices.ContainsFunc(slices.Concat(ways[:]...), func(w way) bool { return w.route.Subscribes(e) })
}

// existed reports whether the endpoint was there when the item was committed.
func (d *definition) existed(item source.Item) bool {
	if item.Scanned() {
		return d.Existed(item.Writer, item.Event.CreatedAt)
	}
	return item.Position.LSN >= d.SinceLSN
}
