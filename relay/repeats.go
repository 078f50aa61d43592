package relay

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// findRepeats drops the items whose event is still in the ring or earlier in
// the batch, and finds the deliveries of the others that Postgres has a record of.
// Memory is asked first, so an event that leaves the ring meanwhile is not missed.
func (e *engine) findRepeats(ctx context.Context, items []source.Item) ([]source.Item, map[store.Pair]bool, error) {
	var ids []string
	var inBatch map[string]bool
	kept := items[:0]
	e.mu.Lock()
	for _, item := range items {
		if id := item.Event.ID; item.MayRepeat && id != "" {
			if inBatch[id] || e.repeatable[id] > 0 {
				continue
			}
			if inBatch == nil {
				inBatch = make(map[string]bool, len(items))
			}
			inBatch[id] = true
			ids = append(ids, id)
		}
		kept = append(kept, item)
	}
	e.mu.Unlock()
	if len(ids) == 0 {
		return kept, nil, nil
	}
	handled, err := e.ledger.Handled(ctx, ids)
	return kept, handled, err
}
