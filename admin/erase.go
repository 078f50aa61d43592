package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Erase asks for all that is kept of one event, of a key's events or of a tenant to be deleted.
type Erase struct {
	Event, Key, Tenant string
	DryRun             bool
}

// Erased is what an erasure deleted, or would.
type Erased struct {
	DryRun     bool     `json:"dry_run"`
	Events     int64    `json:"events"`
	Deliveries int64    `json:"deliveries"`
	Endpoints  []string `json:"endpoints"`
	// Remaining counts the rows of an adopted table, which is never altered.
	Remaining int64    `json:"remaining"`
	Notes     []string `json:"notes"`
}

// Erase deletes what was committed before it began, and cancels what of that is unsent.
func (a *Admin) Erase(ctx context.Context, q Erase, progress Progress) (Erased, error) {
	q.Event = strings.TrimSpace(q.Event)
	result := Erased{DryRun: q.DryRun, Endpoints: []string{}, Notes: []string{}}
	err := errors.Join(exactlyOne([...]string{"event", "key", "tenant"}, q.Event != "", q.Key != "", q.Tenant != ""),
		checkText("event", q.Event), checkText("key", q.Key), checkText("tenant", q.Tenant))
	if err == nil {
		err = explainRepair("", a.erase(ctx, q, progress, &result))
	}
	if err == nil && result.Events+result.Deliveries+result.Remaining == 0 && len(result.Endpoints) == 0 {
		// Not quoted, since a job keeps its result.
		result.Notes = append(result.Notes, fmt.Sprintf("No row has exactly that %s. Letter case and spaces count.", q.field()))
	}
	return result, err
}

func (q Erase) value() string { return cmp.Or(q.Event, q.Key, q.Tenant) }

func (q Erase) field() string {
	switch {
	case q.Event != "":
		return "id"
	case q.Key != "":
		return "key"
	}
	return "tenant"
}

// erase deletes each thing before whatever leads to it, so that a second run finds all that the first left.
func (a *Admin) erase(ctx context.Context, q Erase, progress Progress, result *Erased) error {
	o, _, err := a.tables(ctx)
	if err != nil {
		return err
	}
	e, err := a.store.Erase(ctx, q.field(), q.value(), q.DryRun)
	if err != nil {
		return err
	}
	err = e.Deliveries(ctx, func(n int) {
		result.Deliveries += int64(n)
		progress.tell("erasing deliveries", result.Deliveries, 0)
	})
	if err != nil {
		return err
	}
	for _, t := range o.Tables {
		if err := a.eraseEvents(ctx, e, t, q, progress, result); err != nil {
			return err
		}
	}
	switch {
	case q.Event != "":
		return e.History(ctx, []string{q.Event}) // the application may have deleted its row
	case q.Tenant != "":
		return a.eraseEndpoints(ctx, e, progress, result)
	}
	return nil
}

func (a *Admin) eraseEvents(ctx context.Context, e *store.Erase, t source.Table, q Erase, progress Progress, result *Erased) error {
	selection := source.Selection{ID: q.Event, Key: q.Key, Tenant: q.Tenant, IDsOnly: true}
	earlier := func(item source.Item) (string, bool) { return item.Event.ID, item.Writer < e.XID }
	// A chunk's rows are deleted while the next one's history is.
	deleting, ctx := errgroup.WithContext(ctx)
	deleting.SetLimit(1)
	err := feed(ctx, a, t, selection, progress, earlier, func(ids []string) error {
		if err := e.History(ctx, ids); err != nil {
			return err
		}
		if t.Adopted {
			result.Remaining += int64(len(ids))
			return nil
		}
		result.Events += int64(len(ids))
		deleting.Go(func() error { return e.Events(ctx, ids) })
		return nil
	})
	err = cmp.Or(deleting.Wait(), err)
	if t.Adopted && result.Remaining > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Table %s is the application's, so its matching rows (%d) remain: delete them there.", t.Name, result.Remaining))
	}
	return err
}

func (a *Admin) eraseEndpoints(ctx context.Context, e *store.Erase, progress Progress, result *Erased) error {
	names, err := e.Endpoints(ctx)
	if err != nil {
		return err
	}
	for i, name := range names {
		if !result.DryRun {
			// It may have collected deliveries of later events.
			removed, err := a.RemoveEndpoint(ctx, name, nil)
			if result.Deliveries += removed.Deliveries; err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		result.Endpoints = append(result.Endpoints, name)
		progress.tell("removing endpoints", int64(i+1), int64(len(names)))
	}
	return nil
}
