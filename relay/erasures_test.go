package relay

import (
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func TestEarlierErasureThatIsLoadedLastNarrowsNothing(t *testing.T) {
	e, digest := &event.Event{Tenant: "acme"}, store.DigestOf("tenant", "acme")
	streamed := func(lsn pglogrepl.LSN) source.Item {
		return source.Item{Event: e, Position: event.Position{LSN: lsn, Ordinal: 1}}
	}
	var es erasures
	es.add([]store.Erasure{{Digest: digest, LSN: 200, XID: 20}, {Digest: digest, LSN: 100, XID: 10}})

	require.True(t, es.cover(streamed(199)))
	require.False(t, es.cover(streamed(200)))
	require.True(t, es.cover(source.Item{Event: e, Writer: 19}))
	require.False(t, es.cover(source.Item{Event: e, Writer: 20}))
}
