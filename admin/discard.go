package admin

import (
	"context"
	"errors"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Discard asks for an endpoint's dead deliveries, that of one event, or all of them to be given up.
type Discard struct {
	Endpoint  string
	Dead, All bool
	Event     string
	DryRun    bool
}

// Discarded is what a discard did, or would do.
type Discarded struct {
	Endpoint  string `json:"endpoint"`
	DryRun    bool   `json:"dry_run"`
	Discarded int64  `json:"discarded"`
}

// Discard deletes deliveries that were parked when it began, and records that they are not to be sent.
func (a *Admin) Discard(ctx context.Context, q Discard, progress Progress) (Discarded, error) {
	result, scope := Discarded{Endpoint: q.Endpoint, DryRun: q.DryRun}, store.Scope{Dead: q.Dead, EventID: strings.TrimSpace(q.Event)}
	if err := errors.Join(exactlyOne([...]string{"dead", "event", "all"}, q.Dead, scope.EventID != "", q.All), checkText("event", q.Event)); err != nil {
		return result, err
	}
	r, err := a.repair(ctx, q.Endpoint)
	if err != nil {
		return result, err
	}
	total, dead, err := r.Count(ctx, scope)
	switch total += dead; {
	case err != nil:
	case total == 0 && scope.EventID != "":
		var already bool
		if already, err = r.Discarded(ctx, scope.EventID); err == nil && !already {
			err = notFound("endpoint %s has no pending or dead delivery of event %.140q: see `outbox-relay events show`", q.Endpoint, scope.EventID)
		}
	case q.DryRun:
		result.Discarded = total
	default:
		err = r.Discard(ctx, scope, func(n int) {
			result.Discarded += int64(n)
			progress.tell("discarding", result.Discarded, total)
		})
	}
	return result, explainRepair(q.Endpoint, err)
}
