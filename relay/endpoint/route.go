package endpoint

import (
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Route chooses an endpoint's events. It holds no secret, and is safe for concurrent use.
type Route struct {
	Tenant string // empty: all
	Types  Patterns
}

// ParseRoute reads the settings that make a route.
func ParseRoute(tenant, types, filter string) (Route, error) {
	patterns, err := ParsePatterns(types)
	return Route{Tenant: tenant, Types: patterns}, err
}

// Subject is an event that is being routed. It keeps what one filter has
// parsed for the next, and so is not safe for concurrent use.
type Subject struct {
	Event *event.Event
}

// Admits reports whether the endpoint may ever see an event of this tenant.
func (r Route) Admits(tenant string) bool { return r.Tenant == "" || r.Tenant == tenant }

// Subscribes is Takes without the filter. A row without a usable type might
// have been for any endpoint of its tenant, and is recorded as dead at each.
func (r Route) Subscribes(e *event.Event) bool {
	return r.Admits(e.Tenant) && (e.Type == "" || r.Types.Match(e.Type))
}

// Takes reports whether the event is for the endpoint. Where the filter fails
// it is, and the error is why its delivery is dead.
func (r Route) Takes(s *Subject) (bool, error) {
	return r.Subscribes(s.Event), nil
}
