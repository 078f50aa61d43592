package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Progress is told how far a stage of an operation has come. total is 0 where it is not known. It may be nil.
type Progress func(stage string, done, total int64)

func (p Progress) tell(stage string, done, total int64) {
	if p != nil {
		p(stage, done, total)
	}
}

func (a *Admin) repair(ctx context.Context, name string) (*store.Repair, error) {
	if err := checkText("endpoint", name); err != nil {
		return nil, err
	}
	if err := a.store.RequireLatest(ctx); err != nil {
		return nil, err
	}
	r, err := a.store.Repair(ctx, name)
	if err == nil && !a.sees(r.Tenant) {
		err = store.ErrNoEndpoint
	}
	return r, explainRepair(name, err)
}

func explainRepair(name string, err error) error {
	switch {
	case errors.Is(err, store.ErrNoEndpoint):
		return noEndpoint(name)
	case errors.Is(err, store.ErrStateChanged):
		return conflict("endpoint %[1]s was disabled or resumed meanwhile: see `outbox-relay endpoints show %[1]s`", name)
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("interrupted, with part of the work done: run the same command again to finish it (%w)", context.Canceled)
	}
	return err
}

// checkText refuses what no column can hold.
func checkText(field, value string) error {
	if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return invalid(field, "is not text in UTF-8")
	}
	return nil
}

// exactlyOne fails unless one of the choices, whose fields are named in order, was made.
func exactlyOne(fields [3]string, made ...bool) error {
	n := 0
	for _, m := range made {
		if m {
			n++
		}
	}
	if n != 1 {
		return invalid("", "give exactly one of --%s, --%s and --%s, and no empty value", fields[0], fields[1], fields[2])
	}
	return nil
}

// tables describes the outbox tables, the adopted one first.
func (a *Admin) tables(ctx context.Context) (source.Outbox, store.Checkpoint, error) {
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return source.Outbox{}, cp, err
	}
	o, err := a.target.Outbox(ctx, a.store, cp)
	return o, cp, err
}

// feed reads a table's selected rows, and passes on in chunks those that pick makes something of.
func feed[T any](ctx context.Context, a *Admin, t source.Table, s source.Selection, progress Progress,
	pick func(source.Item) (T, bool), each func([]T) error,
) error {
	var chunk []T
	var read int64
	bytes := 0
	flush := func() (err error) {
		if len(chunk) > 0 {
			err = each(chunk)
		}
		chunk, bytes = nil, 0
		return err
	}
	err := source.Read(ctx, a.store.Pool(), t, s, func(items []source.Item, total int64) error {
		for _, item := range items {
			if picked, ok := pick(item); ok {
				chunk, bytes = append(chunk, picked), bytes+item.Event.Size()
			}
			if len(chunk) == store.ChunkRows || bytes >= store.ChunkBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		read += int64(len(items))
		progress.tell("reading "+t.Name.Table, read, total)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// routed is an item as the route takes it, if it does.
func routed(route endpoint.Route, item source.Item) (store.Routed, bool) {
	takes, err := route.Takes(&endpoint.Subject{Event: item.Event})
	r := store.Routed{Event: item.Event, Writer: item.Writer}
	if err != nil {
		r.Failed = err.Error()
	}
	return r, takes
}

// retentionNotes warns if events from since on may have left the relay's table.
// The checkpoint knows even where a command lacks the relay's settings.
func (a *Admin) retentionNotes(cp store.Checkpoint, since time.Time) []string {
	edge := cp.PrunedUntil
	if due := time.Now().Add(-a.target.Retention); a.target.Retention > 0 && due.After(edge) {
		edge = due
	}
	if since.After(edge) {
		return nil
	}
	return []string{fmt.Sprintf("This reaches past retention: events up to %s may have been removed, and those can't be sent.", moment(edge))}
}
