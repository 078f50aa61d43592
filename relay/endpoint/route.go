package endpoint

import (
	"github.com/outbox-relay/outbox-relay/relay/endpoint/filter"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Route chooses an endpoint's events. It holds no secret, and is safe for concurrent use.
type Route struct {
	Tenant string // empty: all
	Types  Patterns
	Filter *filter.Filter // nil: none
}

// ParseRoute reads the settings that make a route. Its error is a Problems.
func ParseRoute(tenant, types, expression string) (Route, error) {
	r, problems := parseRoute(types, expression)
	if r.Tenant = tenant; len(problems) > 0 {
		return r, problems
	}
	return r, nil
}

func parseRoute(types, expression string) (r Route, problems Problems) {
	var err error
	r.Types, err = ParsePatterns(types)
	problems.add("types", err)
	r.Filter, err = filter.Parse(expression)
	problems.add("filter", err)
	return r, problems
}

// Subject is an event that is being routed. It keeps what one filter has
// parsed for the next, and so is not safe for concurrent use.
type Subject struct {
	Event *event.Event
	input *filter.Input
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
	if !r.Subscribes(s.Event) {
		return false, nil
	}
	return r.Passes(s)
}

// Passes is Takes for an event that the route subscribes to.
func (r Route) Passes(s *Subject) (bool, error) {
	// A row with a problem is recorded as dead for that, and its payload may not be there to read.
	if r.Filter == nil || s.Event.Problem != "" {
		return true, nil
	}
	if s.input == nil {
		s.input = filter.NewInput(s.Event)
	}
	matched, err := r.Filter.Match(s.input)
	return matched || err != nil, err
}
