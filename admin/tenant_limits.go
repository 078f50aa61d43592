package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// A tenant's share of one replica is less than the whole, so that it can't starve the others.
const (
	requestsEach = 3 // the listener has four connections to Postgres
	// A replay, a catch-up or a removal is heavy: it holds payloads and a connection.
	heavyEach, heavyInAll = 1, 2
	heavyPatience         = 10 * time.Second
)

// TakeTurn waits until a request of the tenant's may be served. It fails if too many wait already, or ctx ends first.
func (t *Tenant) TakeTurn(ctx context.Context) (leave func(), ok bool) {
	return t.portal.requests.take(ctx, t.grant.Tenant)
}

// A tenant's allowances, over all of its links and all replicas. Each action's name is shown.
var (
	changes     = store.Allowance{Action: "changes", Most: 60, Per: time.Minute}
	tests       = store.Allowance{Action: "tests", Most: 10, Per: time.Minute}
	replays     = store.Allowance{Action: "replays", Most: 30, Per: time.Minute}
	bulkReplays = store.Allowance{Action: "bulk replays", Most: 10, Per: time.Hour}
)

func (t *Tenant) spend(ctx context.Context, a store.Allowance) error {
	wait, err := t.admin.store.Spend(ctx, t.grant.Tenant, a)
	if err != nil || wait == 0 {
		return err
	}
	per, again := "a minute", "in a minute"
	if a.Per == time.Hour {
		per = "an hour"
	}
	if wait > time.Minute {
		again = fmt.Sprintf("in %d minutes", wait/time.Minute+1)
	}
	return &Refusal{Wait: wait, Text: fmt.Sprintf("You have reached the limit of %d %s %s. Try again %s.", a.Most, a.Action, per, again)}
}

// heavily runs work that may take long, to its end even if the customer leaves the page.
func (t *Tenant) heavily(ctx context.Context, a store.Allowance, work func(context.Context) error) error {
	end, ok := t.beginHeavy()
	if !ok {
		return &Refusal{Wait: heavyPatience, Text: "Earlier work is still under way, and nothing was changed. Try again in a moment."}
	}
	defer end()
	if err := t.spend(ctx, a); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	return work(ctx)
}

// beginHeavy waits for the tenant's own turn first, so that it never queues for more than one of the replica's places.
func (t *Tenant) beginHeavy() (end func(), ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), heavyPatience)
	defer cancel()
	leave, ok := t.portal.heavy.take(ctx, t.grant.Tenant)
	if !ok {
		return nil, false
	}
	select {
	case t.portal.places <- struct{}{}:
		return func() {
			<-t.portal.places
			leave()
		}, true
	case <-ctx.Done():
		leave()
		return nil, false
	}
}
