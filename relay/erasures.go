package relay

import (
	"github.com/jackc/pglogrepl"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// erasures keeps erased events that the WAL, or an adopted table, still holds from being sent.
type erasures struct {
	byDigest map[store.Digest]store.Erasure
	latest   store.Erasure // bounds them all, so that later events are not even hashed
}

func (es *erasures) add(list []store.Erasure) {
	for _, erasure := range list {
		if es.byDigest == nil {
			es.byDigest = map[store.Digest]store.Erasure{}
		}
		// They come by revision, which a long erase keeps raising, so an earlier one may come last.
		es.byDigest[erasure.Digest] = widest(es.byDigest[erasure.Digest], erasure)
		es.latest = widest(es.latest, erasure)
	}
}

func widest(a, b store.Erasure) store.Erasure {
	return store.Erasure{LSN: max(a.LSN, b.LSN), XID: max(a.XID, b.XID)}
}

// forgetBefore frees them all once the stream has passed the last. A term never scans after it has streamed.
func (es *erasures) forgetBefore(streamed pglogrepl.LSN) {
	if es.byDigest != nil && streamed >= es.latest.LSN && streamed != 0 {
		*es = erasures{}
	}
}

// cover reports whether the item's event was erased after it was committed.
func (es *erasures) cover(item source.Item) bool {
	before := func(erasure store.Erasure) bool {
		if item.Scanned() {
			return item.Writer < erasure.XID
		}
		return item.Position.LSN < erasure.LSN
	}
	if !before(es.latest) {
		return false
	}
	for _, digest := range store.Digests(item.Event) {
		if erasure, found := es.byDigest[digest]; found && before(erasure) {
			return true
		}
	}
	return false
}

// coverAnyTime reports whether the event's id, key or tenant was erased at any time.
func (es *erasures) coverAnyTime(e *event.Event) bool { return es.cover(source.Item{Event: e}) }
