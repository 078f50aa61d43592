package outbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/outbox"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// BenchmarkEmit times the call alone, without its commit, beside what an application would write without it.
func BenchmarkEmit(b *testing.B) {
	ctx := b.Context()
	server, err := pgtemp.Start(ctx, pgtemp.Options{})
	require.NoError(b, err)
	defer server.Close()
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	require.NoError(b, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, store.Script("outbox", 0))
	require.NoError(b, err)

	run := func(name string, write func(pgx.Tx) error) {
		b.Run(name, func(b *testing.B) {
			require.NoError(b, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
				for b.Loop() {
					require.NoError(b, write(tx))
				}
				return nil
			}))
		})
	}
	e := outbox.Event{Type: "order.paid", Key: "order-17", Payload: []byte("[" + strings.Repeat(`{"sku":"A-1001"},`, 14) + `{"total":4200.00}]`)}
	for _, n := range []int{1, 10_000} {
		events := slices.Repeat([]outbox.Event{e}, n)
		run(fmt.Sprint(n), func(tx pgx.Tx) error {
			_, err := outbox.Emit(ctx, tx, events...)
			return err
		})
	}
	for _, way := range [][2]string{
		{"insert", `INSERT INTO outbox.events (type, payload, key) VALUES ($1, $2, $3)`},
		{"function", `SELECT outbox.emit($1, $2, $3)`},
	} {
		run(way[0], func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, way[1], e.Type, string(e.Payload), e.Key)
			return err
		})
	}
}
