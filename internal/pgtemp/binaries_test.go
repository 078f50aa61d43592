package pgtemp

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/stretchr/testify/require"
)

// clientOnly makes it look as if pg_config were installed without a server.
func clientOnly(t *testing.T, provider embeddedpostgres.BinaryProvider) {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(script(t, t.TempDir(), "pg_config", "echo /nonexistent")))
	previous := downloader
	downloader = provider
	t.Cleanup(func() { downloader = previous })
}

func script(t *testing.T, dir, name, body string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

func TestNoServerAndNoDownload(t *testing.T) {
	clientOnly(t, embeddedpostgres.DownloadProvider{CacheDir: t.TempDir(), Offline: true})
	_, err := Start(t.Context(), Options{})
	require.ErrorContains(t, err, "apt install postgresql")
}

func TestDownloadInAPrivateCacheIsUsable(t *testing.T) {
	cache, released := t.TempDir(), false
	script(t, filepath.Join(cache, "bin"), "initdb", "echo downloaded")
	require.NoError(t, os.Symlink("initdb", filepath.Join(cache, "bin", "link")))
	clientOnly(t, embeddedpostgres.ProviderFunc(
		func(context.Context, embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
			return &embeddedpostgres.Installation{Dir: cache, Release: func() error { released = true; return nil }}, nil
		}))

	// The stand-in makes no cluster, so stop after running it.
	_, err := create(t.Context(), "", Options{}, func(s *Server) error {
		out, err := s.Command(t.Context(), "link").Output()
		require.NoError(t, err)
		require.Equal(t, "downloaded\n", string(out))
		return exec.ErrNotFound
	})
	require.ErrorIs(t, err, exec.ErrNotFound)
	require.True(t, released)
}
