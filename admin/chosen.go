package admin

import (
	"context"
	"slices"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Chosen is a delivery that was picked from a list of the dead. It is left alone if it is no longer dead.
type Chosen struct{ Endpoint, Event string }

// eachChosen checks every choice before it acts on the first.
func (a *Admin) eachChosen(ctx context.Context, chosen []Chosen, act func(*store.Repair, Chosen) error) error {
	repairs := map[string]*store.Repair{}
	for _, c := range chosen {
		if c.Event == "" {
			return invalid("event", "is empty")
		}
		err := checkText("event", c.Event)
		if err == nil && repairs[c.Endpoint] == nil {
			repairs[c.Endpoint], err = a.repair(ctx, c.Endpoint)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range chosen {
		if err := act(repairs[c.Endpoint], c); err != nil {
			return explainRepair(c.Endpoint, err)
		}
	}
	return nil
}

// ReplayChosen makes dead deliveries pending. They come newest first, as they are listed, and so join their keys' orders from the last.
func (a *Admin) ReplayChosen(ctx context.Context, chosen []Chosen) (Replayed, error) {
	r := replay{admin: a}
	note := func(text string) {
		if !slices.Contains(r.result.Notes, text) {
			r.note(text)
		}
	}
	chosen = slices.Clone(chosen)
	slices.Reverse(chosen)
	err := a.eachChosen(ctx, chosen, func(repair *store.Repair, c Chosen) (err error) {
		if repair.DisabledAt != nil {
			note("Endpoint " + c.Endpoint + " was left out, as it is disabled: resume it, which sends what it missed.")
			return nil
		}
		if repair.State == store.Paused {
			note(pausedNote(c.Endpoint))
		}
		r.repair, r.Event = repair, c.Event
		if r.route, err = repair.Route(); err != nil {
			return err
		}
		return r.revive(ctx)
	})
	return r.result, err
}

func pausedNote(name string) string {
	return "Endpoint " + name + " is paused, so its deliveries wait until it is resumed."
}

// DiscardChosen gives up dead deliveries.
func (a *Admin) DiscardChosen(ctx context.Context, chosen []Chosen) (result Discarded, _ error) {
	err := a.eachChosen(ctx, chosen, func(repair *store.Repair, c Chosen) error {
		return repair.Discard(ctx, store.Scope{Dead: true, EventID: c.Event}, func(n int) { result.Discarded += int64(n) })
	})
	return result, err
}
