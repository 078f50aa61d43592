// Package store holds all SQL on the relay's own tables.
package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Timeout bounds each exchange with Postgres, so that a half-open connection
// or an absent synchronous standby ends in an error instead of a stall.
const Timeout = 20 * time.Second

// Store is a small pool of connections to one relay schema. It keeps no state
// in a connection, so it works through a pooler in transaction mode.
type Store struct {
	pool   *pgxpool.Pool
	schema string
}

// libpqOnly are parameters that the driver would pass on to the server, which refuses
// them. Nothing is lost without these. Those that secure a connection must still be refused.
var libpqOnly = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count",
	"fallback_application_name", "load_balance_hosts", "sslcompression", "gssdelegation", "gsslib",
}

// ParseURL reads a libpq connection string for a connection that shows as
// application in pg_stat_activity.
func ParseURL(url, application string) (*pgxpool.Config, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("the database URL is not a libpq connection string")
	}
	conn := cfg.ConnConfig
	conn.RuntimeParams["application_name"] = application
	conn.RuntimeParams["client_encoding"] = "UTF8"
	delete(conn.RuntimeParams, "replication")
	for _, name := range libpqOnly {
		delete(conn.RuntimeParams, name)
	}
	if conn.RuntimeParams["gssencmode"] != "require" {
		delete(conn.RuntimeParams, "gssencmode")
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 10 * time.Second
	}
	// Unnamed statements pass any pooler, and are planned for the tables as they
	// are now, which may be a million rows more than a minute ago.
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return cfg, nil
}

// Open prepares up to conns connections. They are made on first use.
func Open(url, schema, application string, conns int32) (*Store, error) {
	cfg, err := ParseURL(url, application)
	if err != nil {
		return nil, err
	}
	return open(cfg, schema, conns)
}

// OpenOnDemand is Open for occasional work: a connection is closed soon after its last use. The URL may change.
func OpenOnDemand(url func() string, schema, application string, conns int32) (*Store, error) {
	cfg, err := ParseURL(url(), application)
	if err != nil {
		return nil, err
	}
	follow(cfg, url, application)
	cfg.MaxConnIdleTime, cfg.HealthCheckPeriod = 10*time.Second, 2*time.Second
	return open(cfg, schema, conns)
}

func open(cfg *pgxpool.Config, schema string, conns int32) (*Store, error) {
	cfg.MinConns, cfg.MinIdleConns, cfg.MaxConns = 0, 0, conns
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	if err != nil {
		return nil, err
	}
	return &Store{pool: pool, schema: schema}, nil
}

// Close releases the connections. It waits only briefly, because a polite
// goodbye to a server that no longer answers takes the driver 15 seconds.
func (s *Store) Close() {
	closed := make(chan struct{})
	go func() {
		s.pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(500 * time.Millisecond):
	}
}

// Pool is for queries on the catalogs and on the outbox tables.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Ping connects, and explains a failure to.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return s.explain("reach Postgres", s.pool.Ping(ctx))
}

func (s *Store) sql(query string) string { return inSchema(s.schema, query) }

func inSchema(schema, query string) string {
	return strings.ReplaceAll(query, "{schema}", pgx.Identifier{schema}.Sanitize())
}

// These match any element of the array $1. The subquery hides it from the planner,
// whose estimate for each element can cost half as much as finding its row.
const (
	anyID     = `ANY ((SELECT $1::text[])::text[])`
	anyParcel = `ANY ((SELECT $1::bigint[])::bigint[])`
)

// orNull stores a zero value as NULL.
func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}
