package chaos

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/proxy"
)

// database is the primary of the moment, and the proxies that lead to it.
type database struct {
	server  *pgtemp.Server
	proxies []*proxy.Proxy
}

func startDatabase(ctx context.Context) (*database, error) {
	server, err := pgtemp.Start(ctx, pgtemp.Options{Settings: map[string]string{
		// Only a power cut tells fsync on from off. A crash of Postgres does not.
		"fsync": "off",
		// Keeps crash recovery short.
		"max_wal_size": "256MB",
	}})
	return &database{server: server}, err
}

// route opens a way to the primary that follows a failover, and returns its URL.
func (d *database) route() (*proxy.Proxy, string, error) {
	p, err := proxy.Start(d.server.Addr())
	if err != nil {
		return nil, "", err
	}
	d.proxies = append(d.proxies, p)
	return p, strings.Replace(d.server.URL("postgres"), d.server.Addr(), p.Addr(), 1), nil
}

// switchTo makes server the primary.
func (d *database) switchTo(server *pgtemp.Server) {
	d.server = server
	for _, p := range d.proxies {
		p.Point(server.Addr())
	}
}

func (d *database) close() {
	for _, p := range d.proxies {
		p.Close()
	}
	_ = d.server.Close()
}

// connected runs fn on a new connection, since an old one may not have survived the last fault.
func connected(ctx context.Context, server *pgtemp.Server, fn func(*pgx.Conn) error) error {
	// Statistics lag far behind tables that grow this fast, and a nested loop over them would take hours.
	conn, err := pgx.Connect(ctx, server.URL("postgres")+"&enable_nestloop=off&jit=off")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return fn(conn)
}

// execute runs each statement in a transaction of its own.
func execute(ctx context.Context, server *pgtemp.Server, statements ...string) error {
	return connected(ctx, server, func(conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

func queryRows[T any](ctx context.Context, server *pgtemp.Server, scan pgx.RowToFunc[T], query string, args ...any) (all []T, err error) {
	err = connected(ctx, server, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, query, args...)
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}

func queryValue[T any](ctx context.Context, server *pgtemp.Server, query string, args ...any) (value T, err error) {
	err = connected(ctx, server, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, query, args...).Scan(&value) })
	return value, err
}
