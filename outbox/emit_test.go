package outbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/outbox"
)

func TestEventsArriveInOrderWithTheirBytes(t *testing.T) {
	w := harness.New(t)
	cfg := app(w)
	w.Run("OUTBOX_ENDPOINT_FORMAT=raw")
	events := slices.Repeat([]outbox.Event{{Type: "test", Key: "k", Payload: json.RawMessage(awkward)}}, 10)

	var sent []string
	// Users of a pooler choose the last two modes.
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		cfg.DefaultQueryExecMode = mode
		for _, emit := range []emitter{withPgx(t, cfg, ""), withSQL(t, cfg, "")} {
			// Given ids descend, so that sorting by id would show.
			events[3].ID, events[4].ID = fmt.Sprint("z", len(sent)), fmt.Sprint("a", len(sent))
			ids, err := emit(events...)
			require.NoError(t, err)
			require.Len(t, ids, len(events))
			require.Equal(t, []string{events[3].ID, events[4].ID}, ids[3:5])
			require.Empty(t, events[0].ID, "the caller's events must not change")
			sent = append(sent, ids...)
		}
	}
	w.Receiver.Await(sent...)

	require.Equal(t, sent, w.Receiver.Accepted())
	require.Equal(t, sent, harness.Values[string](w, `SELECT id FROM outbox.events ORDER BY insert_order`))
	for _, r := range w.Receiver.Requests() {
		require.Equal(t, awkward, string(r.Body))
	}
}

func TestRolledBackEventsAreNotSent(t *testing.T) {
	w := harness.New(t)
	cfg, ctx := app(w), harness.Context(t)
	w.Run()

	tx, err := connect(t, cfg).Begin(ctx)
	require.NoError(t, err)
	_, err = outbox.Emit(ctx, tx, plain)
	require.NoError(t, err)
	require.NoError(t, tx.Rollback(ctx))
	sqlTx, err := openSQL(t, cfg).BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = outbox.EmitSQL(ctx, sqlTx, plain)
	require.NoError(t, err)
	require.NoError(t, sqlTx.Rollback())
	w.Insert("", "kept")
	w.Settle()

	require.Equal(t, []string{"kept"}, w.Receiver.Accepted())
}

func TestEveryFieldIsStoredAsGiven(t *testing.T) {
	w := harness.New(t)
	emit := withPgx(t, app(w), "")
	text := rapid.OneOf(rapid.StringMatching(`[ "\\{},'a😀é]{0,8}`), rapid.Just("NULL"))
	event := rapid.Custom(func(t *rapid.T) outbox.Event {
		payload, _ := json.MarshalIndent(rapid.SliceOf(rapid.String()).Draw(t, "payload"), "", "\t")
		return outbox.Event{
			Type: "t" + text.Draw(t, "type"), Payload: payload, Key: text.Draw(t, "key"), Tenant: text.Draw(t, "tenant"),
			Headers:   map[string]string{"X-Note": text.Draw(t, "header")},
			DeliverAt: time.UnixMicro(rapid.Int64Range(0, 1e17).Draw(t, "time")).In(time.FixedZone("", 19800)),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(event, 0, 5).Draw(t, "events")
		ids, err := emit(events...)
		require.NoError(t, err)
		for i, want := range events {
			var got outbox.Event
			require.NoError(t, w.DB.QueryRow(t.Context(), `SELECT type, payload::text, coalesce(key, ''), coalesce(tenant, ''), headers, deliver_at
				FROM outbox.events WHERE id = $1`, ids[i]).Scan(&got.Type, (*[]byte)(&got.Payload), &got.Key, &got.Tenant, &got.Headers, &got.DeliverAt))
			got.DeliverAt, want.DeliverAt = got.DeliverAt.UTC(), want.DeliverAt.UTC()
			require.Equal(t, want, got)
		}
	})
}

func TestUnsetFieldsAreNullAndTheIDIsAUUIDv7(t *testing.T) {
	w := harness.New(t)
	emit := withPgx(t, app(w), "")
	before := time.Now().UnixMilli()
	ids, err := emit(plain)
	require.NoError(t, err)

	require.Equal(t, 4, harness.Value[int](w, `SELECT num_nulls(key, tenant, headers, deliver_at) FROM outbox.events`))
	require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, ids[0])
	made, err := strconv.ParseInt(strings.ReplaceAll(ids[0], "-", "")[:12], 16, 64)
	require.NoError(t, err)
	require.True(t, before <= made && made <= time.Now().UnixMilli(), "the id's time is %d", made)
}

func TestEmitIntoAnotherSchema(t *testing.T) {
	w := harness.New(t)
	const schema = "Order\n" // a keyword, typed as the relay accepts it
	w.Set("OUTBOX_SCHEMA=" + schema)
	cfg := app(w)
	w.Run()

	for _, emit := range []emitter{withPgx(t, cfg, schema), withSQL(t, cfg, schema)} {
		ids, err := emit(plain)
		require.NoError(t, err)
		w.Receiver.Await(ids[0])
	}
	var id string
	require.NoError(t, connect(t, cfg).QueryRow(t.Context(), `SELECT "order".emit('test', '{}')`).Scan(&id))
	w.Receiver.Await(id)
}

// countingConn counts writes. pgx makes one for each round trip.
type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

func TestManyEventsTakeOneRoundTrip(t *testing.T) {
	w := harness.New(t)
	cfg := app(w)
	var writes atomic.Int64
	dial := cfg.DialFunc
	cfg.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		return countingConn{conn, &writes}, err
	}
	emit := withPgx(t, cfg, "")
	_, err := emit(plain) // prepares the statement
	require.NoError(t, err)

	writes.Store(0)
	// More values than the 65,535 parameters that a statement may have.
	ids, err := emit(slices.Repeat([]outbox.Event{plain}, 10_000)...)
	require.NoError(t, err)
	require.EqualValues(t, 3, writes.Load(), "BEGIN, INSERT and COMMIT")
	require.Equal(t, ids, harness.Values[string](w, `SELECT id FROM outbox.events ORDER BY insert_order OFFSET 1`))
}
