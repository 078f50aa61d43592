package harness

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// World is a test's database and receiver. The schema is not there until
// Migrate is called or a relay has run.
type World struct {
	T        *testing.T
	Server   *pgtemp.Server
	Database string
	DB       *pgxpool.Pool // as the superuser
	Receiver *Receiver
	// Env is given to each relay and command. The last value of a name wins, and an empty one unsets it.
	Env []string
	// Binary is what they run.
	Binary string
}

var databases atomic.Int64

// New makes the test parallel, and gives it a database on the common server.
// A test that changes the server, or holds a write transaction open, would
// disturb the others there, and needs NewAlone.
func New(t *testing.T) *World {
	t.Parallel()
	name := fmt.Sprintf("test_%d", databases.Add(1))
	require.NoError(t, administer("CREATE DATABASE "+name))
	t.Cleanup(func() {
		// The drop takes the slot with it, once the WAL sender has gone.
		Eventually(t, "the database to be dropped", func() bool { return administer("DROP DATABASE "+name+" WITH (FORCE)") == nil })
	})
	return (&World{T: t, Receiver: NewReceiver(t), Binary: binary}).On(common, name)
}

func administer(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, common.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// NewAlone is New on a server of the test's own, with these settings.
func NewAlone(t *testing.T, settings map[string]string) *World {
	t.Parallel()
	return (&World{T: t, Receiver: NewReceiver(t), Binary: binary}).On(NewServer(t, settings), "postgres")
}

// NewServer starts a server that ends with the test.
func NewServer(t *testing.T, settings map[string]string) *pgtemp.Server {
	server, err := startServer(Context(t), settings)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

func startServer(ctx context.Context, settings map[string]string) (*pgtemp.Server, error) {
	// Only a power cut tells fsync on from off. A crash of Postgres does not.
	all := map[string]string{"fsync": "off", "shared_buffers": "32MB"}
	maps.Copy(all, settings)
	return pgtemp.Start(ctx, pgtemp.Options{Settings: all})
}

// On returns a world with the same receiver in another database, such as a copy or a promoted standby.
func (w *World) On(server *pgtemp.Server, database string) *World {
	cfg, err := pgxpool.ParseConfig(server.URL(database))
	require.NoError(w.T, err)
	cfg.MaxConns = 16
	// Tests restart servers and recreate tables.
	cfg.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	cfg.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	require.NoError(w.T, err)
	w.T.Cleanup(pool.Close)
	return &World{T: w.T, Server: server, Database: database, DB: pool, Receiver: w.Receiver, Binary: w.Binary, Env: []string{
		"OUTBOX_DATABASE_URL=" + server.URL(database),
		"OUTBOX_ENDPOINT_URL=" + w.Receiver.URL,
		"OUTBOX_ENDPOINT_SECRET=" + Secret,
	}}
}

// Set adds NAME=value pairs to Env.
func (w *World) Set(env ...string) { w.Env = append(w.Env, env...) }
