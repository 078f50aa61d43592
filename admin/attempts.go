package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// AttemptQuery chooses among an endpoint's attempts.
type AttemptQuery struct {
	Endpoint string
	Failed   bool // only the failures
	Paging
}

// AttemptPage is one page of attempts, newest first.
type AttemptPage struct {
	Attempts []store.ListedAttempt `json:"attempts"`
	// Next is the After of the next page, or nil on the last. A page of failures may be short, or empty, and have one.
	Next *string `json:"next"`
}

// ListAttempts leaves out those of an earlier endpoint with the same name. It needs no key.
func (a *Admin) ListAttempts(ctx context.Context, q AttemptQuery) (page AttemptPage, err error) {
	const source = "t"
	after, err := q.open(source)
	if err != nil {
		return page, err
	}
	row, err := a.listing(ctx, q.Endpoint)
	if err != nil {
		return page, err
	}
	attempts, reached, err := a.store.ListAttempts(ctx, row.Name, row.CreatedAt, q.Failed, after[source], q.Limit)
	if page.Attempts = attempts; reached != nil {
		page.Next = cursor{source: *reached}.next()
	}
	return page, err
}
