//go:build slow && pgbouncer

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/child"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// startPgBouncer pools the world's database in transaction mode, and returns its URL.
// Taking the server connections in turn shows up any state that is left in one.
func startPgBouncer(w *harness.World, settings string) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // Debian's, which is not on an ordinary user's PATH
	}
	db, err := pgx.ParseConfig(w.Server.URL(w.Database))
	require.NoError(w.T, err)
	port, release, err := pgtemp.ClaimPort(w.T.Context())
	require.NoError(w.T, err)
	w.T.Cleanup(release)

	users, ini := filepath.Join(w.T.TempDir(), "users"), filepath.Join(w.T.TempDir(), "pgbouncer.ini")
	if os.Geteuid() == 0 {
		settings += "\nuser = nobody" // it refuses root, and changes user once it has read its files
	}
	require.NoError(w.T, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", db.User, db.Password), 0o600))
	require.NoError(w.T, os.WriteFile(ini, fmt.Appendf(nil, `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_login_retry = 1
%s
`, db.Host, db.Port, port, users, settings), 0o600))

	cmd := exec.CommandContext(w.T.Context(), program, "--quiet", ini)
	process, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(w.T, err)
	w.T.Cleanup(process.Kill)
	url := w.URLAt(net.JoinHostPort("127.0.0.1", port))
	harness.Eventually(w.T, "PgBouncer to start", func() bool {
		conn, err := pgx.Connect(w.T.Context(), url)
		return err == nil && conn.Close(w.T.Context()) == nil
	})
	return url
}

func throughPgBouncer(w *harness.World) (url string) {
	url = startPgBouncer(w, "")
	w.Set("OUTBOX_DATABASE_URL="+url, "OUTBOX_REPLICATION_URL="+w.Server.URL(w.Database))
	return url
}

func TestRelaysWorkThroughPgBouncerInTransactionMode(t *testing.T) {
	w := harness.New(t)
	url := throughPgBouncer(w)
	w.Migrate()
	w.Insert("k", "scanned")
	leader := w.Run()
	standby := standingBy(w)
	w.Exec(`INSERT INTO outbox.events (id, type, payload, deliver_at) VALUES ('parked', 'test', '{}', now() + interval '0.5 seconds')`)
	requireEachOnce(w, "scanned", "parked")

	leader.Kill()
	standby.AwaitLog("streaming")
	w.Must("heal", "--all")
	awaitHealed(w, "an operator asked")
	w.Insert("k", "after")
	requireEachOnce(w, "scanned", "parked", "after")

	// The application shares these server connections, so nothing may stay behind in them.
	pooled, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer pooled.Close(t.Context())
	for range 20 {
		var left string
		require.NoError(t, pooled.QueryRow(t.Context(), `SELECT concat(
			(SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')
				AND name NOT LIKE 'transaction\_%'),
			(SELECT string_agg(locktype, ' ') FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`,
			pgx.QueryExecModeSimpleProtocol).Scan(&left))
		require.Empty(t, left)
	}
}

func TestFastShutdownIsNotHeldUpBehindPgBouncer(t *testing.T) {
	w := harness.NewAlone(t, nil)
	throughPgBouncer(w)
	shutDownWithWorkPending(w)
}

func TestPoolerThatCannotReplicateIsNamed(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"refusing": "", "ignoring": "ignore_startup_parameters = replication"} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			w.Set("OUTBOX_DATABASE_URL=" + startPgBouncer(w, settings))
			r := w.Start()
			// From 1.23 on, PgBouncer passes a replication connection through.
			harness.Eventually(t, "the relay to stream or name the pooler", func() bool {
				return strings.Contains(r.Log(), `"streaming"`) || strings.Contains(r.Log(), "set OUTBOX_REPLICATION_URL to a direct connection")
			})
			w.Start("OUTBOX_REPLICATION_URL=" + w.Server.URL(w.Database))
			w.Insert("k", "a")
			requireEachOnce(w, "a")
		})
	}
}
