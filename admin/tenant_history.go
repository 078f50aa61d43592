package admin

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

const tenantPage = 25

// TenantAttempts is a page of an endpoint's attempts, newest first.
type TenantAttempts struct {
	Attempts []TenantAttempt
	Next     *string
}

// Attempts lists an endpoint's attempts, or only the failed ones. after is the Next of the page before.
func (t *Tenant) Attempts(ctx context.Context, name string, failed bool, after string) (page TenantAttempts, err error) {
	if _, err := t.own(ctx, name); err != nil {
		return page, err
	}
	listed, err := t.admin.ListAttempts(ctx, AttemptQuery{Endpoint: name, Failed: failed, Paging: Paging{tenantPage, after}})
	if err != nil {
		return page, explainCursor(err)
	}
	ids := make([]string, len(listed.Attempts))
	for i, a := range listed.Attempts {
		ids[i] = a.EventID
	}
	events, err := t.peek(ctx, name, ids, 0)
	for _, a := range listed.Attempts {
		shown := tenantAttempt(a.EventID, a.PastAttempt)
		if shown.Type = events[a.EventID].Type; !event.ForOperators(shown.Type) {
			page.Attempts = append(page.Attempts, shown)
		}
	}
	page.Next = listed.Next
	return page, err
}

// TenantFailure is an event that the retries gave up on.
type TenantFailure struct {
	EventID, Type, Outcome string
	Attempts               int
	Since                  *time.Time
}

// TenantFailures is a page of them, newest first.
type TenantFailures struct {
	Failures []TenantFailure
	Next     *string
}

// Failures lists an endpoint's dead deliveries.
func (t *Tenant) Failures(ctx context.Context, name, after string) (page TenantFailures, err error) {
	if _, err := t.own(ctx, name); err != nil {
		return page, err
	}
	listed, err := t.admin.ListDeliveries(ctx, DeliveryQuery{Endpoint: name, Dead: true, Paging: Paging{tenantPage, after}})
	for _, d := range listed.Deliveries {
		if outcome, _ := tenantFailure(d.LastError); !event.ForOperators(d.Type) {
			page.Failures = append(page.Failures, TenantFailure{d.EventID, d.Type, outcome, d.Attempts, d.DeadSince})
		}
	}
	page.Next = listed.Next
	return page, explainCursor(err)
}

func explainCursor(err error) error {
	if invalid, ok := errors.AsType[*Invalid](err); ok && invalid.Field == "after" {
		return errNoSuchPage
	}
	return err
}
