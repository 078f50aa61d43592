package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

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
