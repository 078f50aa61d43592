package admin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// EventQuery chooses events.
type EventQuery struct {
	store.EventFilter
	Paging
}

// Where an event was found.
const (
	InTable        = "table"
	InAdoptedTable = "adopted_table"
	InDeliveries   = "deliveries" // its row is gone
	InAttempts     = "attempts"   // and so is all but its id
)

// Event is what a listing shows of an event. What it lacks, or is no longer known, is nil.
type Event struct {
	ID     string  `json:"id"`
	Type   *string `json:"type"`
	Key    *string `json:"key"`
	Tenant *string `json:"tenant"`
	// CreatedAt is the time of its first attempt, where its row is gone and left no other.
	CreatedAt *time.Time `json:"created_at"`
	FoundIn   string     `json:"found_in"`
}

func describeEvent(e event.Summary, foundIn string) Event {
	return Event{e.ID, orNil(e.Type), orNil(e.Key), orNil(e.Tenant), orNil(e.At.UTC()), foundIn}
}

// EventPage is one page of events, newest first.
type EventPage struct {
	Events []Event `json:"events"`
	// Next is the After of the next page, or nil on the last. A page may be short, or empty, and have one.
	Next *string `json:"next"`
}

// shelf is one of the places where events are found, and what a page has read of it.
type shelf struct {
	name    string // in a cursor
	foundIn string
	read    func(after event.Mark) (event.Stretch, error)

	event.Stretch
	taken int
}

// ListEvents needs no key, and shows no payload.
func (a *Admin) ListEvents(ctx context.Context, q EventQuery) (page EventPage, err error) {
	after, err := q.open("oaupr")
	if err := errors.Join(err, checkText("tenant", q.Tenant), checkText("key", q.Key), checkText("type", q.Type)); err != nil {
		return page, err
	}
	o, _, err := a.tables(ctx)
	if err != nil {
		return page, err
	}
	shelves := slices.DeleteFunc(a.shelves(ctx, o, q), func(s *shelf) bool {
		_, more := after[s.name]
		return after != nil && !more
	})
	for _, s := range shelves {
		if s.Stretch, err = s.read(after[s.name]); err != nil {
			return page, err
		}
	}
	page.Events = takeNewest(shelves, q.Limit)
	next := cursor{}
	for _, s := range shelves {
		switch {
		case s.taken == len(s.Found) && s.Reached != nil:
			next[s.name] = *s.Reached
		case s.taken == len(s.Found):
		case s.taken > 0:
			next[s.name] = s.Found[s.taken-1].Mark
		default:
			next[s.name] = after[s.name]
		}
	}
	page.Next = next.next()
	return page, nil
}

func (a *Admin) shelves(ctx context.Context, o source.Outbox, q EventQuery) []*shelf {
	selection := source.Selection{Tenant: q.Tenant, Key: q.Key, Type: q.Type, Since: q.Since}
	rows := func(t source.Table, dated bool) func(event.Mark) (event.Stretch, error) {
		return func(after event.Mark) (event.Stretch, error) {
			return t.List(ctx, a.store.Pool(), selection, dated, after, q.Limit+1)
		}
	}
	first := o.Tables[0]
	gone := func(find func(context.Context, store.EventFilter, event.Mark, int) (event.Stretch, error)) func(event.Mark) (event.Stretch, error) {
		return func(after event.Mark) (event.Stretch, error) {
			s, err := find(ctx, q.EventFilter, after, max(2000, 10*q.Limit))
			if err != nil || !first.Adopted {
				return s, err
			}
			ids := make([]string, len(s.Found))
			for i, e := range s.Found {
				ids[i] = e.ID
			}
			held, err := first.Holds(ctx, a.store.Pool(), ids)
			s.Found = slices.DeleteFunc(s.Found, func(e event.Summary) bool { return held[e.ID] })
			return s, err
		}
	}
	shelves := []*shelf{{name: "o", foundIn: InTable, read: rows(o.Tables[len(o.Tables)-1], true)}}
	if first.Adopted {
		shelves = append(shelves,
			&shelf{name: "a", foundIn: InAdoptedTable, read: rows(first, true)},
			&shelf{name: "u", foundIn: InAdoptedTable, read: rows(first, false)})
	}
	return append(shelves,
		&shelf{name: "p", foundIn: InDeliveries, read: gone(a.store.ParcelsWithoutRow)},
		&shelf{name: "r", foundIn: InAttempts, read: gone(a.store.AttemptsWithoutRow)})
}

// takeNewest merges the shelves. It stops early where one runs out that has more, which may be newer than the others'.
func takeNewest(shelves []*shelf, limit int) []Event {
	events := []Event{}
	for len(events) < limit {
		var newest *shelf
		for _, s := range shelves {
			if s.taken < len(s.Found) && (newest == nil || s.Found[s.taken].At.After(newest.Found[newest.taken].At)) {
				newest = s
			}
		}
		if newest == nil {
			break
		}
		events = append(events, describeEvent(newest.Found[newest.taken], newest.foundIn))
		if newest.taken++; newest.taken == len(newest.Found) && newest.Reached != nil {
			break
		}
	}
	return events
}
