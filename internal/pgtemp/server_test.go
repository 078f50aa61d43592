package pgtemp

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, settings map[string]string) *Server {
	t.Helper()
	s, err := Start(t.Context(), Options{Settings: settings})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func psql(t *testing.T, s *Server, sql string) string {
	t.Helper()
	out, err := s.Command(t.Context(), "psql", "-qAtc", sql).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func TestStart(t *testing.T) {
	t.Parallel()
	s := start(t, map[string]string{"cluster_name": `it's a \ test`})
	conn, err := pgx.Connect(t.Context(), s.URL("postgres"))
	require.NoError(t, err)
	for name, want := range map[string]string{
		"wal_level": "logical", "fsync": "on", "server_encoding": "UTF8",
		"listen_addresses": "127.0.0.1", "cluster_name": `it's a \ test`, "data_directory": s.Dir(),
	} {
		var got string
		require.NoError(t, conn.QueryRow(t.Context(), "SHOW "+name).Scan(&got))
		require.Equal(t, want, got, name)
	}
	var version int
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT current_setting('server_version_num')::int").Scan(&version))
	require.Equal(t, version/10000, s.Major())
	require.NoError(t, conn.Close(t.Context()))

	stranger, err := url.Parse(s.URL("postgres"))
	require.NoError(t, err)
	stranger.User = url.UserPassword("postgres", "wrong")
	_, err = pgx.Connect(t.Context(), stranger.String())
	require.ErrorContains(t, err, "password authentication failed")

	require.NoError(t, s.Close())
	require.NoDirExists(t, s.root)
	require.ErrorContains(t, s.Restart(t.Context()), "closed")
}

func TestRestartKeepsDataAndPort(t *testing.T) {
	t.Parallel()
	s := start(t, map[string]string{"work_mem": "5MB", "fsync": "off"})
	addr := s.Addr()
	psql(t, s, "CREATE TABLE kept AS SELECT 42 AS n")
	psql(t, s, "ALTER SYSTEM SET work_mem = '6MB'")
	require.ErrorContains(t, s.Restart(t.Context()), "call Stop first")

	for _, mode := range []Mode{Immediate, Fast} {
		require.NoError(t, s.Stop(t.Context(), mode))
		require.NoError(t, s.Restart(t.Context()))
		require.Equal(t, mode == Immediate, strings.Contains(s.Log(), "automatic recovery"))
		require.Equal(t, addr, s.Addr())
		require.Equal(t, "42|6MB", psql(t, s, "SELECT n, current_setting('work_mem') FROM kept"))
	}
}

func TestStandbyStreamsAndIsPromoted(t *testing.T) {
	t.Parallel()
	primary := start(t, map[string]string{"fsync": "off", "synchronous_standby_names": "replica"})
	standby, err := primary.Standby(t.Context(), Options{Settings: map[string]string{
		"cluster_name": "replica", "synchronous_standby_names": "",
	}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, standby.Close()) })
	require.Equal(t, "t", psql(t, standby, "SELECT pg_is_in_recovery()"))

	// This commit returns only once the standby has it.
	psql(t, primary, "CREATE TABLE kept AS SELECT 1 AS n")
	require.NoError(t, primary.Close())
	require.NoError(t, standby.Promote(t.Context()))
	require.Equal(t, "2", psql(t, standby, "UPDATE kept SET n = n + 1 RETURNING n"))
}

func TestStartIgnoresTheEnvironment(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	long := filepath.Join(publicTempDir(t), strings.Repeat("long name ", 20))
	require.NoError(t, os.Mkdir(long, 0o777))
	t.Setenv("TMPDIR", long)
	t.Setenv("PGOPTIONS", "-c no_such_setting=1")
	t.Setenv("LANG", "xx_XX.none")
	require.Equal(t, "1", psql(t, start(t, nil), "SELECT 1"))
}

func TestFailedStartLeavesNothing(t *testing.T) {
	dir := publicTempDir(t)
	t.Setenv("TMPDIR", dir)
	_, err := Start(t.Context(), Options{Settings: map[string]string{"no_such_setting": "1"}})
	require.ErrorContains(t, err, "no_such_setting")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Start(cancelled, Options{})
	require.ErrorIs(t, err, context.Canceled)

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

// publicTempDir is one that the server's user can enter, unlike t.TempDir.
func publicTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pgtemp-test-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}
